package pools_test

import (
	"context"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/go-logr/logr"
	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/convert"
	"github.com/evenkeel/evenkeel/internal/pass"
	"github.com/evenkeel/evenkeel/internal/pass/observe"
	"github.com/evenkeel/evenkeel/internal/pool"
)

const (
	plenty = 1000
	// mostLag is how many ticks a watch may be behind.
	mostLag = 4
)

var (
	epoch  = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	silent = logr.NewContext(context.Background(), logr.Discard())
	names  = []string{"a", "b", "c"}
)

// sabotage takes a safeguard away.
type sabotage struct {
	staleReads, noCosts, noConsent, noTimers, released bool
	workload                                           func(*pool.Workload)
	status                                             func(*v1alpha1.BalancerStatus)
}

type world struct {
	cluster
	random *rand.Rand
	stored *v1alpha1.Balancer
	// once is set if the Deployment must not run twice, and webhook while that answers.
	once, webhook bool
	// autoscaled is set if an HPA scales the Deployment, and byMemory if that goes by memory.
	autoscaled, byMemory bool
	// lingers is set if a node that is lost leaves its pods behind, where the Balancer can tell.
	lingers bool
	// scalesDown is set if a node that leaves by choice has the cluster autoscaler's taint, and not only a cordon.
	scalesDown bool
	autoscaler autoscaler
	// promised names a pool whose pods it never refuses.
	promised string
	// unreadable is set while ReplicaSets cannot be read.
	unreadable bool
	// unlisted is set while pods cannot be listed.
	unlisted bool
	// faults is the share of writes that fail. laggy is set while watches fall behind.
	faults float64
	laggy  bool
	// troubled is set once a pool has lacked nodes, or had one reclaimed.
	troubled bool
	// disturbed is set while the evictions that wait may get no replacement: there has been no room since they began, or something else has happened.
	disturbed bool
	// leastAsked is the lowest demand since the Deployment last had the total as its size.
	leastAsked int64
	asks       []*ask
	sabotage   sabotage
	// turn is the one that a BalancerPolicy gives it, and lastTurn the one that the last pass saw.
	turn, lastTurn *v1alpha1.Turn

	// history has the last few views. lags says how far behind the leader's watches are, and those of each webhook.
	history []view
	lags    [3]int
	ledgers [2]*pool.Ledger
	runner  pass.Runner
	notes   observe.Notes
	// last is what the last pass saw, and wake is when it asked for the next.
	last    view
	noticed map[string]bool
	wake    time.Time

	writes     int
	violation  error
	transcript *strings.Builder
	// prefix begins its lines in a transcript that it shares.
	prefix string
}

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

func randomWorld(seed uint64) *world {
	r := rand.New(rand.NewPCG(seed, 0))
	w := &world{random: r, once: r.IntN(10) == 0, webhook: true, lingers: seed%4 == 3, runner: pass.NewRunner(time.Minute, 1)}
	w.scalesDown, w.autoscaler = seed%3 == 1, autoscaler(seed/7%uint64(autoscalers))
	w.cluster = cluster{
		now: epoch, size: r.Int64N(13), minReady: pick[int64](r, 0, 0, 2), quota: plenty, admit: w.steer,
		kinds: map[string]*nodeKind{general: {pick(r, general, general, "a/0"), plenty}}, leaving: map[string]bool{}, deaths: map[string]death{}, rejecting: map[string]bool{}, tolerant: r.IntN(6) == 0,
	}
	budgets := pick(r, [2]int64{1, 0}, [2]int64{3, 0}, [2]int64{3, 2}, [2]int64{0, 1})
	w.surge, w.unavailable = budgets[0], budgets[1]
	if w.kinds[general].node != general {
		// Its pods land on one pool's nodes, and join that.
		w.kinds[general].node = "a/own"
	}
	b := &v1alpha1.Balancer{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web"}}
	b.Spec = v1alpha1.BalancerSpec{WorkloadRef: &v1alpha1.WorkloadReference{Name: "web"}, Policy: &v1alpha1.Policy{}}
	for _, name := range names[:2+r.IntN(2)] {
		w.kinds[name] = &nodeKind{name + "/0", plenty}
		b.Spec.Targets = append(b.Spec.Targets, v1alpha1.Target{Name: name, Overlay: &v1alpha1.Overlay{NodeSelector: map[string]string{"kind": name}}})
	}
	if r.IntN(4) == 0 {
		b.Spec.Replicas = new(int32(w.size))
	} else {
		w.autoscaled, w.byMemory = r.IntN(3) == 0, r.IntN(2) == 0
	}
	if r.IntN(3) > 0 {
		b.Spec.Policy.Fallback = &v1alpha1.Fallback{StartupTimeoutSeconds: 10, UnschedulableTimeoutSeconds: pick(r, nil, new(int32(2))), ReturnAfterSeconds: pick[int32](r, 0, 4)}
	}
	if r.IntN(2) == 0 {
		b.Spec.Evacuation = &v1alpha1.Evacuation{ReplaceIn: pick(r, v1alpha1.ReplaceInSameTarget, v1alpha1.ReplaceInOtherTargets), HoldSeconds: pick(r, nil, nil, new(int32(20)), new(int32(0)))}
	}
	if easing := pick(r, nil, []int{2, 0}, []int{0, 2}, []int{1, 1}); easing != nil {
		b.Spec.Policy.Easing = &v1alpha1.Easing{MaxSurge: new(intstr.FromInt(easing[0])), MaxUnavailable: new(intstr.FromInt(easing[1]))}
	}
	w.stored = b
	w.replan()
	w.restart()

	// The Deployment runs before its Balancer is seen.
	w.ship(false)
	w.history = []view{w.view()}
	for range 12 {
		w.now = w.now.Add(tick)
		w.syncDeployment()
		w.syncReplicaSets()
		w.runPods()
	}
	w.history = []view{w.view()}
	return w
}

func (w *world) edit(change func(*v1alpha1.Balancer)) {
	w.stored = w.stored.DeepCopy()
	change(w.stored)
	w.version++
	w.stored.ResourceVersion = fmt.Sprint(w.version)
}

func (w *world) editSpec(change func(*v1alpha1.BalancerSpec)) {
	w.edit(func(b *v1alpha1.Balancer) {
		change(&b.Spec)
		b.Generation++
	})
}

// replan gives the Balancer a random policy, and perhaps bounds.
func (w *world) replan() {
	r := w.random
	w.editSpec(func(spec *v1alpha1.BalancerSpec) {
		order, weights := slices.Clone(names[:len(spec.Targets)]), map[string]int64{}
		r.Shuffle(len(order), func(i, j int) { order[i], order[j] = order[j], order[i] })
		for i, name := range order {
			weights[name], spec.Targets[i].MaxReplicas = 1+r.Int64N(3), nil
		}
		p := spec.Policy
		p.PolicyName, p.Priorities, p.Proportions = pick(r, v1alpha1.PolicyPriority, v1alpha1.PolicyProportional), &v1alpha1.Priorities{TargetOrder: order}, &v1alpha1.Proportions{TargetProportions: weights}
		if p.Fallback != nil && r.IntN(3) == 0 {
			// Prices that lie far apart come to the same order.
			p.PolicyName = v1alpha1.PolicyCheapest
		}
		for i := range spec.Targets {
			spec.Targets[i].Price = fmt.Sprint(1 << (3 * slices.Index(order, spec.Targets[i].Name)))
			if r.IntN(4) == 0 || spec.Replicas != nil && r.IntN(2) == 0 {
				spec.Targets[i].MaxReplicas = new(r.Int64N(6))
			}
		}
		w.note("policy %s %v %v", p.PolicyName, order, weights)
	})
}

func (w *world) restart() {
	w.notes, w.last, w.ledgers = observe.Notes{}, view{}, [2]*pool.Ledger{{}, {}}
}

// upset does one of the things that happen to a cluster.
func (w *world) upset() {
	r := w.random
	name := pick(r, names[:len(w.stored.Spec.Targets)]...)
	kind := w.kinds[name]
	w.disturbed = w.disturbed || len(w.stored.Status.Evictions)+len(w.asks) > 0
	switch r.IntN(23) {
	case 0, 1:
		w.replan()
	case 2, 3:
		n := r.Int64N(20)
		if w.note("demand %d", n); w.stored.Spec.Replicas != nil {
			w.editSpec(func(spec *v1alpha1.BalancerSpec) { spec.Replicas = new(int32(n)) })
		} else {
			w.size, w.manager = n, "kubectl"
			w.generation++
		}
	case 4, 5:
		w.ship(r.IntN(3) == 0)
		w.note("ship %s, broken %t", w.template.Hash, w.template.broken)
	case 6:
		if w.note("lose %s", name); w.lingers && w.stored.Spec.Evacuation != nil && kind.node != "" {
			w.kill(kind.node, pick(r, death{}, death{deleted: true}, death{}, death{deleted: true, returns: true}))
		} else {
			w.lose(kind.node)
		}
		kind.node, w.troubled = "", true
	case 7:
		kind.node, kind.room = fmt.Sprint(name, "/", w.version), pick(r, 2, plenty, plenty)
		w.troubled = w.troubled || kind.room < plenty
		w.note("node %s for %d", kind.node, kind.room)
	case 8:
		if kind.node != "" {
			w.note("notice for %s", kind.node)
			w.leaving[kind.node], w.troubled = true, true
			kind.node = pick(r, "", fmt.Sprint(name, "/", w.version, "n"))
		}
	case 9:
		w.webhook = !w.webhook
		w.note("webhook %t", w.webhook)
	case 10:
		w.editSpec(func(spec *v1alpha1.BalancerSpec) { spec.Paused = !spec.Paused })
		w.note("paused %t", w.stored.Spec.Paused)
	case 11:
		w.faults, w.laggy = pick(r, 0, 0.3), r.IntN(2) == 0
		w.note("faults %v, laggy %t", w.faults, w.laggy)
	case 12:
		w.quota = pick(r, plenty, int(w.size)+r.IntN(3))
		w.note("quota %d", w.quota)
	case 13, 14:
		if node := kind.node; node != "" {
			w.note("drain %s", node)
			w.leaving[node], kind.node = false, fmt.Sprint(name, "/", w.now.Unix(), w.version, "d")
			w.askToEvict(func(p *pod) bool { return p.Node == node })
		}
	case 15:
		w.note("deschedule")
		w.askToEvict(func(*pod) bool { return r.IntN(3) == 0 })
	case 16:
		w.note("guard some pods")
		for _, p := range w.pods {
			p.guarded = r.IntN(3) == 0
		}
	case 17:
		w.note("the user ranks some pods")
		for _, p := range w.pods {
			if r.IntN(3) == 0 {
				p.Users = pick[int32](r, 250, 15_000, -5, math.MinInt32)
				p.Cost = p.Users
				w.touch(p)
			}
		}
	case 18:
		w.note("a node of %s rejects pods", name)
		w.rejecting[name+"/bad"], w.troubled = true, true
	case 19:
		w.denied = !w.denied
		w.note("pods are denied %t", w.denied)
	case 21:
		w.delay, w.troubled = 25*time.Second-w.delay, true
		w.note("pods take %s longer", w.delay)
	case 20:
		w.unreadable = !w.unreadable
		w.note("unreadable %t", w.unreadable)
	default:
		if len(w.pods) > 0 {
			p := pick(r, w.pods...)
			w.note("%s is deleted", p.Name)
			w.remove(p)
		}
	}
}

// heal ends every trouble but, perhaps, the loss of the webhook.
func (w *world) heal() {
	w.note("heal")
	w.faults, w.laggy, w.quota, w.denied, w.unreadable, w.delay = 0, false, plenty, false, false, 0
	clear(w.rejecting)
	for _, p := range w.pods {
		p.guarded = false
	}
	// Without the webhook, a move needs a surge.
	surge, _ := w.budgets()
	w.webhook = w.webhook || surge == 0 || w.unmoved()
	w.disturbed = w.disturbed || len(w.leaving) > 0 || w.template.broken
	for _, node := range slices.Sorted(maps.Keys(w.leaving)) {
		w.lose(node)
	}
	for _, t := range w.stored.Spec.Targets {
		w.kinds[t.Name].node, w.kinds[t.Name].room = t.Name+"/healed", plenty
	}
	if w.template.broken {
		w.ship(false)
	}
	w.editSpec(func(spec *v1alpha1.BalancerSpec) {
		// A Balancer that sets the size gets room for all of it.
		if spec.Paused = false; spec.Replicas != nil {
			spec.Targets[0].MaxReplicas = nil
		}
	})
}

// step lets one tick pass. Each controller may miss its turn.
func (w *world) step() {
	w.now = w.now.Add(tick)
	if w.leastAsked = min(w.leastAsked, w.asked()); int64(w.stored.Status.DesiredReplicas) == w.size {
		w.leastAsked = w.asked()
	}
	w.followEpisode()
	acts := []func(){w.syncDeployment, w.syncReplicaSets, w.runPods, w.reconcile, w.tryEvictions}
	for _, i := range w.random.Perm(len(acts)) {
		if !w.laggy || w.random.IntN(3) > 0 {
			acts[i]()
		}
	}
	w.history = append(w.history[max(len(w.history)-mostLag, 0):], w.view())
	for i := range w.lags {
		if w.lags[i] = min(w.lags[i]+1, mostLag); !w.laggy || w.random.IntN(3) == 0 {
			w.lags[i] = 0
		}
	}
}

// reconcile makes a pass only if a watch has shown a change, or the last pass asked for one.
func (w *world) reconcile() {
	if w.stored.Spec.Targets == nil {
		// Its policy has yet to make the Balancer.
		return
	}
	seen := w.history[max(len(w.history)-1-w.lags[0], 0)]
	seen.balancer = w.stored
	if w.unreadable {
		seen.workload = pool.Workload{}
	}
	if reflect.DeepEqual(seen, w.last) && reflect.DeepEqual(w.turn, w.lastTurn) && maps.Equal(w.noticed, w.leaving) && (w.wake.IsZero() || w.now.Before(w.wake)) {
		// Every wait has a timer, so a pass that nothing has asked for finds nothing to do.
		if writes := w.writes; w.random.IntN(8) == 0 && w.faults == 0 && reflect.DeepEqual(seen, w.view()) {
			before, wake := w.stored.Status, w.wake
			if w.pass(seen); w.writes != writes {
				w.violate("timer", "a forced pass found something overdue, with the next due at %s\n%s", wake.Sub(epoch), cmp.Diff(before, w.stored.Status))
			}
		}
		return
	}
	w.pass(seen)
}

func (w *world) pass(seen view) {
	w.last, w.noticed, w.lastTurn = seen, maps.Clone(w.leaving), w.turn
	v, workload, b := &visit{world: w}, seen.workload, w.stored.DeepCopy()
	if !w.unreadable && workload.Generation < convert.Previous(b, "deployment/web").Memory.Generation {
		live := w.view().workload
		workload.Object, workload.Facts = live.Object, live.Facts
	}
	if workload.Deployment = (scale{visit: v}); w.sabotage.workload != nil {
		w.sabotage.workload(&workload)
	}
	if w.sabotage.status != nil {
		w.sabotage.status(&b.Status)
	}
	in := observe.Input{Now: w.now, Balancer: b, Workload: &workload, Notes: w.notes, Policy: b.Status.BalancerPolicy, Turn: w.turn}
	if in.Webhooks = true; w.unreadable {
		in.Workload, in.WorkloadErr = nil, errNoAnswer
	}
	if b.Spec.Evacuation != nil {
		in.Nodes = v
	}
	result, err := w.runner.Run(silent, v, in)
	if w.notes, w.wake = result.Notes, result.Wake; err != nil {
		w.wake = w.now
	} else if w.sabotage.noTimers {
		w.wake = time.Time{}
	}
	if v.dead {
		w.note("killed")
		w.restart()
	}
}

func (w *world) note(format string, args ...any) {
	if w.transcript == nil {
		return
	}
	counts := map[string]int{}
	for _, p := range w.pods {
		key := p.Hash + ":" + p.Label
		if p.Standby != "" {
			key += "+"
		}
		if !w.available(p) {
			key += "?"
		}
		counts[key]++
	}
	fmt.Fprintf(w.transcript, "%s%6.1fs  %-36s size %d %v\n", w.prefix, w.now.Sub(epoch).Seconds(), fmt.Sprintf(format, args...), w.size, counts)
}
