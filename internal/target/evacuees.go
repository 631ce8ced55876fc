package target

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/balancer"
	"github.com/evenkeel/evenkeel/internal/evict"
	"github.com/evenkeel/evenkeel/internal/nodes"
	"github.com/evenkeel/evenkeel/internal/spec"
)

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

// Hidden is why the nodes cannot be seen, if a target had evacuating replicas and that trouble may pass.
// To go on as if the notice were withdrawn would remove their replacements.
func (n Notices) Hidden(previous *v1alpha1.TargetStatus) error {
	if previous.EvacuatingReplicas == 0 || apierrors.IsForbidden(n.NodesErr) {
		return nil
	}
	return n.NodesErr
}

// Evacuates reports whether any of a Balancer's replicas was evacuating at the last pass.
func Evacuates(b *v1alpha1.Balancer) bool {
	return slices.ContainsFunc(b.Status.Targets, func(t v1alpha1.TargetStatus) bool { return t.EvacuatingReplicas > 0 })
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

// findEvacuees sets aside the replicas that have to go. An occupied one cannot be replaced, and stays, but its free capacity is no longer relied on.
func (s *Survey) findEvacuees(ctx context.Context) error {
	b := s.Balancer
	s.began, s.turnsBegan = s.Now.Unix(), evict.TurnsBegan(b.Status.Evictions, s.Now).Unix()
	if e := b.Status.Evacuation; e != nil {
		s.began = e.Since.Unix()
	}
	known := map[string]nodes.Node{}
	for _, m := range s.staying {
		if _, seen := known[m.Node]; !seen && (!m.Occupied || m.Tally.Free > 0) {
			node, err := s.Node(ctx, m.Node)
			if err != nil {
				return err
			}
			known[m.Node] = node
		}
	}
	staying := s.staying[:0]
	for _, m := range s.staying {
		node := known[m.Node]
		e, goes := m.Judge(b, s.Notices, node, s.Now)
		spare := s.Spares[m.Name]
		if !goes && spare != "" {
			e.Notice, e.Entry = nodes.Notice{Reason: spare}, -1
		}
		switch {
		case !goes && spare == "":
		case goes && (s.Once != "" && e.Notice.Reason == evict.Asked || s.Stays != nil && s.Stays(m, e)):
			e.Serves = false
			s.unreplaced = append(s.unreplaced, e)
		case m.Occupied:
			s.leaving[m.Name] = true
		default:
			admits := node.Admits(m.Tolerates)
			// The successor of a pod that is stopped may land on the same node, and is not stopped in turn.
			e.Stops = e.Notice.Certain() && !e.Notice.Karpenter && m.UID != "" && (!admits || m.Created < cmp.Or(e.Notice.Began, s.began))
			s.unbarred = s.unbarred || goes && e.Notice.Reason != evict.Asked && admits && (!s.Steers || !e.Notice.Certain())
			s.evacuees, s.leaving[m.Name] = append(s.evacuees, e), true
			continue
		}
		staying = append(staying, m)
	}
	s.staying = staying
	slices.SortFunc(s.evacuees, func(a, b evict.Evacuee) int { return strings.Compare(a.Name, b.Name) })
	return nil
}

// leavingNodes lists the evacuees' nodes by name.
func (s *Survey) leavingNodes() (leaving []v1alpha1.LeavingNode) {
	for _, e := range s.evacuees {
		i, listed := slices.BinarySearchFunc(leaving, e.Node, func(l v1alpha1.LeavingNode, name string) int { return strings.Compare(l.Name, name) })
		if !listed {
			leaving = slices.Insert(leaving, i, v1alpha1.LeavingNode{Name: e.Node, Reason: e.Notice.Reason})
		}
		leaving[i].Replicas++
	}
	return leaving
}

// bystanders counts the replicas that stay, are not available, and are too old to be replacements.
func (s *Survey) bystanders() (b balancer.Bystanders) {
	for _, m := range s.staying {
		switch fallen := !m.Ready && m.WasReady && m.ReadySince >= s.began; {
		case fallen && m.Created < max(s.began, s.turnsBegan):
			b.Fallen++
		// A pod's times are cut to the second. One from the second in which the evacuation began may be a replacement.
		case m.Created >= s.began, s.Standing(m).Available:
		case m.Nodeless():
			b.Older, b.Nodeless = b.Older+1, b.Nodeless+1
		default:
			b.Older++
		}
	}
	return b
}
