package sim

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/balancer"
	"github.com/evenkeel/evenkeel/internal/kube/budget"
	"github.com/evenkeel/evenkeel/internal/nodes"
	"github.com/evenkeel/evenkeel/internal/pool"
	"github.com/evenkeel/evenkeel/internal/pool/overlay"
	"github.com/evenkeel/evenkeel/internal/pool/spread"
	"github.com/evenkeel/evenkeel/internal/target"
)

// Deployment is a workload's pods, as a pool.Store. It has one ReplicaSet, no watch lags, and admission lets every pod in.
// A pool is known by its index among the Balancer's targets.
type Deployment struct {
	// Workload has no pods. View adds them.
	pool.Workload
	Surroundings
	Now time.Time
	// Refusal is a budget's answer to the latest eviction, real or dry. FirstRefused is when a pod last got its first refusal.
	Refusal      error
	FirstRefused time.Time

	manifest *unstructured.Unstructured
	layout   pool.Layout
	shapes   map[int]*shape
	pods     []*pod
	launched []nodes.Node
	serial   int
	// consented is how many dry runs the budget has allowed since the last View.
	consented int64
}

// Surroundings are what bears on a Deployment's pods, and is not changed by them.
type Surroundings struct {
	// Site is nil if the cluster's nodes are not known. No spread or anti-affinity then counts.
	Site *Site
	// Budgets cover the pods. Others names the node of each pod of another workload, by the selector of a budget or a spread.
	Budgets []budget.Budget
	Others  map[string][]string
}

type pod struct {
	pool.Pod
	// home is the pool that it counts in, and choices are those in which it may start.
	home    int
	choices []int
	limits  []spread.Limit
	refused bool
}

// NewDeployment has no pod yet. Its ReplicaSet stands in for the workload's newest, with the template of the manifest.
func NewDeployment(w pool.Workload, manifest *unstructured.Unstructured, layout pool.Layout, s Surroundings) *Deployment {
	set := pool.Set{Name: w.Name, UID: "replicaset", Owner: w.UID, Hash: "newest", Revision: w.Facts.Revision}
	if i := slices.IndexFunc(w.Sets, func(s pool.Set) bool { return s.Revision == w.Facts.Revision }); i >= 0 {
		set.Hash = w.Sets[i].Hash
	}
	if s.Site != nil {
		set.Rules = spread.Pack(manifest)
	}
	w.Sets, w.Pods, w.Live, w.Stale, w.Failure, w.MinReadySeconds = []pool.Set{set}, nil, true, false, "", 0
	return &Deployment{Workload: w, Surroundings: s, manifest: manifest, layout: layout, shapes: map[int]*shape{}}
}

// Adopt takes over a cluster's pods, as they will be once its rollout has ended. With renew, they get the manifest's annotations.
func (d *Deployment) Adopt(replicas []*pool.Replica, renew bool) {
	for _, r := range replicas {
		p := &pod{Pod: r.Pod, home: r.Pool, choices: []int{r.Pool}}
		if p.Hash, p.Crashes, p.Failing = d.Sets[0].Hash, 0, false; p.Standby == "" {
			p.Owner = d.Sets[0].UID
		}
		if renew {
			p.PinnedUntil = d.shape(p.home).blank.PinnedUntil
		}
		if d.Site == nil && p.Node != "" {
			p.Node, _ = d.schedule(p, func(int) bool { return true })
		}
		d.pods = append(d.pods, p)
	}
}

// View is the workload as a pass would read it now.
func (d *Deployment) View() *pool.Workload {
	w := d.Workload
	w.Sets, w.Pods, d.consented = slices.Clone(w.Sets), make([]pool.Pod, len(d.pods)), 0
	w.Sets[0].Size = w.Spec
	for i, p := range d.pods {
		w.Pods[i] = p.Pod
	}
	return &w
}

// Reading counts a pool's pods. A scout is in none.
func (d *Deployment) Reading(home int) (r balancer.Reading) {
	for _, p := range d.pods {
		if p.home == home && !p.IsScout() {
			if r.Requested++; p.Ready {
				r.Available++
			}
		}
	}
	r.Existing, r.Free = r.Requested, r.Requested-r.Available
	return r
}

// Add gives the ReplicaSet n more pods in a pool, which have yet to start.
func (d *Deployment) Add(home int, n int64) {
	for range n {
		d.create(pool.Route{Overlay: d.overlay(home)})
	}
}

// Empty has a pool's pods go with their nodes. Their successors are steered to the same pool.
func (d *Deployment) Empty(home int) {
	before := d.Owned()
	d.pods = slices.DeleteFunc(d.pods, func(p *pod) bool { return p.home == home })
	d.Add(home, before-d.Owned())
}

func (d *Deployment) overlay(home int) *overlay.Pool {
	if home == d.layout.Rest() {
		return nil
	}
	return d.layout.Overlays[home]
}

func (d *Deployment) homeOf(label string) int {
	if i := slices.IndexFunc(d.layout.Overlays, func(o *overlay.Pool) bool { return o != nil && o.Label == label }); i >= 0 {
		return i
	}
	return d.layout.Rest()
}

func (d *Deployment) create(r pool.Route) *pod {
	p := &pod{}
	for _, o := range Choices(r) {
		p.choices = append(p.choices, d.homeOf(o.Label))
	}
	if r.Span.Beyond || len(p.choices) == 0 {
		p.choices = append(p.choices, d.layout.Rest())
	}
	d.serial++
	p.home, p.Pod = p.choices[0], d.shape(p.choices[0]).blank
	p.Name, p.Owner, p.Hash, p.Created, p.Pending = fmt.Sprintf("%s-%d", d.Name, d.serial), d.Sets[0].UID, d.Sets[0].Hash, d.second(), true
	p.UID, p.Version, p.Ticket = types.UID(p.Name), "1", p.Name
	Steer(&p.Pod, r)
	d.pods = append(d.pods, p)
	return p
}

// second is the time for a pod's fields. A pass rounds those up, so it is the second that has just ended.
func (d *Deployment) second() int64 { return d.Now.Unix() - 1 }

func (d *Deployment) owned() []*pod {
	return slices.DeleteFunc(slices.Clone(d.pods), func(p *pod) bool { return p.Standby != "" })
}

// Owned is how many pods the ReplicaSet has.
func (d *Deployment) Owned() int64 { return int64(len(d.owned())) }

func (d *Deployment) remove(gone ...*pod) {
	d.pods = slices.DeleteFunc(d.pods, func(p *pod) bool { return slices.Contains(gone, p) })
}

// Resize is the ReplicaSet's controller, and the webhook that steers its pods by a Balancer's status. It reports whether it has acted.
func (d *Deployment) Resize(b *v1alpha1.Balancer) (acted bool) {
	own := d.owned()
	slices.SortFunc(own, func(a, b *pod) int { return pool.RemovalOrder(&a.Pod, &b.Pod) })
	d.remove(own[:max(int64(len(own))-d.Spec, 0)]...)
	ledger, birth := &pool.Ledger{}, pool.Birth{Balancer: b, Deployment: d.Object, Pods: d.View().Pods, Hash: d.Sets[0].Hash, Now: d.Now}
	for range d.Spec - int64(len(own)) {
		route, _ := ledger.Pick(birth, true)
		birth.Pods = append(birth.Pods, d.create(route).Pod)
	}
	return int64(len(own)) != d.Spec
}

// Do takes an action.
func (d *Deployment) Do(_ context.Context, _ *pool.Workload, a pool.Action) error {
	if a.Kind == pool.Create {
		p := d.create(a.Route)
		p.Owner, p.Standby, p.Role, p.limits = d.UID, "true", a.Role, a.Limits
		return nil
	}
	i := slices.IndexFunc(d.pods, func(p *pod) bool { return p.UID == a.Pod.UID })
	if i < 0 {
		return nil
	}
	switch p := d.pods[i]; a.Kind {
	case pool.Consult:
		err := d.consent(p)
		if err == nil && p.Ready {
			d.consented++
		}
		return err
	case pool.Evict:
		if err := d.consent(p); err != nil {
			return err
		}
		d.remove(p)
	case pool.Delete, pool.Bury:
		d.remove(p)
	default:
		if Patch(&p.Pod, a); a.Kind == pool.Join || a.Joins {
			p.home = d.homeOf(p.Label)
		}
	}
	return nil
}

// consent is the answer to an eviction. A budget counts a ready standby as healthy, and does not expect it.
func (d *Deployment) consent(p *pod) error {
	if len(d.Budgets) == 0 || !p.Ready {
		return nil
	}
	b := d.Budgets[0]
	room := b.Slack(d.Spec+int64(len(d.Others[b.Selector]))) - d.Spec
	for _, other := range d.pods {
		if other.Ready {
			room++
		}
	}
	switch {
	case len(d.Budgets) > 1:
		d.Refusal = apierrors.NewTooManyRequests(fmt.Sprintf("both PodDisruptionBudgets %s and %s cover it, so it cannot be evicted", b.Name, d.Budgets[1].Name), 0)
	case room <= 0:
		d.Refusal = apierrors.NewTooManyRequests("PodDisruptionBudget "+b.Name+" refuses its eviction", 0)
	case room <= d.consented:
		return pool.ErrBudgetSpent
	default:
		d.Refusal = nil
		return nil
	}
	if !p.refused {
		p.refused, d.FirstRefused = true, d.Now
	}
	return d.Refusal
}

// Refresh has nothing newer.
func (*Deployment) Refresh(_ context.Context, w *pool.Workload) (*pool.Workload, error) {
	return w, nil
}

// Neighbours are those that were there at the start.
func (d *Deployment) Neighbours(_ context.Context, _ *pool.Workload, selector string) ([]string, error) {
	return d.Others[selector], nil
}

// Words is empty: no node autoscaler promises or refuses a node.
func (*Deployment) Words(context.Context, *pool.Workload) ([]target.Word, error) { return nil, nil }

// Supply is empty too.
func (*Deployment) Supply(context.Context) nodes.Supply { return nodes.Supply{} }

// Rehearse admits every overlay.
func (*Deployment) Rehearse(context.Context, *pool.Workload, overlay.Pool) pool.Rehearsal {
	return pool.Rehearsal{}
}

// Explain has the only cause for which a pod does not start here.
func (*Deployment) Explain(context.Context, *pool.Workload, string) v1alpha1.Cause {
	return v1alpha1.Cause{Reason: "Unschedulable"}
}

// Choices are the pools in which a route lets a pod start, the preferred first.
func Choices(r pool.Route) []overlay.Pool {
	if r.Span.Empty() && r.Overlay != nil {
		return []overlay.Pool{*r.Overlay}
	}
	return r.Span.Pools
}

// Steer gives a new pod the marks of its route.
func Steer(p *pool.Pod, r pool.Route) {
	if p.Cost, p.Avoids = cmp.Or(p.Users, r.Cost), strings.Join(r.Avoids, " "); !r.Span.Empty() {
		p.Span = r.Span.String()
	}
	if pools := Choices(r); len(pools) > 0 {
		p.Label, p.Digest = pools[0].Label, pools[0].Digest
	}
}

// Patch changes a pod as an action does that neither creates nor removes it.
func Patch(p *pool.Pod, a pool.Action) {
	if a.Kind == pool.Join || a.Joins {
		if p.Label, p.Digest, p.Span = "", "", ""; a.Overlay != nil {
			p.Label, p.Digest = a.Overlay.Label, a.Overlay.Digest
		}
	}
	switch {
	case a.Kind == pool.SetCost, a.Ranks:
		p.Cost = cmp.Or(a.Cost, p.Users)
	case a.Kind == pool.Shield:
		p.TakeShield(a)
	case a.Kind == pool.HandIn:
		if p.Owner, p.Standby, p.Role = a.Set.UID, "", ""; a.Pod.Version != "" {
			p.Cost = a.Pod.Cost
		}
	}
}
