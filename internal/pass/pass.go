// Package pass is one pass over one Balancer: observe its targets, decide,
// record the decision in the status, and only then scale. It reaches the world
// through a Cluster, so the simulation runs the same code as the controller.
package pass

import (
	"context"
	"strings"
	"time"

	"golang.org/x/time/rate"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/balancer"
	"github.com/evenkeel/evenkeel/internal/drain"
	"github.com/evenkeel/evenkeel/internal/kube"
	"github.com/evenkeel/evenkeel/internal/kube/pace"
	"github.com/evenkeel/evenkeel/internal/kube/stored"
	"github.com/evenkeel/evenkeel/internal/spec"
	"github.com/evenkeel/evenkeel/internal/target"
	"github.com/evenkeel/evenkeel/internal/validate"
)

// Cluster is the Balancer's namespace.
type Cluster interface {
	Now() time.Time
	// Each calls read for 0 to n-1, perhaps at the same time, and returns the first error.
	Each(n int, read func(i int) error) error

	// Sibling is another Balancer, or nil.
	Sibling(ctx context.Context, name string) *v1alpha1.Balancer
	Claims(ctx context.Context, b *v1alpha1.Balancer) ([]v1alpha1.ReplicaClaim, error)
	// Read reads a target, from a copy of at least the given generation.
	Read(ctx context.Context, ref v1alpha1.TargetReference, generation int64) (*target.Target, error)
	// Watched lists a target's members from a watch, and Live with no cache in between.
	Watched(ctx context.Context, t *target.Target) target.Lister
	Live(ctx context.Context, t *target.Target) target.Lister
	// Rival names an older Balancer or an autoscaler that holds the referenced object, or returns "".
	Rival(ctx context.Context, b *v1alpha1.Balancer, ref v1alpha1.TargetReference) (string, error)
	// Family is asked only for a Balancer with spec.workloadRef.
	Family(ctx context.Context, b *v1alpha1.Balancer, workload *target.Target) (Family, error)
	Explain(ctx context.Context, t *target.Target) v1alpha1.Cause
	Words(ctx context.Context, t *target.Target) ([]target.Word, error)
	// Drains has the drain in force on each target that has one. With an error, there may be more.
	Drains(ctx context.Context, b *v1alpha1.Balancer) (map[string]drain.Drain, error)
	// Nodes is asked only for a Balancer with spec.evacuation.
	Nodes(ctx context.Context, b *v1alpha1.Balancer) (Nodes, error)

	// SetReplicas and WriteStatus fail if the Balancer has changed, and return it as it is then stored.
	SetReplicas(ctx context.Context, b *v1alpha1.Balancer, replicas int32) (*v1alpha1.Balancer, error)
	WriteStatus(ctx context.Context, b *v1alpha1.Balancer) (*v1alpha1.Balancer, error)
	Scale(ctx context.Context, t *target.Target, w Write) error
	// Remove deletes up to n evacuating game servers, and names them.
	Remove(ctx context.Context, t *target.Target, n int64) ([]string, error)

	// Event records an event on the Balancer, and about one of its targets if that is not nil.
	Event(b *v1alpha1.Balancer, about *v1alpha1.TargetReference, eventType, reason, message string)
	MoveFinished(took time.Duration)
}

// Runner holds what the passes over all Balancers have in common.
type Runner struct {
	pollPeriod time.Duration
	inquiries  *rate.Limiter
}

// NewRunner takes how often to look at what cannot be watched.
func NewRunner(pollPeriod time.Duration) Runner { return Runner{pollPeriod, newInquiries()} }

// Notes is what is kept about a Balancer outside its status. It only saves
// work and paces requests: no guarantee depends on it, and a restart may lose it.
type Notes struct {
	valid    int64 // the last generation of the spec that was found valid
	races    int   // writes lost in a row to a newer version
	looks    int   // passes in a row that left a status in doubt
	failures map[string]failure
	// ahead holds the version of each target that was last read past the cache, which must not take it back.
	ahead               map[string]string
	lastPass, lastWrite time.Time
	refills             *rate.Limiter
}

type pass struct {
	Runner
	*Notes
	pace.Alarm
	cluster Cluster
	now     time.Time

	b        *v1alpha1.Balancer
	observed []*observed
	snapshot balancer.Snapshot
	decision balancer.Decision
	// nodes is nil if the Balancer does not ask for evacuation, or if nodesErr says why they cannot be seen.
	nodes    Nodes
	nodesErr error
	// copying is empty if the Balancer has no workloadRef.
	copying
	timing
}

// Run makes one pass, and returns when the next is due even if nothing changes. That is zero for never.
func (r Runner) Run(ctx context.Context, c Cluster, b *v1alpha1.Balancer, notes *Notes) (time.Time, error) {
	// The status holds microseconds, and must compare equal when nothing has changed.
	p := &pass{Runner: r, Notes: notes, cluster: c, b: b, now: c.Now().Truncate(time.Microsecond)}
	err := p.run(ctx)
	if kube.Raced(err) {
		p.Set(c.Now().Add(pace.BackOff(10*time.Millisecond, p.races, 5*time.Second)))
		p.races++
		return p.At, nil
	}
	p.races, p.lastPass = 0, p.now
	return p.At, err
}

func (p *pass) run(ctx context.Context) error {
	if p.b.Spec.WorkloadRef != nil {
		p.planned = p.b.Status.Workload
	}
	if problem := stored.Problem(p.b); problem != "" {
		log.FromContext(ctx).Error(nil, "Cannot decode a Balancer, so it scales nothing", "cause", problem)
		p.event(nil, corev1.EventTypeWarning, v1alpha1.ReasonUndecodable, "Balancer "+p.b.Name+" scales nothing: "+problem)
		return p.refuse(ctx, v1alpha1.ReasonUndecodable, problem)
	}
	if p.b.Generation != p.valid {
		if errs := validate.Balancer(p.b); len(errs) > 0 {
			return p.refuse(ctx, "InvalidSpec", errs.ToAggregate().Error())
		}
		p.valid = p.b.Generation
	}
	if cycle := validate.Cycle(p.b, func(name string) *v1alpha1.Balancer { return p.cluster.Sibling(ctx, name) }); cycle != nil {
		p.Set(p.now.Add(p.pollPeriod))
		return p.refuse(ctx, "Cycle", "spec.targets: Balancers scale each other in a cycle: "+strings.Join(cycle, " -> "))
	}
	if p.b.Spec.WorkloadRef != nil {
		if found, err := p.findWorkload(ctx); !found {
			return err
		}
	}
	if err := p.observe(ctx); err != nil {
		return err
	}
	if p.workload != nil {
		p.planRelease()
	}
	if unmade := p.unmade(); len(unmade) > 0 {
		return p.suspend(ctx, "CreatingCopies", "Creating "+strings.Join(unmade, ", "), v1alpha1.ConditionReconciling)
	}
	if spec.Adopts(p.b) {
		if adopted, err := p.adopt(ctx); !adopted {
			return err
		}
	}
	p.decision = balancer.Decide(p.snapshot, p.now)
	p.Set(p.decision.Wake)
	p.planLook()
	p.planWindow()
	return p.apply(ctx)
}
