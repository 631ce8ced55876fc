package sim_test

import (
	"context"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/evict"
	"github.com/evenkeel/evenkeel/internal/nodes"
	"github.com/evenkeel/evenkeel/internal/target"
)

// poolSize is how many nodes a target's pool has. One that goes is replaced under the same name.
const poolSize = 4

// notice is what a node has been told.
type notice int

const (
	staying   notice = iota
	tainted          // it is being reclaimed, and takes no more pods
	cordoned         // someone has chosen to drain it
	preempted        // a condition only, so it still does
	advised          // as tainted, but the node may yet stay
)

// word is what a node autoscaler says of every pod that has no node.
type word int

const (
	silence word = iota
	promise
	refusal
)

func (m *model) leaving(p pod) bool {
	return p.scheduled && !p.occupied && m.notices[p.node] != staying
}

// nodeFor spreads pods over the nodes that take any. It is false if none does.
func (m *model) nodeFor(p *pod) (int, bool) {
	for i := range poolSize {
		if node := (int(p.ordinal) + i) % poolSize; m.notices[node] == staying || m.notices[node] == preempted {
			return node, true
		}
	}
	return 0, false
}

// warn gives the first n nodes a notice.
func (m *model) warn(n int, with notice) {
	for i := range n {
		m.notices[i] = with
	}
}

// reclaim ends the nodes that have a notice, and the pods on them. To lose those that the
// Balancer knows to be evacuating is no surprise, so the checks allow nothing for it.
func (w *world) reclaim(m *model) {
	before := m.losses
	m.byItself(func() { m.pods = slices.DeleteFunc(m.pods, m.leaving) })
	if known := int64(w.statusOf(m).EvacuatingReplicas); w.spec.Evacuates && !w.nodesDenied {
		m.losses = max(m.losses-known, before)
	}
	m.notices = [poolSize]notice{}
}

// drain evicts one pod from a node that has a notice, unless that would leave fewer than the budget available.
func (w *world) drain(m *model, budget int64) {
	if i := slices.IndexFunc(m.pods, m.leaving); i >= 0 && w.available() > budget {
		m.evict(i)
	}
}

// evacuating counts what the Balancer should take for that.
func (w *world) evacuating(m *model, pods []pod, holds func(pod) bool) int64 {
	if !w.spec.Evacuates || w.nodesDenied || m.kind == opaque {
		return 0
	}
	return (&model{pods: pods}).count(func(p pod) bool { return m.leaving(p) && holds(p) })
}

func (*visit) Filling(context.Context, *target.Scalable) bool { return false }

func (v *visit) Node(_ context.Context, name string) (nodes.Node, error) {
	dash := strings.LastIndex(name, "-")
	pool := name[:dash]
	i, err := strconv.Atoi(name[dash+1:])
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}}
	switch v.targets[v.index(pool)].notices[i] {
	case tainted:
		node.Spec.Taints = []corev1.Taint{{Key: "aws-node-termination-handler/spot-itn", Effect: corev1.TaintEffectNoSchedule}}
	case advised:
		node.Spec.Taints = []corev1.Taint{{Key: "aws-node-termination-handler/rebalance-recommendation", Effect: corev1.TaintEffectNoSchedule}}
	case cordoned:
		node.Spec.Unschedulable = true
	case preempted:
		node.Status.Conditions = []corev1.NodeCondition{{Type: "PreemptionScheduled", Status: corev1.ConditionTrue}}
	case staying:
	}
	return nodes.Trim(node), err
}

// Watched has a cache of its own, which may be ahead of the status or behind it, unless the kind's reading comes from the same watch.
func (v *visit) Watched(_ context.Context, t *target.Scalable) target.Lister {
	i := v.index(string(t.Object.UID))
	m := v.targets[i]
	return func(of *target.Members) ([]target.Member, error) {
		if m.watched {
			v.surveyed[i] = v.views[i].pods
			return m.members(of, v.views[i].pods, v.views[i].terminating), nil
		}
		if m.podCache == nil {
			m.podCache = append([]pod{}, m.pods...)
		}
		v.surveyed[i] = m.podCache
		return m.members(of, m.podCache, nil), nil
	}
}

func (v *visit) Words(_ context.Context, t *target.Scalable) (words []target.Word, _ error) {
	m := v.targets[v.index(string(t.Object.UID))]
	for _, p := range m.pods {
		if !p.scheduled && m.autoscaler != silence {
			words = append(words, target.Word{About: types.UID(numbers[p.ordinal%256]), By: target.ClusterAutoscaler})
			if m.autoscaler == refusal {
				words[len(words)-1].Refusal = v1alpha1.Cause{Reason: "NotTriggerScaleUp", Message: "no node group can grow"}
				words[len(words)-1].BackedOff = m.kind%2 == 0
			}
		}
	}
	return words, nil
}

func (*visit) Supply(context.Context) nodes.Supply { return nodes.Supply{} }
func (*visit) Karpenter(context.Context) bool      { return false }

func (*visit) RunsOnce(context.Context, string, target.Facts) (string, error) { return "", nil }

// Evict stops a pod whose node is certain to go. Only the simulation of pools has the webhook, and evictions that wait.
func (v *visit) Evict(_ context.Context, asked evict.Pod) error {
	i := v.index(asked.Node[:strings.LastIndex(asked.Node, "-")])
	m := v.targets[i]
	return v.send(func() {
		if at := slices.IndexFunc(m.pods, func(p pod) bool { return numbers[p.ordinal%256] == asked.Name && m.leaving(p) }); at >= 0 {
			before := v.sum((*model).lasting)
			m.keep(slices.Delete(slices.Clone(m.pods), at, at+1))
			v.writes++
			v.note("  " + m.name + " evicts 1")
			v.checkFloor(i, v.limits().Total, before)
		}
	})
}

func (v *visit) Remove(_ context.Context, t *target.Scalable, n int64) (names []string, err error) {
	i := v.index(string(t.Object.UID))
	m := v.targets[i]
	names = t.Spent(m.members(target.GameServers, m.pods, nil), n)
	return names, v.send(func() {
		before := v.sum((*model).lasting)
		defer v.checkFreeSeats(m)()
		m.keep(slices.DeleteFunc(slices.Clone(m.pods), func(p pod) bool { return slices.Contains(names, numbers[p.ordinal%256]) }))
		if len(names) > 0 {
			v.writes++
			v.note("  " + m.name + " deletes " + strconv.Itoa(len(names)))
			v.checkFloor(i, v.limits().Total, before)
		}
	})
}
