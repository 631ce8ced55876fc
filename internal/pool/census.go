package pool

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/balancer"
	"github.com/evenkeel/evenkeel/internal/convert"
	"github.com/evenkeel/evenkeel/internal/evict"
	"github.com/evenkeel/evenkeel/internal/kube/budget"
	"github.com/evenkeel/evenkeel/internal/kube/pace"
	"github.com/evenkeel/evenkeel/internal/nodes"
	"github.com/evenkeel/evenkeel/internal/spec"
	"github.com/evenkeel/evenkeel/internal/target"
)

// Query asks for a census.
type Query struct {
	Balancer *v1alpha1.Balancer
	Workload *Workload
	Now      time.Time
	// Follows is set if the demand is the workload's size, and Autoscaled if an HPA sets the demand.
	Follows, Autoscaled bool
	target.Notices
	// Budgets are the namespace's PodDisruptionBudgets, if they matter to the Balancer just now.
	Budgets []budget.Budget
	// Notes are those that the last pass left.
	Notes
	// Confirm has the pods read from the API server.
	Confirm bool
	// Trying names the pools that are to run one pod, whatever their maximum.
	Trying []string

	// cramped is set if the last standby was refused, as under a quota. freed is set if a pod has gone since the last pass.
	cramped, freed bool
}

// Census is a workload's pods, by pool. It is their room.Room.
type Census struct {
	*Workload
	Layout
	Now    time.Time
	Status v1alpha1.WorkloadStatus
	// Notes outlive the census, and so must not be a part of it.
	*Notes
	// Replicas leaves out the pods that have gone, and those that their ReplicaSet is about to remove.
	Replicas []*Replica
	// Wake is when time alone changes the census, or the plan that is made on it.
	Wake time.Time

	newest Set
	// active has the ReplicaSets that should have pods, with the newest last.
	active []Set
	// scouts are the standbys that look for room in any pool. They count in none until they are handed in.
	scouts []*Replica
	// autoscaler is set if pods wait for nodes beside the cluster autoscaler.
	autoscaler bool
	shunned    shunned
	// blind is set if the nodes cannot be read. Otherwise nodes lists them.
	blind bool
	nodes func() []nodes.Node
	// reach has each pool's, once that has been needed.
	reach map[int]labels.Selector
	// neighbours has, by a spread's selector, the nodes of other workloads' pods. It is empty unless the workload was read from the API server.
	neighbours map[string][]string
	// query is what the census was asked with.
	query Query
	store Store
	// rolling is set while an older ReplicaSet has pods. settling is set while a controller has yet to act.
	rolling, settling bool
	// missing has, by pool, the pods that the ReplicaSets have yet to create.
	missing []int64
	// working is set for the templates that have an available pod.
	working map[string]bool
	// leftovers are the standbys that have ended, or whose ReplicaSet or node has, and those that never started with an overlay that is gone.
	leftovers []Pod
	steering  *Steering
	// surveys and starting have one for each pool.
	surveys  []*target.Survey
	starting [][]balancer.Batch
	// budgets cover the template's pods, and spares is as in a survey.
	budgets []budget.Budget
	spares  map[string]string
}

// Replica is a pod that counts in a pool.
type Replica struct {
	Pod
	Pool int
	// Available is as the decision counts. Leaving is set on a node that is about to go.
	Available, Leaving bool
	// evacuee is set with Leaving.
	evacuee *evict.Evacuee
	// node is empty unless located is set.
	node    nodes.Node
	located bool
	// joins is set if it has yet to get its pool's marks. protected is set if an annotation, a budget or a webhook forbids its eviction.
	joins, crashing, protected bool
	// hopeless is set if it is known to have neither a node nor the promise of one.
	hopeless bool
}

// Open takes the census. It fails with watch.ErrNotSynced while it cannot tell which pods join a pool.
func Open(ctx context.Context, store Store, q Query) (*Census, error) {
	q, err := q.upToDate(ctx, store)
	if err != nil {
		return nil, err
	}
	b, w := q.Balancer, new(*q.Workload)
	if w.Once == "" && spec.Easing(b) == nil && !w.Rollout().Surges {
		w.Once = "its maxSurge is 0, and the Balancer has no easing"
	}
	c := &Census{
		Workload: w, Layout: LayoutOf(b), Now: q.Now, Notes: q.carried(), query: q, store: store,
		working: map[string]bool{}, budgets: budget.Covering(q.Budgets, w.Labels), shunned: rejecting(w.Pods, q.Now),
		nodes: sync.OnceValue(store.Nodes), reach: map[int]labels.Selector{}, starting: make([][]balancer.Batch, len(b.Spec.Targets)+1),
	}
	c.Admitted, c.Rehearsals, c.Wake = rehearse(ctx, store, q, c.Layout)
	c.steering = NewSteering(b, c.Layout, w.Spec, q.Now)
	c.findReplicas(ctx)
	if err := errors.Join(c.locate(ctx), c.findNeighbours(ctx)); err != nil {
		return nil, err
	}
	c.join()
	c.protect()
	if err := c.survey(ctx); err != nil {
		return nil, err
	}
	c.autoscaler = c.besideAutoscaler(ctx)
	c.countLosses()
	c.findStarved(ctx)
	c.Status = c.describe()
	return c, nil
}

// where picks replicas. They come in the order in which a ReplicaSet would remove them.
func (c *Census) where(pick func(*Replica) bool) (picked []*Replica) {
	for _, r := range c.Replicas {
		if pick(r) {
			picked = append(picked, r)
		}
	}
	return picked
}

func (c *Census) count(pick func(*Replica) bool) int64 { return int64(len(c.where(pick))) }

func (c *Census) some(pick func(*Replica) bool) bool { return slices.ContainsFunc(c.Replicas, pick) }

// Joining is how many pods join a pool where they run.
func (c *Census) Joining() int { return len(c.where(func(r *Replica) bool { return r.joins })) }

// wakeAt brings a pass at a time, if that still lies ahead.
func (c *Census) wakeAt(t time.Time) { c.Wake = pace.Earliest(c.Wake, pace.Ahead(t, c.Now)) }

// waitUntil brings a pass at a time, and reports whether there is still a wait. So no wait is left without its timer.
func (c *Census) waitUntil(t time.Time) (waiting bool) {
	c.wakeAt(t)
	return c.Now.Before(t)
}

// activeSets finds the newest ReplicaSet, and returns those that should have pods, with the size that each is heading for.
func (c *Census) activeSets() (active []Set) {
	for _, set := range c.Sets {
		switch {
		case set.Owner != c.UID:
		case set.Revision == c.Facts.Revision:
			c.newest = set
		case set.Size > 0 || slices.ContainsFunc(c.Pods, func(p Pod) bool { return p.Owner == set.UID && !p.Gone }):
			active, c.rolling = append(active, set), true
		}
	}
	if c.settling = c.Stale || c.newest.UID == ""; !c.rolling && c.newest.Size != c.Spec {
		c.settling, c.newest.Size = true, c.Spec
	}
	return append(active, c.newest)
}

// takesStandbys reports whether a template's standbys may be of use. A Deployment whose replicas
// have all gone to other targets has size 0, and only a probe can show that they may come back.
func (c *Census) takesStandbys(hash string) bool {
	probed := !c.query.Follows && !c.rolling && hash == c.newest.Hash
	return probed || slices.ContainsFunc(c.active, func(s Set) bool { return s.Hash == hash && s.Size > 0 })
}

// findReplicas takes the pods as they will be once the ReplicaSets have reached their sizes.
func (c *Census) findReplicas(ctx context.Context) {
	c.active = c.activeSets()
	active, owned := c.active, map[types.UID][]*Replica{}
	for _, p := range c.Pods {
		standby := p.Owner == c.UID && p.Standby != ""
		switch p.lost = standby && !p.Gone && c.isLost(ctx, p.Node); {
		case standby && p.Ended, standby && !p.Gone && !c.takesStandbys(p.Hash):
			c.leftovers = append(c.leftovers, p)
		case p.Gone:
		case p.lost, standby && !p.WasReady && p.Digest != "" && c.poolOf(&p) == c.Rest():
			c.leftovers = append(c.leftovers, p)
		case standby && p.IsScout():
			c.scouts = append(c.scouts, &Replica{Pod: p, Pool: c.poolOf(&p)})
		case standby:
			c.Replicas = append(c.Replicas, &Replica{Pod: p, Pool: c.poolOf(&p)})
		default:
			owned[p.Owner] = append(owned[p.Owner], &Replica{Pod: p, Pool: c.poolOf(&p)})
		}
	}
	lacks := make([]int64, len(active))
	for i, set := range active {
		own := slices.SortedFunc(slices.Values(owned[set.UID]), func(a, b *Replica) int { return RemovalOrder(&a.Pod, &b.Pod) })
		lacks[i] = set.Size - int64(len(own))
		c.Replicas = append(c.Replicas, own[max(-lacks[i], 0):]...)
		c.settling = c.settling || lacks[i] < 0 || lacks[i] > 0 && c.Failure == ""
	}
	slices.SortFunc(c.Replicas, func(a, b *Replica) int { return RemovalOrder(&a.Pod, &b.Pod) })
	c.missing = make([]int64, c.Rest()+1)
	for i, set := range active {
		c.expect(c.tally(set.Hash), lacks[i])
	}
}

// expect counts pods that are yet to be created in the pools that they will be steered to.
func (c *Census) expect(t tally, n int64) {
	for n > 0 {
		// A large number goes in parts, so that the work does not grow with it.
		pool, part := c.steering.next(t), (n+999)/1000
		t.add(pool, true, 0, int(part))
		c.missing[pool], n = c.missing[pool]+part, n-part
	}
}

// tally counts the replicas for the sake of one ReplicaSet.
func (c *Census) tally(hash string) tally {
	t := c.newTally()
	for _, r := range c.Replicas {
		t.add(r.Pool, r.Hash == hash, r.Cost, 1)
	}
	return t
}

func (c *Census) describe() v1alpha1.WorkloadStatus {
	q, b := c.query, c.query.Balancer
	was, s := ptr.Deref(b.Status.Workload, v1alpha1.WorkloadStatus{}), v1alpha1.WorkloadStatus{UID: c.UID, Follows: q.Follows, Version: c.newest.Hash}
	s.OnTrial, s.EmptyCopies = len(q.Trying) > 0, spec.Unlisted(b, c.Copies.Empty)
	if was.UID == c.UID {
		s.WorkingVersion = was.WorkingVersion
	}
	if c.working[s.Version] {
		s.WorkingVersion = s.Version
	}
	// A new template is a rollout before the Deployment's controller has seen it.
	known := convert.Previous(b, spec.ImpliedPrefix+c.Name).Version
	switch shipped := was.Hold == v1alpha1.HoldRollout || known != "" && known != c.Facts.Template; {
	case c.rolling, c.Stale && shipped:
		s.Hold = v1alpha1.HoldRollout
	case c.Once != "":
		s.Hold = v1alpha1.HoldRunsOnce
	}
	switch {
	case c.blind:
	case c.spreadsBeyondReach():
		s.AnyPool = v1alpha1.AnyPoolForSpread
	case c.lacksScouts(was.UID == c.UID && was.AnyPool == v1alpha1.AnyPoolForRoom):
		s.AnyPool = v1alpha1.AnyPoolForRoom
	}
	return s
}
