package pass

import (
	"context"
	"fmt"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/balancer"
	"github.com/evenkeel/evenkeel/internal/convert"
	"github.com/evenkeel/evenkeel/internal/nodes"
	"github.com/evenkeel/evenkeel/internal/spec"
	"github.com/evenkeel/evenkeel/internal/target"
)

// A target's pods are read only when there is a sign that its status leaves something out.

// schedulingTime is how long a target may be short before its pods are looked at. Most have a node by then.
const schedulingTime = time.Second

// survey looks for evacuating and crashing replicas. It returns nil if there is no reason to.
func (p *pass) survey(ctx context.Context, o *observed) (*target.Survey, error) {
	t, evacuation, was := o.found, p.b.Spec.Evacuation, o.previous.EvacuatingReplicas > 0
	if !t.HasReplicas() {
		return nil, nil
	}
	if was && p.nodesErr != nil && !p.nodesDenied() {
		// To go on as if the notice were withdrawn would remove the replacements.
		return nil, fmt.Errorf("the nodes of its evacuating replicas: %w", p.nodesErr)
	}
	threatened := p.nodes != nil && (t.Removable() || p.nodes.Threatens(t.Object.Selector) || was)
	suspect := p.snapshot.Fallback != nil && !t.Removable() && o.mayBeCrashing()
	if !threatened && !suspect {
		return nil, nil
	}

	s, err := t.Survey(p.cluster.Watched(ctx, t), p.now)
	if err == nil && threatened {
		err = s.FindEvacuating(evacuation, func(name string) (nodes.Node, error) { return p.nodes.Node(ctx, name) })
	}
	if err == nil && suspect {
		var known time.Duration
		if b := o.previous.Blocked; b != nil && b.Phase != v1alpha1.ProbeReturning {
			known = spec.Seconds(o.previous.Memory.StayUpSeconds)
		}
		s.FindCrashing(o.previous.Blocked != nil, known)
	}
	return s, err
}

// mayBeCrashing reports whether a replica that looks available may only be between two crashes.
// A target that has just been blocked is also looked at, while the replicas that it lost are still there.
func (o *observed) mayBeCrashing() bool {
	memory, blocked := o.previous.Memory, o.previous.Blocked != nil
	arrived := min(o.found.Reading.Available, o.found.Reading.Requested) > int64(o.previous.AvailableReplicas)
	return memory.StayUpSeconds > 0 || arrived && (memory.LostReplica || blocked) || blocked && memory.LostReplica
}

// rememberCrashes leaves what mayBeCrashing needs.
func (o *observed) rememberCrashes(memory *v1alpha1.TargetMemory) {
	if o.found == nil {
		memory.StayUpSeconds, memory.LostReplica = o.previous.Memory.StayUpSeconds, o.previous.Memory.LostReplica
		return
	}
	if o.survey != nil {
		memory.StayUpSeconds = convert.Int32(int64(o.survey.StayUp.Seconds()))
	}
	r := o.found.Reading
	lost := r.Available < int64(o.previous.AvailableReplicas)
	memory.LostReplica = r.Available < r.Requested && (lost || o.previous.Memory.LostReplica && o.previous.Blocked == nil)
}

// findHopeless looks for replicas that need not be waited for. If it cannot, the start-up timeout still applies.
func (p *pass) findHopeless(ctx context.Context, o *observed, f *balancer.Fallback) {
	starting, r := o.previous.Memory.Starting, o.found.Reading
	if f == nil || f.Unschedulable == nil || len(starting) == 0 || r.Available >= r.Requested {
		return
	}
	since := starting[0].Since.Time
	if !o.alarm.Due(p.now, since.Add(min(schedulingTime, *f.Unschedulable))) {
		return
	}
	words := func() ([]target.Word, error) { return p.cluster.Words(ctx, o.found) }
	if err := o.found.FindHopeless(p.cluster.Watched(ctx, o.found), words, since); err != nil {
		log.FromContext(ctx).Error(err, "Could not tell whether a target's replicas will get nodes", "target", o.Name)
	}
}
