package target

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/kube/pace"
	"github.com/evenkeel/evenkeel/internal/nodes"
)

// Survey is what a target's replicas show and its status does not: which are on leaving nodes, and which keep crashing.
type Survey struct {
	now      time.Time
	replicas []Member

	// Evacuating is how many replicas are on the Nodes.
	Evacuating int64
	Nodes      []v1alpha1.LeavingNode
	// doomed names those of them that are ready.
	doomed   []string
	unbarred bool
	// leaving is as in a Scalable.
	leaving map[string]bool

	// StayUp is how long a replica must stay up to count, while some crash.
	StayUp time.Duration
	// Wake is when time alone lets a replica count.
	Wake time.Time
	// stayUpOf is how many seconds one replica must have been up.
	stayUpOf func(Member) int64
}

// HasReplicas reports whether the target's replicas can be looked at, one by one.
func (t *Scalable) HasReplicas() bool {
	return t.adapter.replicas != nil && (t.Object.Selector != "" || t.adapter.removable)
}

// Survey lists the replicas of a target that has them.
func (t *Scalable) Survey(list Lister, now time.Time) (*Survey, error) {
	replicas, err := t.adapter.replicas(t.Object, t.noting(list))
	return NewSurvey(replicas, now), err
}

// NewSurvey takes a list that it may change.
func NewSurvey(replicas []Member, now time.Time) *Survey {
	replicas = slices.DeleteFunc(replicas, func(m Member) bool { return m.Gone })
	return &Survey{now: now, replicas: replicas, leaving: map[string]bool{}, stayUpOf: func(Member) int64 { return 0 }}
}

// Leaving reports whether a replica is on a leaving node.
func (s *Survey) Leaving(m Member) bool { return s.leaving[m.Name] }

// Serves reports whether a replica on a leaving node is ready, and that node is still there.
func (s *Survey) Serves(m Member) bool {
	_, found := slices.BinarySearch(s.doomed, m.Name)
	return found
}

// Unbarred reports whether new replicas could land on one of the leaving nodes.
func (s *Survey) Unbarred() bool { return s.unbarred }

// Crashing reports whether a replica has yet to show that it stays up.
func (s *Survey) Crashing(m Member) bool { return m.Crashes > 0 && s.stayUpOf(m) > 0 }

// CountsAt is when a ready replica will count as available. It is zero if it already does.
func (s *Survey) CountsAt(m Member, minReadySeconds int64) time.Time {
	return cmp.Or(s.waitEnd(m.ReadySince, minReadySeconds), s.waitEnd(cmp.Or(m.Started, m.ReadySince), s.stayUpOf(m)))
}

func allPods(_ Object, list Lister) ([]Member, error) { return list(Pods) }

// FindEvacuating sets aside the replicas on leaving nodes. An occupied one cannot be replaced, and stays,
// but its free capacity is no longer relied on.
func (s *Survey) FindEvacuating(e *v1alpha1.Evacuation, lookUp func(name string) (nodes.Node, error)) error {
	known, leaving := map[string]nodes.Node{}, map[string]int32{}
	for _, m := range s.replicas {
		if _, seen := known[m.Node]; !seen && m.Node != "" && (!m.Occupied || m.Tally.Free > 0) {
			node, err := lookUp(m.Node)
			if err != nil {
				return err
			}
			known[m.Node] = node
		}
	}
	s.replicas = slices.DeleteFunc(s.replicas, func(m Member) bool {
		node := known[m.Node]
		if node.Leaving(e) == "" {
			return false
		}
		if s.leaving[m.Name] = true; m.Occupied {
			return false
		}
		leaving[m.Node]++
		s.Evacuating, s.unbarred = s.Evacuating+1, s.unbarred || node.Admits(m.Tolerates)
		if m.Ready && !node.Gone {
			s.doomed = append(s.doomed, m.Name)
		}
		return true
	})
	slices.Sort(s.doomed)
	for _, name := range slices.Sorted(maps.Keys(leaving)) {
		s.Nodes = append(s.Nodes, v1alpha1.LeavingNode{Name: name, Reason: known[name].Leaving(e), Replicas: leaving[name]})
	}
	return nil
}

// Amend puts the findings in the reading of the surveyed target, or of a later copy of it.
func (s *Survey) Amend(t *Scalable) {
	if t.leaving = s.leaving; s.Evacuating == 0 && s.StayUp == 0 {
		return
	}
	r := &t.Reading
	r.Evacuating, r.EvacuatingAvailable, r.Unbarred, t.doomed = s.Evacuating, int64(len(s.doomed)), s.unbarred, s.doomed
	// The status may still count an evacuating replica that has gone, or be about to count one that will crash.
	sound := r.EvacuatingAvailable
	for _, m := range s.replicas {
		if !m.Ready {
			continue
		}
		counts := s.CountsAt(m, t.Object.MinReadySeconds)
		if s.Wake = pace.Earliest(s.Wake, counts); counts.IsZero() {
			sound++
		}
	}
	if unsound := r.Available - max(sound, r.Occupied); unsound > 0 {
		r.Available, r.Warming = r.Available-unsound, r.Warming+unsound
		r.Leaving = min(r.Leaving, r.Available-r.Occupied)
	}
}

// waitEnd is when a wait, in seconds from a Unix time, will be over. It is zero if it already is.
func (s *Survey) waitEnd(since, wait int64) time.Time {
	if end := time.Unix(since+wait, 0); wait > 0 && s.now.Before(end) {
		return end
	}
	return time.Time{}
}
