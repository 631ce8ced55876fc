package target

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/evict"
	"github.com/evenkeel/evenkeel/internal/kube/pace"
	"github.com/evenkeel/evenkeel/internal/nodes"
	"github.com/evenkeel/evenkeel/internal/spec"
)

// Survey is what a target's replicas show and its status does not: which are on leaving nodes, and which keep crashing.
type Survey struct {
	now      time.Time
	replicas []Member
	// pods is how many a quota would count. began is when the evacuation did, in Unix seconds.
	pods, began int64
	// turnsBegan is when the queued evictions that are being served got their turn. A pod from before that replaces none of them.
	turnsBegan int64

	// Evacuees are the replicas on the Nodes, by name.
	Nodes    []v1alpha1.LeavingNode
	Evacuees []evict.Evacuee
	// Once, if set before the search, says why a replica must not run beside its replacement. An eviction is then no notice, and its pod is Unreplaced.
	Once string
	// Stays, if set before the search, says of a pod that has to go that nothing could remove it. It too is Unreplaced.
	Stays      func(Member, evict.Evacuee) bool
	Unreplaced []evict.Evacuee
	// Steers, if set before the search, says that replacements are kept off a node that is certain to go, though nothing else bars it.
	Steers bool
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
	pods := Quota(replicas)
	replicas = slices.DeleteFunc(replicas, func(m Member) bool { return m.Gone })
	return &Survey{now: now, replicas: replicas, pods: pods, leaving: map[string]bool{}, stayUpOf: func(Member) int64 { return 0 }}
}

// Evacuee is nil for a replica that stays.
func (s *Survey) Evacuee(m Member) *evict.Evacuee {
	if i, found := slices.BinarySearchFunc(s.Evacuees, m.Name, func(e evict.Evacuee, name string) int { return strings.Compare(e.Name, name) }); found {
		return &s.Evacuees[i]
	}
	return nil
}

// Reclaimed is how many replicas are on nodes that are being taken away.
func (s *Survey) Reclaimed() (n int64) {
	for i := range s.Evacuees {
		if s.Evacuees[i].Notice.Reclaim {
			n++
		}
	}
	return n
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

// Notices is what says which of a Balancer's replicas have to go.
type Notices struct {
	// Nodes is nil if the Balancer does not ask for evacuation, or if NodesErr says why they cannot be seen.
	Nodes    Nodes
	NodesErr error
	// Webhooks is set if they are served, so that an eviction can be held.
	Webhooks bool
	// Brief is set beside an HPA on memory, which takes each extra pod that it sees for more demand. No replacement may then stand and wait for a drain.
	Brief bool
}

// Node is one that stays, if the nodes cannot be seen.
func (n Notices) Node(ctx context.Context, name string) (nodes.Node, error) {
	if n.Nodes == nil || name == "" {
		return nodes.Node{}, nil
	}
	return n.Nodes.Node(ctx, name)
}

// FindEvacuating sets aside the replicas that have to go. An occupied one cannot be replaced, and stays, but its free capacity
// is no longer relied on. A replica that spares names counts as evacuating for that reason, though nothing removes it yet.
func (s *Survey) FindEvacuating(ctx context.Context, b *v1alpha1.Balancer, n Notices, spares map[string]string) error {
	s.began, s.turnsBegan = evacuationBegan(b, s.now).Unix(), evict.TurnsBegan(b.Status.Evictions, s.now).Unix()
	known := map[string]nodes.Node{}
	for _, m := range s.replicas {
		if _, seen := known[m.Node]; !seen && (!m.Occupied || m.Tally.Free > 0) {
			node, err := n.Node(ctx, m.Node)
			if err != nil {
				return err
			}
			known[m.Node] = node
		}
	}
	s.replicas = slices.DeleteFunc(s.replicas, func(m Member) bool {
		node := known[m.Node]
		e, goes := m.Judge(b, n, node, s.now)
		switch why := spares[m.Name]; {
		case !goes && why != "":
			e.Notice, e.Entry = nodes.Notice{Reason: why}, -1
		case !goes:
			return false
		case s.Once != "" && e.Notice.Reason == evict.Asked, s.Stays != nil && s.Stays(m, e):
			e.Serves = false
			s.Unreplaced = append(s.Unreplaced, e)
			return false
		}
		if s.leaving[m.Name] = true; m.Occupied {
			return false
		}
		// The successor of a pod that is stopped may land on the same node, and is not stopped in turn.
		e.Stops = e.Notice.Certain() && !e.Notice.Karpenter && m.UID != "" && (!node.Admits(m.Tolerates) || m.Created < cmp.Or(e.Notice.Began, s.began))
		open := goes && e.Notice.Reason != evict.Asked && node.Admits(m.Tolerates) && (!s.Steers || !e.Notice.Certain())
		s.Evacuees, s.unbarred = append(s.Evacuees, e), s.unbarred || open
		return true
	})
	slices.SortFunc(s.Evacuees, func(a, b evict.Evacuee) int { return strings.Compare(a.Name, b.Name) })
	for _, e := range s.Evacuees {
		if e.Serves {
			s.doomed = append(s.doomed, e.Name)
		}
		i, listed := slices.BinarySearchFunc(s.Nodes, e.Node, func(l v1alpha1.LeavingNode, name string) int { return strings.Compare(l.Name, name) })
		if !listed {
			s.Nodes = slices.Insert(s.Nodes, i, v1alpha1.LeavingNode{Name: e.Node, Reason: e.Notice.Reason})
		}
		s.Nodes[i].Replicas++
	}
	return nil
}

// Judge says whether a replica on a node has to go. The Balancer must ask for evacuation.
func (m Member) Judge(b *v1alpha1.Balancer, n Notices, node nodes.Node, now time.Time) (evict.Evacuee, bool) {
	// No eviction of a game server is held, and only its pod has a UID.
	held := n.Webhooks && spec.HoldFor(b) > 0 && m.UID != ""
	notice := node.Notice(b.Spec.Evacuation)
	// A pod that tolerates its node's notice may be replaced on the same node, and that replacement in turn, without end.
	// So it goes only if it is evicted, and a pod that has arrived since the first eviction is a replacement, and stays.
	tolerant := node.Keeps(m.Tolerates, notice)
	notice.Dormant = notice.Dormant || tolerant || held && (notice.Cordon || n.Brief && !notice.Reclaim)
	e, goes := evict.Judge(b, evict.Pod{Name: m.Name, Node: m.Node, UID: m.UID}, notice, m.Grace, held, now)
	if e.Serves = m.Ready && !node.Gone; tolerant && e.Entry >= 0 && b.Status.Evictions[e.Entry].Pod == "" {
		goes = goes && m.Created < b.Status.Evictions[e.Entry].Since.Unix()
	}
	return e, goes
}

// Amend puts the findings in the reading of the surveyed target, or of a later copy of it.
func (s *Survey) Amend(t *Scalable) {
	r := &t.Reading
	t.leaving, r.Pods, r.Unready, r.Bystanders = s.leaving, s.pods, s.Unready(), s.Bystanders(t.Object.MinReadySeconds)
	if len(s.Evacuees) == 0 && s.StayUp == 0 {
		// One that the status still counts has left no gap to excuse.
		r.Bystanders.Fallen = min(r.Bystanders.Fallen, max(r.Existing-r.Available-r.Bystanders.Older, 0))
		return
	}
	r.Reclaimed = s.Reclaimed()
	r.Evacuating, r.EvacuatingAvailable, r.Unbarred, t.doomed = int64(len(s.Evacuees)), int64(len(s.doomed)), s.unbarred, s.doomed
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
