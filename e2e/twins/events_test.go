package twins

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evenkeel/evenkeel/e2e/internal/fixture"
)

const (
	// urgent is the priority class of other workloads' pods.
	urgent = "urgent"
	// A workload's pods of the class important can preempt those of the class placeholder, which only keep room free.
	important, placeholder = "important", "placeholder"
	// drainPause is the time between two tries of a drain.
	drainPause = 2 * time.Second
)

// event is something that happens to both copies at once.
type event struct {
	name string
	// pause is the time since the event before.
	pause time.Duration
	// when, if set, is what the managed copy must reach before the pause begins.
	when           func(frame) bool
	do             func(context.Context, *side) error
	hitsController bool
}

func (e event) after(pause time.Duration) event {
	e.pause = pause
	return e
}

func (e event) once(when func(frame) bool) event {
	e.when = when
	return e
}

// busiest stands for the node that has most of a copy's pods when the event comes.
var busiest = selection{name: "the busiest node"}

func (f frame) pick(nodes selection) []node {
	if nodes.picks != nil {
		return filter(f.nodes, nodes.picks)
	} else if len(f.nodes) == 0 {
		return nil
	}
	return []node{slices.MaxFunc(f.nodes, func(a, b node) int { return cmp.Compare(f.on(named(a.name)), f.on(named(b.name))) })}
}

func onNodes(verb string, nodes selection, do func(context.Context, *side, []node) error) event {
	return event{name: verb + " " + nodes.name, do: func(ctx context.Context, s *side) error { return do(ctx, s, s.now().pick(nodes)) }}
}

func isOn(nodes []node) func(pod) bool {
	return func(p pod) bool { return slices.ContainsFunc(nodes, func(n node) bool { return n.name == p.node }) }
}

func (s *side) patch(ctx context.Context, object client.Object, patch string) error {
	return shared.Client.Patch(ctx, object, client.RawPatch(types.MergePatchType, []byte(patch)))
}

func (s *side) setCordon(ctx context.Context, nodes []node, cordoned bool) (err error) {
	nodes = filter(nodes, func(n node) bool { return n.cordoned != cordoned })
	s.record(func(f *frame) {
		f.nodes = slices.Clone(f.nodes)
		for i := range f.nodes {
			if slices.Contains(nodes, f.nodes[i]) {
				f.nodes[i].cordoned = cordoned
			}
		}
	})
	for _, n := range nodes {
		err = errors.Join(err, s.patch(ctx, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: s.nodeName(n.name)}}, fmt.Sprintf(`{"spec":{"unschedulable":%t}}`, cordoned)))
	}
	return err
}

func cordon(nodes selection) event {
	return onNodes("cordon", nodes, func(ctx context.Context, s *side, nodes []node) error { return s.setCordon(ctx, nodes, true) })
}

// markToGo does as the cluster autoscaler does before its first eviction.
func markToGo(nodes selection) event {
	return onNodes("mark for a scale-down", nodes, func(ctx context.Context, s *side, nodes []node) error {
		for _, n := range nodes {
			if _, err := shared.Kubectl(ctx, "taint", "node", s.nodeName(n.name), "ToBeDeletedByClusterAutoscaler:NoSchedule"); err != nil {
				return err
			}
		}
		return s.setCordon(ctx, nodes, true)
	})
}

// deschedule asks once for the eviction of each pod on some nodes, which stay.
func deschedule(nodes selection) event {
	return onNodes("deschedule the pods of", nodes, func(ctx context.Context, s *side, nodes []node) (err error) {
		listed := filter(s.now().pods, isOn(nodes))
		s.record(func(f *frame) { f.draining = slices.Concat(f.draining, listed) })
		for _, p := range listed {
			if refusal := shared.Evict(ctx, &corev1.Pod{ObjectMeta: s.meta(p.name)}, metav1.DeleteOptions{}); !apierrors.IsTooManyRequests(refusal) {
				err = errors.Join(err, refusal)
			}
		}
		return err
	})
}

// uncordon spares the nodes that are still being drained.
func uncordon() event {
	return onNodes("uncordon", anyNode, func(ctx context.Context, s *side, nodes []node) error {
		f := s.now()
		left := filter(f.pods, f.drains)
		return s.setCordon(ctx, filter(nodes, func(n node) bool { return !slices.ContainsFunc(left, isOn([]node{n})) }), false)
	})
}

// drains reports whether a drain still has the pod to evict.
func (f frame) drains(p pod) bool { return p.alive() && slices.ContainsFunc(f.draining, p.same) }

// drain does as kubectl does: it cordons, lists the pods once, and evicts them all until they have gone.
func drain(nodes selection) event {
	return onNodes("drain", nodes, func(ctx context.Context, s *side, nodes []node) error {
		if err := s.setCordon(ctx, nodes, true); err != nil {
			return err
		}
		listed := filter(s.now().pods, isOn(nodes))
		s.record(func(f *frame) { f.draining = slices.Concat(f.draining, listed) })
		for _, p := range listed {
			s.chores.Go(func() {
				for s.now().count(func(q pod) bool { return q.same(p) && q.alive() }) > 0 {
					// Whether the drain ends is judged from the pods, so the reason for a refusal does not matter.
					if shared.Evict(ctx, &corev1.Pod{ObjectMeta: s.meta(p.name)}, metav1.DeleteOptions{}) == nil || !sleep(ctx, drainPause) {
						return
					}
				}
			})
		}
		return nil
	})
}

func (s *side) kill(ctx context.Context, pods []pod) (err error) {
	for _, p := range pods {
		err = errors.Join(err, client.IgnoreNotFound(shared.Client.Delete(ctx, &corev1.Pod{ObjectMeta: s.meta(p.name)}, client.GracePeriodSeconds(0))))
	}
	return err
}

// lose takes nodes and their pods away with no notice.
func lose(nodes selection) event { return takeAway("lose", nodes, (*side).kill) }

// loseSilently leaves the pods to the garbage collector. Until that comes, they still say that they are ready.
func loseSilently(nodes selection) event { return takeAway("silently lose", nodes, (*side).writeOff) }

func (s *side) writeOff(_ context.Context, pods []pod) error {
	for _, p := range pods {
		s.record(func(f *frame) {
			if p.exiting = true; slices.ContainsFunc(f.pods, p.same) {
				f.pods, f.was = replace(f.pods, p, false)
				f.is = p
			}
		})
	}
	return nil
}

func takeAway(verb string, nodes selection, end func(*side, context.Context, []pod) error) event {
	return onNodes(verb, nodes, func(ctx context.Context, s *side, nodes []node) (err error) {
		s.record(func(f *frame) { f.nodes = filter(f.nodes, func(n node) bool { return !slices.Contains(nodes, n) }) })
		for _, n := range nodes {
			err = errors.Join(err, shared.Clientset.CoreV1().Nodes().Delete(ctx, s.nodeName(n.name), metav1.DeleteOptions{}))
		}
		// The scheduler may still bind a pod to a node that it has not seen go.
		var ended []pod
		for quiet := 0; quiet < 4 && err == nil && sleep(ctx, 100*time.Millisecond); quiet++ {
			stranded := filter(slices.Concat(s.now().pods, s.now().others), func(p pod) bool { return isOn(nodes)(p) && !slices.ContainsFunc(ended, p.same) })
			if len(stranded) > 0 {
				quiet, ended, err = 0, append(ended, stranded...), end(s, ctx, stranded)
			}
		}
		return err
	})
}

// replenish adds the nodes that have been lost, and spot nodes in so many zones.
func replenish(spotZones int) event {
	return event{name: fmt.Sprintf("add the missing nodes, with spot in %d zones", spotZones), do: func(ctx context.Context, s *side) error {
		whole := s.fleet
		whole.spotZones = spotZones
		missing := filter(whole.nodes(), func(n node) bool {
			_, found := s.now().node(n.name)
			return !found
		})
		// They have their old names, and must not bring their old pods back to life.
		return errors.Join(s.kill(ctx, filter(slices.Concat(s.now().pods, s.now().others), isOn(missing))), s.addNodes(ctx, missing))
	}}
}

func addRejectingNode() event {
	return event{name: "add a spot node whose kubelet rejects pods", do: func(ctx context.Context, s *side) error {
		return s.addNodes(ctx, []node{rejectingNode})
	}}
}

func addNodeInNoPool() event {
	return event{name: "add a node that is in no pool", do: func(ctx context.Context, s *side) error {
		return s.addNodes(ctx, []node{poollessNode})
	}}
}

// other builds a pod of another workload for one node.
func (s *side) other(n node, size int) *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: s.name, GenerateName: "other-"},
		Spec: corev1.PodSpec{
			NodeSelector: map[string]string{corev1.LabelHostname: s.nodeName(n.name)}, PriorityClassName: urgent,
			Tolerations: []corev1.Toleration{{Operator: corev1.TolerationOpExists}}, AutomountServiceAccountToken: new(false),
			Containers: []corev1.Container{{Name: "other", Image: fixture.Image, Resources: corev1.ResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceCPU: cores(size)}}}},
		},
	}
}

// load has other workloads take up to so many free cores of each node.
func load(nodes selection, most int) event {
	return onNodes(fmt.Sprintf("put %d cores of other pods on", most), nodes, func(ctx context.Context, s *side, nodes []node) (err error) {
		for _, n := range nodes {
			if size := min(most, s.free(s.now(), n)); size > 0 && !n.rejects {
				filler := s.other(n, size)
				filler.Spec.NodeName = s.nodeName(n.name)
				err = errors.Join(err, shared.Client.Create(ctx, filler))
			}
		}
		return err
	})
}

func fill(nodes selection) event {
	return event{name: "fill " + nodes.name, do: func(ctx context.Context, s *side) error { return load(nodes, s.fleet.room).do(ctx, s) }}
}

// reserve fills nodes with placeholders of one core.
func reserve(nodes selection) event {
	return onNodes("put placeholders on", nodes, func(ctx context.Context, s *side, nodes []node) (err error) {
		for _, n := range nodes {
			for range s.free(s.now(), n) {
				filler := s.other(n, 1)
				filler.Spec.NodeName, filler.Spec.PriorityClassName, filler.Spec.TerminationGracePeriodSeconds = s.nodeName(n.name), placeholder, new(int64(0))
				err = errors.Join(err, shared.Client.Create(ctx, filler))
			}
		}
		return err
	})
}

// preempt has the real scheduler clear each node for a more important pod.
func preempt(nodes selection) event {
	return onNodes("preempt on", nodes, func(ctx context.Context, s *side, nodes []node) (err error) {
		for _, n := range nodes {
			size := s.fleet.room
			for _, p := range filter(s.now().others, isOn([]node{n})) {
				size -= p.cores
			}
			if size > 0 && !n.rejects {
				err = errors.Join(err, shared.Client.Create(ctx, s.other(n, size)))
			}
		}
		return err
	})
}

func endOthers() event {
	return event{name: "end the other workloads' pods", do: func(ctx context.Context, s *side) error { return s.kill(ctx, s.now().others) }}
}

// sicken makes the oldest available replica on some nodes unready for a while.
func sicken(nodes selection, lasts time.Duration) event {
	return onNodes(fmt.Sprintf("make a pod unready for %s on", lasts), nodes, func(ctx context.Context, s *side, nodes []node) error {
		found := filter(s.now().pods, func(p pod) bool { return p.available() && p.replica && isOn(nodes)(p) })
		if len(found) == 0 {
			return nil
		}
		s.chore(ctx, func() error {
			if !sleep(ctx, lasts) {
				return nil
			}
			return s.setFault(ctx, found[0], fixture.Healthy)
		})
		return s.setFault(ctx, found[0], fixture.Unready)
	})
}

func release() event {
	return event{name: "release", do: func(ctx context.Context, s *side) error {
		old, err := strconv.Atoi(s.now().version)
		s.record(func(f *frame) { f.version = strconv.Itoa(old + 1) })
		return errors.Join(err, s.patch(ctx, &appsv1.Deployment{ObjectMeta: s.meta(app)}, fmt.Sprintf(`{"spec":{"template":{"metadata":{"labels":{%q:"%d"}}}}}`, versionLabel, old+1)))
	}}
}

// oversizedRelease asks for more cores than any node has.
func oversizedRelease() event {
	return event{name: "release a version that fits no node", do: func(ctx context.Context, s *side) error {
		s.record(func(f *frame) { f.version = "2" })
		return shared.Client.Patch(ctx, &appsv1.Deployment{ObjectMeta: s.meta(app)}, client.RawPatch(types.JSONPatchType, []byte(`[
			{"op": "replace", "path": "/spec/template/metadata/labels/`+versionLabel+`", "value": "2"},
			{"op": "replace", "path": "/spec/template/spec/containers/0/resources/requests/cpu", "value": "50"}]`)))
	}}
}

func scale(to int) event {
	return event{name: fmt.Sprint("scale to ", to), do: func(ctx context.Context, s *side) error {
		s.record(func(f *frame) { f.desired = to })
		return s.patch(ctx, &appsv1.Deployment{ObjectMeta: s.meta(app)}, fmt.Sprintf(`{"spec":{"replicas":%d}}`, to))
	}}
}

// raiseQuotaLate first changes a pod again and again. Each time its ReplicaSet is refused, and doubles its wait.
// It keeps the earliest of its timers, so the changes go on until the short ones have run out.
func raiseQuotaLate(to int) event {
	return event{name: fmt.Sprint("raise the quota to ", to), do: func(ctx context.Context, s *side) (err error) {
		for i := 0; i < 50 && sleep(ctx, 100*time.Millisecond); i++ {
			err = errors.Join(err, s.editPod(ctx, s.now().pods[0], func(m *metav1.ObjectMeta) { metav1.SetMetaDataAnnotation(m, "seen", strconv.Itoa(i)) }))
		}
		sleep(ctx, time.Second)
		return errors.Join(err, s.patch(ctx, &corev1.ResourceQuota{ObjectMeta: s.meta(app)}, fmt.Sprintf(`{"spec":{"hard":{"pods":%d}}}`, to)))
	}}
}

// getBusy has every second replica set a deletion cost of 250, and the others one of 0.
func getBusy() event {
	return event{name: "set deletion costs", do: func(ctx context.Context, s *side) (err error) {
		var busy []pod
		for i, p := range filter(s.now().pods, func(p pod) bool { return p.available() && p.replica }) {
			cost := "0"
			if i%2 == 0 {
				cost, busy = "250", append(busy, p)
			}
			err = errors.Join(err, s.editPod(ctx, p, func(meta *metav1.ObjectMeta) { metav1.SetMetaDataAnnotation(meta, corev1.PodDeletionCost, cost) }))
		}
		s.record(func(f *frame) { f.busy = busy })
		return err
	}}
}
