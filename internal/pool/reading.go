package pool

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	k8ssets "k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/balancer"
	"github.com/evenkeel/evenkeel/internal/convert"
	"github.com/evenkeel/evenkeel/internal/kube/pace"
	"github.com/evenkeel/evenkeel/internal/nodes"
	"github.com/evenkeel/evenkeel/internal/order"
	"github.com/evenkeel/evenkeel/internal/room"
	"github.com/evenkeel/evenkeel/internal/spec"
	"github.com/evenkeel/evenkeel/internal/target"
)

// previous is what the status holds about a pool.
func (c *Census) previous(pool int) v1alpha1.TargetStatus {
	return convert.Remembered(c.query.Balancer, spec.Targets(c.query.Balancer, nil)[pool])
}

// survey finds out which replicas are available, and which are leaving.
func (c *Census) survey(ctx context.Context) error {
	q := c.query
	c.surveys, c.spares = make([]*target.Survey, c.Rest()+1), c.findSpare(ctx)
	terms := target.Terms{
		Balancer: q.Balancer, Now: q.Now, MinReadySeconds: c.MinReadySeconds, Notices: q.Notices, Stays: c.stays, Steers: !c.blind, Spares: c.spares,
		FindEvacuees: q.Balancer.Spec.Evacuation != nil, FindCrashes: spec.Fallback(q.Balancer) != nil,
	}
	crowded := sync.OnceValue(c.crowded)
	for _, i := range c.pools() {
		was, replicas := c.previous(i), c.where(func(r *Replica) bool { return r.Pool == i })
		if err := q.Hidden(&was); err != nil {
			return fmt.Errorf("the nodes of its evacuating pods: %w", err)
		}
		terms.Previous = &was
		s, err := target.NewSurvey(ctx, members(replicas), terms)
		if err != nil {
			return err
		}
		for _, r := range replicas {
			is := s.Standing(r.Member)
			r.Available, r.crashing, r.evacuee, r.Leaving = is.Available, is.Crashing, is.Evacuee, is.Evacuee != nil
			if r.Leaving {
				r.evacuee.Irreplaceable = c.unplaceable() || crowded()
				// A hand-in does better, where one can remove it.
				r.evacuee.Stops = r.evacuee.Stops && r.Standby == "" && !r.protected && !c.givesUp(r)
			}
			c.Wake, c.working[r.Hash] = pace.Earliest(c.Wake, is.Counts), c.working[r.Hash] || r.Available
		}
		c.surveys[i], c.Wake = s, pace.Earliest(c.Wake, s.Wake)
	}
	for _, r := range c.scouts {
		is := c.surveys[c.Rest()].Standing(r.Member)
		r.Available, c.Wake = is.Available, pace.Earliest(c.Wake, is.Counts)
	}
	return nil
}

func members(replicas []*Replica) (all []target.Member) {
	for _, r := range replicas {
		all = append(all, r.Member)
	}
	return all
}

// Read gives a pool's reading. The Deployment's size, and its rollout, are the same for all pools.
func (c *Census) Read(ctx context.Context, t *room.Target) {
	pool := t.Index
	replicas := c.where(func(r *Replica) bool { return r.Pool == pool })
	t.Found, t.Shared, t.Host, t.Spares = c.Deployment, true, c.Rest(), c.Once == ""
	t.State, c.starting[pool] = c.state(pool, replicas), c.waitedFor(pool, replicas)
	if pool == c.Rest() {
		t.Running = c.Spec
	}
	if c.releasing() {
		t.Rollout.Release = cmp.Or(t.Previous.Release, &v1alpha1.Release{StartTime: metav1.NewMicroTime(c.Now)})
	}

	prospect := c.prospects(ctx, pool, replicas)
	prospect.Amend(&t.State.Reading)
	hopeless := k8ssets.New(prospect.Hopeless...)
	for _, r := range replicas {
		r.hopeless = hopeless.Has(r.UID)
	}
	t.State.Wake = pace.Earliest(c.Wake, prospect.Wake)
	t.Explain = func(ctx context.Context) v1alpha1.Cause { return c.explain(ctx, prospect.Refusal, replicas) }
}

func (c *Census) state(pool int, replicas []*Replica) target.State {
	state := target.State{UID: c.UID, Generation: c.Generation, Size: c.Spec, Facts: c.Facts, Budgets: c.budgets, Once: c.Once, Reading: c.reading(pool, replicas)}
	c.surveys[pool].Count(&state.Reading)
	c.surveys[pool].Describe(&state)
	switch {
	case pool == c.Rest():
		state.Reading.Pods = c.quota()
		if !c.query.Follows {
			state.Manager, state.Autoscaler = c.Manager, c.Autoscaler.OfWorkload(c.query.Balancer)
		}
	case c.Admitted[pool]:
		state.Overlay = c.Overlays[pool].Digest
	default:
		state.Unfit = v1alpha1.Cause{Reason: v1alpha1.ReasonOverlayRefused, Message: fmt.Sprintf(
			"gets no pod, because a dry run of one with its overlay failed: %v", c.Rehearsals[c.Overlays[pool].Digest].Err)}
	}
	return state
}

// explain says why a pool is short of pods. An autoscaler's refusal, if there is one, says it best.
func (c *Census) explain(ctx context.Context, refusal v1alpha1.Cause, replicas []*Replica) v1alpha1.Cause {
	switch i := slices.IndexFunc(replicas, func(r *Replica) bool { return !r.Available }); {
	case refusal.Reason != "":
		return refusal
	case i >= 0:
		return c.store.Explain(ctx, c.Workload, replicas[i].Name)
	case c.Failure != "":
		return v1alpha1.Cause{Reason: "FailedCreate", Message: c.Failure}
	}
	return v1alpha1.Cause{Reason: "NotCreated", Message: "Deployment " + c.Name + " has not created all its replicas"}
}

// quota is how many of the workload's pods, in all pools, a quota would count.
func (c *Census) quota() int64 {
	all := make([]target.Member, len(c.Pods))
	for i := range c.Pods {
		all[i] = c.Pods[i].Member
	}
	return target.Quota(all)
}

// reading needs no caution about what a shrink would remove, since a pool's pods are picked one by one.
func (c *Census) reading(pool int, replicas []*Replica) balancer.Reading {
	r := balancer.Reading{Requested: min(int64(len(replicas))+c.missing[pool], balancer.Unlimited), Look: balancer.Confirmed}
	passing := c.passing()
	for _, replica := range replicas {
		switch {
		case !replica.Available && replica.Ready && !replica.Leaving:
			r.Warming++
		case !replica.Available, slices.Contains(passing, replica):
		case replica.Leaving:
			r.Available, r.EvacuatingAvailable = r.Available+1, r.EvacuatingAvailable+1
		case c.pins(replica) && replica.Standby == "" && !c.rolling:
			r.Available, r.Occupied = r.Available+1, r.Occupied+1
		default:
			r.Available++
		}
	}
	r.Existing, r.Free = r.Requested, r.Requested-r.Available
	return r
}

// pins reports whether a pod may not be moved.
func (c *Census) pins(r *Replica) bool {
	return r.protected || c.Once != "" || c.spares[r.Name] != "" || c.unplaceable()
}

// passing is the old pods that a rollout has available beyond the Deployment's size. It is about to remove them.
func (c *Census) passing() []*Replica {
	if !c.rolling {
		return nil
	}
	serving := c.where(func(r *Replica) bool { return r.Available && r.Standby == "" })
	slices.SortStableFunc(serving, func(a, b *Replica) int { return order.First(a.Hash != c.newest.Hash, b.Hash != c.newest.Hash) })
	return serving[:max(int64(len(serving))-c.Spec, 0)]
}

// proven reports whether a pod's template is known to work somewhere.
func (c *Census) proven(r *Replica) bool {
	return c.working[r.Hash] || r.Hash == c.Status.WorkingVersion
}

// prospects looks at what node autoscalers say of a pool's pods, if that can end a wait. If it cannot look, the start-up timeout still applies.
func (c *Census) prospects(ctx context.Context, pool int, replicas []*Replica) target.Prospect {
	q := c.query
	f, block := spec.Fallback(q.Balancer), c.previous(pool).Blocked
	nodeless := slices.DeleteFunc(members(replicas), func(m target.Member) bool { return !m.Nodeless() })
	early := f != nil && pool != c.Rest() && (f.UnschedulableTimeoutSeconds != nil || q.Autoscaled && target.Probing(block))
	if len(nodeless) == 0 || !early && !target.Evacuates(q.Balancer) {
		return target.Prospect{}
	}
	oldest := slices.MinFunc(nodeless, func(a, b target.Member) int { return cmp.Compare(a.Unschedulable, b.Unschedulable) })
	if due := pace.Ahead(time.Unix(oldest.Unschedulable+1, 0), q.Now); !due.IsZero() {
		return target.Prospect{Wake: due}
	}
	words, err := c.store.Words(ctx, c.Workload)
	if err != nil {
		log.FromContext(ctx).Error(err, "Could not tell whether a pool's pods will get nodes", "deployment", c.Name)
		return target.Prospect{}
	}
	return target.NewOutlook(words, func() nodes.Supply {
		if target.Rests(q.Balancer, block) {
			return nodes.Supply{}
		}
		return c.store.Supply(ctx)
	}).Prospects(members(replicas), q.Now)
}
