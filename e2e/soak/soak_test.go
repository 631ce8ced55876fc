// Package soak runs Balancers through random changes and faults on the local
// cluster, and checks the floor and the ceiling on every change that is stored.
package soak

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/e2e/internal/cluster"
	"github.com/evenkeel/evenkeel/e2e/internal/fixture"
	"github.com/evenkeel/evenkeel/e2e/internal/proxy"
)

var (
	seed      = flag.Uint64("seed", 1, "Picks the changes and the faults. Their timing is the machine's.")
	duration  = flag.Duration("duration", 90*time.Second, "How long faults go on. Every kind strikes, however short this is.")
	balancers = flag.Int("balancers", 12, "How many Balancers to run, from 1 to 200.")
	race      = flag.Bool("race-detector", false, "Run the controller that make builds with -race.")
)

const (
	patience     = 3 * time.Minute
	changePeriod = 300 * time.Millisecond
	// heapMargin is for the events that the recorder remembers for some minutes, and for connections just dropped.
	heapMargin = 1.25
	// eventMemory is when the recorder has dropped them all: every 6 minutes, those older than that.
	eventMemory = 12 * time.Minute
)

type soak struct {
	*testing.T
	ctx        context.Context
	cancel     context.CancelFunc
	background sync.WaitGroup
	began      time.Time

	cluster   *cluster.Cluster
	proxy     *proxy.Proxy
	instances [2]*instance
	observer  observer
	lives     map[string]int // how often each target has been created
}

func TestSoak(t *testing.T) {
	if *balancers < 1 || *balancers > 200 {
		t.Fatalf("-balancers must be from 1 to 200, not %d", *balancers)
	}
	s := start(t)
	s.logf("seed %d, %d Balancers, logs in %s", *seed, *balancers, s.cluster.Dir)
	s.converge()
	s.storm(1, *duration*2/3, networkFaults, objectFaults, processFaults)
	s.converge()

	// Growth shows only within one process, so the second storm ends none.
	leader, _ := s.awaitLeader()
	pid := leader.PID()
	before, err := leader.usage("before")
	s.must(err)
	s.storm(2, *duration/3, networkFaults, objectFaults)
	s.converge()
	if leader.PID() != pid {
		t.Fatalf("the leader ended with no fault to end it: see %s", leader.LogFile)
	}
	var after usage
	s.within(eventMemory+patience, "see the leader's goroutines and heap return", func() error {
		if after, err = leader.usage("after"); err == nil && (after.goroutines > before.goroutines || after.heapMiB > before.heapMiB*heapMargin) {
			return fmt.Errorf("grew from %+v to %+v", before, after)
		}
		return err
	})
	s.logf("goroutines %.0f then %.0f, live heap %.1f then %.1f MiB", before.goroutines, after.goroutines, before.heapMiB, after.heapMiB)
}

func start(t *testing.T) *soak {
	s := &soak{T: t, began: time.Now(), lives: map[string]int{}, observer: observer{ledgers: map[string]*ledger{}, ready: map[string]bool{}}}
	s.ctx, s.cancel = context.WithCancel(t.Context())
	var err error
	s.cluster, err = cluster.Start(s.ctx, cluster.Options{Name: "soak"})
	s.must(err)
	t.Cleanup(func() {
		s.background.Wait()
		s.report()
		if err := s.cluster.Stop(); err != nil {
			t.Error(err)
		}
	})
	s.must(s.cluster.Install(s.ctx))
	s.must(s.cluster.EnsureNamespace(s.ctx, namespace))
	s.must(fixture.Pool{Client: s.cluster.Client, Name: "soak"}.Add(s.ctx, fixture.Unlimited))
	s.kubectl("apply", "-f", "widgets.yaml")

	random := rand.New(rand.NewPCG(*seed, 0))
	for i := range *balancers {
		for _, name := range targetsOf(i) {
			s.createTarget(name, 0)
		}
		b := randomBalancer(random, i)
		s.create(b)
		s.observer.ledgers[b.Name] = &ledger{}
	}
	etcd := s.connectToEtcd()
	s.background.Go(func() { s.abortOn(s.observer.follow(s.ctx, etcd)) })
	s.background.Go(func() { wait.UntilWithContext(s.ctx, s.operateWidgets, 250*time.Millisecond) })

	s.proxy, err = proxy.Start(s.cluster.Config, *seed)
	s.must(err)
	t.Cleanup(s.proxy.Close)
	kubeconfig, err := s.cluster.KubeconfigFor(s.ctx, cluster.ControllerNamespace, cluster.ControllerAccount)
	s.must(err)
	s.must(s.proxy.Redirect(kubeconfig))
	s.instances = [2]*instance{s.startInstance("first", kubeconfig), s.startInstance("second", kubeconfig)}
	return s
}

func (s *soak) connectToEtcd() *clientv3.Client {
	text, err := os.ReadFile(filepath.Join(s.cluster.Dir, "kwokctl.yaml"))
	s.must(err)
	var config struct{ Options struct{ EtcdPort int } }
	s.must(yaml.NewYAMLOrJSONDecoder(bytes.NewReader(text), len(text)).Decode(&config))
	etcd, err := clientv3.New(clientv3.Config{Endpoints: []string{fmt.Sprint("127.0.0.1:", config.Options.EtcdPort)}})
	s.must(err)
	s.Cleanup(func() { _ = etcd.Close() })
	return etcd
}

// storm changes Balancers while each list of faults runs in shuffled rounds: one
// whole round at least, and then for as long as time remains or another list's first round lasts.
func (s *soak) storm(number uint64, length time.Duration, lists ...[]fault) {
	end := time.Now().Add(length)
	var faults, changes sync.WaitGroup
	var unfinished atomic.Int64
	unfinished.Store(int64(len(lists)))
	for i, list := range lists {
		random := rand.New(rand.NewPCG(*seed, number<<8+uint64(i)+1))
		faults.Go(func() {
			for round := 0; ; round++ {
				for _, j := range random.Perm(len(list)) {
					if s.ctx.Err() != nil || round > 0 && unfinished.Load() == 0 && time.Now().After(end) {
						return
					}
					s.logf("%s", list[j].name)
					list[j].run(s, random)
				}
				if round == 0 {
					unfinished.Add(-1)
				}
			}
		})
	}
	ctx, calm := context.WithCancel(s.ctx)
	random := rand.New(rand.NewPCG(*seed, number<<8))
	changes.Go(func() { wait.UntilWithContext(ctx, func(context.Context) { s.change(random) }, changePeriod) })
	faults.Wait()
	calm()
	changes.Wait()
	s.must(s.ctx.Err())
	s.logf("the faults have stopped")
}

func (s *soak) converge() {
	s.eventually("converge", func() error {
		var list v1alpha1.BalancerList
		if err := s.cluster.Client.List(s.ctx, &list); err != nil {
			return err
		}
		for _, b := range list.Items {
			err := s.observer.placed(&b)
			if err == nil && (b.Status.ObservedGeneration != b.Generation || !meta.IsStatusConditionTrue(b.Status.Conditions, v1alpha1.ConditionReady)) {
				err = errors.New("it is at its goal but not Ready")
			}
			if err != nil {
				b.ManagedFields = nil
				stored, _ := json.Marshal(b)
				return fmt.Errorf("%s: %w\n%s", b.Name, err, stored)
			}
		}
		return nil
	})
	s.must(s.ctx.Err())
	s.logf("converged")
}

func (s *soak) report() {
	writes := 0
	for name, l := range s.observer.ledgers {
		writes += l.writes
		for _, violation := range l.violations {
			s.Errorf("%s: %s", name, violation)
		}
	}
	s.logf("checked %d changes, %d of them writes to /scale", s.observer.events, writes)
}

func (s *soak) eventually(what string, try func() error) { s.within(patience, what, try) }

func (s *soak) within(limit time.Duration, what string, try func() error) {
	var last error
	slow := time.After(30 * time.Second)
	if wait.PollUntilContextTimeout(s.ctx, 300*time.Millisecond, limit, true, func(context.Context) (bool, error) {
		last = try()
		select {
		case <-slow:
			s.logf("still trying to %s: %v", what, last)
		default:
		}
		return last == nil, nil
	}) != nil {
		s.abortOn(fmt.Errorf("could not %s: %w", what, last))
	}
}

// must ends the soak, and may be called only by the test's own goroutine.
func (s *soak) must(err error) {
	if s.abortOn(err); s.ctx.Err() != nil {
		s.FailNow()
	}
}

// abortOn reports the first error, and cuts short whatever is still going on.
func (s *soak) abortOn(err error) {
	if err != nil && s.ctx.Err() == nil {
		s.Error(err)
		s.cancel()
	}
}

func (s *soak) logf(format string, args ...any) {
	s.Helper()
	s.Logf("%5.1f s  %s", time.Since(s.began).Seconds(), fmt.Sprintf(format, args...))
}
