package pass

import (
	"context"
	"errors"
	"math"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/balancer"
	"github.com/evenkeel/evenkeel/internal/convert"
	"github.com/evenkeel/evenkeel/internal/kube/pace"
	"github.com/evenkeel/evenkeel/internal/spec"
	"github.com/evenkeel/evenkeel/internal/target"
)

// kindPoll is how often to ask whether a missing kind's CRD has arrived.
const kindPoll = 5 * time.Second

// observed is one target as this pass found it.
type observed struct {
	v1alpha1.Target
	// key is the identity of its object, and previous what the status holds about that object.
	key      string
	previous v1alpha1.TargetStatus
	// found is nil if the target is missing or could not be read.
	found   *target.Target
	err     error
	doubted bool
	// ahead is the version of an object that was read past the cache.
	ahead string
	// survey is nil if there was no reason to look at its replicas.
	survey *target.Survey
	alarm  pace.Alarm

	access balancer.Access
	// trouble says why access is less than Managed.
	trouble v1alpha1.Cause
	// conflict names what else scales the target, and the remedy.
	conflict   string
	overwrites *v1alpha1.Overwrites
	// apart is set if its replicas are not the Balancer's, and so count for nothing.
	apart bool
	// drainedBy names the PoolDrain that empties it.
	drainedBy string
	rollout
}

// observe reads the claims and the targets into a snapshot.
func (p *pass) observe(ctx context.Context) error {
	// Claims come first: one that is Bound must not be newer than the game servers it is compared with.
	var claims []v1alpha1.ReplicaClaim
	if spec.Allocations(p.b) {
		var err error
		if claims, err = p.cluster.Claims(ctx, p.b); err != nil {
			return err
		}
	}

	all := spec.Targets(p.b, p.retired)
	for _, t := range all {
		p.observed = append(p.observed, &observed{Target: t, key: spec.Identity(t.ScaleTargetRef), previous: convert.Remembered(p.b, t)})
	}
	p.snapshot = convert.SnapshotOf(p.b, all)
	p.findDrains(ctx)
	p.findWindow()
	if p.b.Spec.Evacuation != nil {
		p.nodes, p.nodesErr = p.cluster.Nodes(ctx, p.b)
	}
	if err := p.cluster.Each(len(p.observed), func(i int) error { return p.read(ctx, p.observed[i]) }); err != nil {
		return err
	}

	failures := p.failures
	p.failures, p.ahead = map[string]failure{}, map[string]string{}
	for i, o := range p.observed {
		if p.Set(o.alarm.At); o.ahead != "" {
			p.ahead[o.key] = o.ahead
		}
		p.judge(o, failures[o.key])
		p.followRollout(o)
		t := &p.snapshot.Targets[i]
		t.Access = o.access
		switch {
		case o.apart:
			t.Memory = balancer.TargetMemory{PausedShare: t.Memory.PausedShare, Held: t.Memory.Held}
		case o.found != nil:
			t.Reading, t.Capacity = o.found.Reading, o.found.Capacity(p.snapshot.Sizing)
			if o.previous.Memory.UID != o.found.Object.UID {
				// The object is new, but a pause or a closed window still owes it its share.
				t.Memory = balancer.TargetMemory{PausedShare: t.Memory.PausedShare, Held: t.Memory.Held}
			} else if o.doubted && t.Memory.CreditLimit == nil {
				t.Memory.CreditLimit = &balancer.CreditLimit{Replicas: t.Memory.Available}
			}
		case o.access == balancer.Frozen:
			t.Requested, t.Occupied = convert.LastSeenRequest(o.previous), int64(o.previous.OccupiedReplicas)
			if p.b.Spec.Evacuation != nil {
				t.Evacuating = t.Memory.Evacuating
			}
		}
	}
	p.restartDeadline()
	p.snapshot.Claims = waitingClaims(claims, p.observed, p.now)
	return nil
}

// read fetches one target and looks for others that scale it.
func (p *pass) read(ctx context.Context, o *observed) (err error) {
	if f := p.failures[o.key]; f.reading && p.now.Before(f.retryAt) {
		o.err = f.err
		return nil
	}
	if o.err = p.examine(ctx, o); o.err != nil {
		o.found, o.survey = nil, nil
		return nil
	}
	if !p.disown(o) {
		o.conflict, err = p.cluster.Rival(ctx, p.b, o.ScaleTargetRef)
	}
	return err
}

// examine reads a target's object and, where that is not enough, its replicas.
func (p *pass) examine(ctx context.Context, o *observed) (err error) {
	memory := o.previous.Memory
	if o.found, err = p.cluster.Read(ctx, o.ScaleTargetRef, memory.Generation); err != nil {
		return err
	}
	// The recorded generation is no guard if the cache holds an object that has been replaced. And a
	// look must be compared with the latest status, or one that is still on its way could undo it.
	replaced := o.found.Object.UID != memory.UID && len(p.b.Status.Targets) > 0
	order, _ := resourceversion.CompareResourceVersion(o.found.Object.ResourceVersion, p.ahead[o.key]) // 0 if there is none
	if replaced || order < 0 || inDoubt(o.found, &o.previous) && !o.found.Reading.Stale {
		if err := p.readAhead(ctx, o); err != nil {
			return err
		}
	}
	if o.survey, err = p.survey(ctx, o); err != nil {
		return err
	}
	// The status may go on counting evacuating replicas that have gone, which would look like a withdrawn notice.
	fewer := o.survey != nil && o.survey.Evacuating < int64(o.previous.EvacuatingReplicas) && o.found.Object.UID == memory.UID
	if fewer && o.ahead == "" {
		if err := p.readAhead(ctx, o); err != nil {
			return err
		}
	}
	o.found.HasPods = o.found.HasPods || memory.HasPods && o.found.Object.UID == memory.UID
	if o.doubted = fewer || inDoubt(o.found, &o.previous); o.doubted {
		if err := o.found.Look(p.cluster.Live(ctx, o.found), p.now); err != nil {
			log.FromContext(ctx).Error(err, "Could not check a target's status against its replicas", "target", o.Name)
		}
	}
	if o.survey != nil {
		o.survey.Amend(o.found)
		o.alarm.Set(o.survey.At)
	}
	p.findHopeless(ctx, o, p.snapshot.Fallback)
	return nil
}

func (p *pass) readAhead(ctx context.Context, o *observed) (err error) {
	if o.found, err = p.cluster.Read(ctx, o.ScaleTargetRef, uncached); err == nil {
		o.ahead = o.found.Object.ResourceVersion
	}
	return err
}

// inDoubt reports whether a status may count replicas that a shrink has removed.
func inDoubt(t *target.Target, previous *v1alpha1.TargetStatus) bool {
	o, r, memory := t.Object, t.Reading, previous.Memory
	left := int64(memory.SpecReplicas)
	// Another's changes can hide a shrink just as ours can.
	changed := o.Generation > memory.Generation || o.Generation == memory.Generation && o.Spec != left
	if o.Silent && o.Selector == "" && len(t.Members) == 0 {
		// Here a doubt may last, so it takes a sign of a shrink.
		changed = changed && (o.Spec < left || o.Spec > left && r.Existing > left)
	}
	// A replica that a shrink picked because it was not ready may become ready before it is deleted.
	picked := r.Outdated == 0 && r.Existing-r.Leaving > r.Requested && min(r.Available-r.Leaving, r.Requested) > int64(previous.AvailableReplicas)
	return o.UID == memory.UID && (memory.CreditLimit != nil || changed || picked)
}

// planLook asks for another pass while a status stays in doubt, since what a look reads is not watched.
// A status that is known to be stale needs none: its next change brings a pass.
func (p *pass) planLook() {
	for i, o := range p.observed {
		if o.found != nil && !o.found.Reading.Stale && p.decision.Targets[i].Memory.CreditLimit != nil {
			p.Set(p.now.Add(pace.BackOff(firstRetry, p.looks, 4*time.Second)))
			p.looks++
			return
		}
	}
	p.looks = 0
}

// uncached is a generation that no cached copy has.
const uncached = math.MaxInt64

// judge settles how far a target can be relied on.
func (p *pass) judge(o *observed, last failure) {
	switch unfit := p.unfit(o); {
	case errors.Is(o.err, target.ErrMissing):
		o.access, o.trouble = balancer.Missing, v1alpha1.Cause{Reason: "NotFound", Message: o.err.Error()}
		if meta.IsNoMatchError(o.err) {
			p.Set(p.now.Add(min(kindPoll, p.pollPeriod)))
		}
	case o.err != nil:
		p.judgeUnreadable(o, last)
	case o.conflict != "":
		o.access, o.trouble = balancer.Frozen, v1alpha1.Cause{Reason: v1alpha1.ReasonConflict, Message: o.conflict}
	case unfit.Reason != "":
		o.access, o.trouble = balancer.Frozen, unfit
	default:
		p.judgeOverwrites(o)
		p.judgeUnwritable(o, last)
	}
}
