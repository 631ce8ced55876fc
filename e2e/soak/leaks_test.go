package soak

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/google/pprof/profile"
)

// What the leader holds is compared while it has no Balancer: before it gets some, and after they have all been deleted again.

const (
	// heapMargin is for what is made on first use, for maps that have grown, and for the profile's sampling.
	heapMargin = 1.25
	// sampling has the heap profile note an allocation in every 2 KiB, which is about 3% of a heap of 2 MiB.
	sampling = "GODEBUG=memprofilerate=2048"
)

// passing matches the code whose memory only a timer frees: the event recorder's after up to 12 minutes, and a closed
// connection's after about one. So the heap is measured once, without those. A connection that leaks keeps its goroutines.
var passing = regexp.MustCompile(`^(k8s\.io/client-go/tools/events|crypto/tls|golang\.org/x/net/http2)\.|^net/http\.(\(\*)?http2`)

// usage is what a process holds.
type usage struct{ goroutines, heapMiB float64 }

// idle waits until the controllers have no more watches than before their first Balancer, and no series of one.
func (s *soak) idle(leader *instance) {
	s.eventually("see the watches and the series return", func() error {
		if have := s.proxy.Watches(); !slices.Equal(have, s.idleWatches) {
			return fmt.Errorf("want the watches %v, have %v", s.idleWatches, have)
		}
		page, err := fetch(leader.metrics + "/metrics")
		if series := regexp.MustCompile(`(?m)^evenkeel_.*`).Find(page); series != nil {
			return fmt.Errorf("a series is left: %s", series)
		}
		return err
	})
}

// measure leaves its profiles beside the log, in which to find the cause of any growth.
func (s *soak) measure(leader *instance, label string) (u usage) {
	var heap *profile.Profile
	// The second collection empties the pools that the first has only aged.
	for _, name := range []string{"goroutine", "heap", "heap"} {
		data, err := fetch(leader.pprof + "/debug/pprof/" + name + "?gc=1")
		s.must(errors.Join(err, os.WriteFile(filepath.Join(s.cluster.Dir, name+"-"+label+".pprof"), data, 0o600)))
		heap, err = profile.ParseData(data)
		s.must(err)
	}
	inUse, err := heap.SampleIndexByName("inuse_space")
	s.must(err)
	heap.FilterSamplesByName(nil, passing, nil, nil)
	for _, sample := range heap.Sample {
		u.heapMiB += float64(sample.Value[inUse]) / (1 << 20)
	}
	u.goroutines, err = leader.metric("go_goroutines")
	s.must(err)
	return u
}

func (s *soak) expectNoGrowth(leader *instance, before usage) {
	var goroutines float64
	s.eventually("see the leader's goroutines return", func() (err error) {
		if goroutines, err = leader.metric("go_goroutines"); err == nil && goroutines > before.goroutines {
			return fmt.Errorf("there were %.0f, and are %.0f", before.goroutines, goroutines)
		}
		return err
	})
	after := s.measure(leader, "after")
	s.logf("goroutines %.0f then %.0f, live heap %.2f then %.2f MiB", before.goroutines, goroutines, before.heapMiB, after.heapMiB)
	if before.heapMiB == 0 || after.heapMiB > before.heapMiB*heapMargin {
		s.Errorf("want the heap to grow to at most %v times its size", heapMargin)
	}
}
