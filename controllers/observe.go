package controllers

import (
	"context"
	"errors"
	"math"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/balancer"
	"github.com/evenkeel/evenkeel/controllers/targets"
	"github.com/evenkeel/evenkeel/internal/spec"
)

const (
	// readLimit leaves a pass time for its writes when a target does not answer.
	readLimit = 4 * time.Second
	// kindPoll is how often to ask whether a missing kind's CRD has arrived.
	kindPoll = 5 * time.Second
)

// observed is one target as this pass found it.
type observed struct {
	v1alpha1.Target
	previous v1alpha1.TargetStatus
	// found is nil if the target is missing or could not be read.
	found *targets.Target
	err   error

	access balancer.Access
	// trouble says why access is less than Managed.
	trouble v1alpha1.Cause
	// conflict names what else scales the target, and the remedy.
	conflict   string
	overwrites *v1alpha1.Overwrites
}

// observe reads the claims and the targets into a snapshot.
func (p *pass) observe(ctx context.Context) error {
	// Claims come first: one that is Bound must not be newer than the game servers it is compared with.
	var claims []v1alpha1.ReplicaClaim
	if spec.Allocations(p.b) {
		var err error
		if claims, err = p.claimsOn(ctx, p.b.Namespace, p.b.Name); err != nil {
			return err
		}
	}

	readCtx, cancel := context.WithTimeout(ctx, readLimit)
	defer cancel()
	var reads errgroup.Group
	reads.SetLimit(16)
	for _, t := range p.b.Spec.Targets {
		o := &observed{Target: t, previous: spec.Previous(p.b, t.Name)}
		p.observed = append(p.observed, o)
		reads.Go(func() error { return p.read(readCtx, o) })
	}
	if err := reads.Wait(); err != nil {
		return err
	}

	failures := p.failures
	p.failures = map[string]failure{}
	p.snapshot = spec.Snapshot(p.b)
	for i, o := range p.observed {
		p.judge(o, failures[o.key()])
		t := &p.snapshot.Targets[i]
		t.Access = o.access
		switch {
		case o.found != nil:
			t.Reading = o.found.Reading
			if o.previous.Memory.UID != o.found.Object.UID {
				t.Memory = balancer.TargetMemory{}
			}
		case o.access == balancer.Frozen:
			t.Requested, t.Occupied = lastSeenRequest(o.previous), int64(o.previous.OccupiedReplicas)
		}
	}
	p.snapshot.Claims = waitingClaims(claims, p.observed, p.now)
	return nil
}

// lastSeenRequest is the most that a target can be requesting, going by the status alone.
func lastSeenRequest(s v1alpha1.TargetStatus) int64 {
	return int64(max(s.RequestedReplicas, s.Memory.ShrinkingFrom))
}

func (o *observed) key() string { return spec.Identity(o.ScaleTargetRef) }

// read fetches one target and looks for others that scale it.
func (p *pass) read(ctx context.Context, o *observed) (err error) {
	if f := p.failures[o.key()]; f.reading && p.now.Before(f.retryAt) {
		o.err = f.err
		return nil
	}
	memory := o.previous.Memory
	o.found, o.err = p.reader.Read(ctx, p.b.Namespace, o.ScaleTargetRef, memory.Generation)
	if o.err == nil && o.found.Object.UID != memory.UID && len(p.b.Status.Targets) > 0 {
		// The recorded generation is no guard here. The cache may still hold an object
		// that has been replaced, or one written a moment ago under another name.
		o.found, o.err = p.reader.Read(ctx, p.b.Namespace, o.ScaleTargetRef, uncached)
	}
	if o.err != nil {
		o.found = nil
		return nil
	}
	o.conflict, err = p.rival(ctx, o.ScaleTargetRef)
	return err
}

// uncached is a generation that no cached copy has.
const uncached = math.MaxInt64

// judge settles how far a target can be relied on.
func (p *pass) judge(o *observed, last failure) {
	switch {
	case errors.Is(o.err, targets.ErrMissing):
		o.access, o.trouble = balancer.Missing, v1alpha1.Cause{Reason: "NotFound", Message: o.err.Error()}
		if meta.IsNoMatchError(o.err) {
			p.set(p.now.Add(min(kindPoll, p.PollPeriod)))
		}
	case o.err != nil:
		p.judgeUnreadable(o, last)
	case o.conflict != "":
		o.access, o.trouble = balancer.Frozen, v1alpha1.Cause{Reason: reasonConflict, Message: o.conflict}
	default:
		p.judgeOverwrites(o)
		p.judgeUnwritable(o, last)
	}
}
