package observe

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// Count is what one target has.
type Count struct {
	Requested int // its spec.replicas, and its standbys
	Pods      int // that exist and are not being deleted
	Available int // of those, the ready ones
}

// Sample is the state of a namespace's targets at one revision of the cluster.
type Sample struct {
	At      time.Time // when the observer heard of it
	Targets map[string]Count
}

// Available is the sum over all targets.
func (s Sample) Available() (n int) {
	for _, count := range s.Targets {
		n += count.Available
	}
	return n
}

// Requested is the sum over all targets.
func (s Sample) Requested() (n int) {
	for _, count := range s.Targets {
		n += count.Requested
	}
	return n
}

// String shows available/requested for each target.
func (s Sample) String() string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(s.Targets)) {
		parts = append(parts, fmt.Sprintf("%s %d/%d", name, s.Targets[name].Available, s.Targets[name].Requested))
	}
	return strings.Join(parts, ", ")
}

// Record is every state that the targets passed through, in the cluster's own
// order. It always holds the state that it began with.
type Record []Sample

// Fewest is the lowest number of available replicas.
func (r Record) Fewest() int { return slices.Min(r.values(Sample.Available)) }

// Most is the highest number of requested replicas.
func (r Record) Most() int { return slices.Max(r.values(Sample.Requested)) }

// Shortfall adds up, over the replicas that were missing from a total, for how long each was.
func (r Record) Shortfall(total int) (sum time.Duration) {
	for i, sample := range r[1:] {
		sum += time.Duration(max(total-r[i].Available(), 0)) * sample.At.Sub(r[i].At)
	}
	return sum
}

// Requests lists the successive values of the sum of the requests.
func (r Record) Requests() []int { return slices.Compact(r.values(Sample.Requested)) }

// Of narrows the record to one target.
func (r Record) Of(target string) Record {
	narrow := make(Record, len(r))
	for i, sample := range r {
		narrow[i] = Sample{At: sample.At, Targets: map[string]Count{target: sample.Targets[target]}}
	}
	return narrow
}

// From returns the record from the first sample that matches, or nil.
func (r Record) From(match func(Sample) bool) Record {
	if i := slices.IndexFunc(r, match); i >= 0 {
		return r[i:]
	}
	return nil
}

// String shows each change of a request, with the seconds since the start.
func (r Record) String() string {
	var out strings.Builder
	sameRequest := func(a, b Count) bool { return a.Requested == b.Requested }
	for i, sample := range r {
		if i == 0 || i == len(r)-1 || !maps.EqualFunc(sample.Targets, r[i-1].Targets, sameRequest) {
			fmt.Fprintf(&out, "%7.2f s  %s\n", sample.At.Sub(r[0].At).Seconds(), sample)
		}
	}
	return out.String()
}

func (r Record) values(of func(Sample) int) []int {
	values := make([]int, len(r))
	for i, sample := range r {
		values[i] = of(sample)
	}
	return values
}
