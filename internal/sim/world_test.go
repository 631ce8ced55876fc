package sim_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/balancer"
	"github.com/evenkeel/evenkeel/internal/convert"
	"github.com/evenkeel/evenkeel/internal/pass"
	"github.com/evenkeel/evenkeel/internal/pass/observe"
	"github.com/evenkeel/evenkeel/internal/target"
)

const (
	tick = 500 * time.Millisecond
	// mostLag is the most ticks by which a target's controller, its status and the cache may each fall behind.
	mostLag     = 4
	mostTargets = 6
	unlimited   = balancer.Unlimited

	ready, stalled = v1alpha1.ConditionReady, v1alpha1.ConditionStalled
)

var (
	epoch  = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	silent = logr.NewContext(context.Background(), logr.Discard())
)

// wishes is what the Balancer's owner asks for, beside each target's bounds and weight.
type wishes struct {
	Demand   int64
	Paused   bool
	Policy   balancer.Policy
	Sizing   balancer.Sizing
	Easing   balancer.Easing
	Fallback *balancer.Fallback
	// Evacuates asks for evacuation, and Elsewhere for replacements in other targets.
	Evacuates, Elsewhere bool
	// Groups are those that the targets may be in.
	Groups [3]balancer.Group
	// Window is empty for none.
	Window v1alpha1.Window
	// Priced has the policy written as cheapest, if there is a fallback. Prices that lie far apart come to a priority, and equal ones to some share.
	Priced bool
}

// inputs is what a watch would tell the controller of, the targets' own objects aside.
type inputs struct {
	wishes
	fallback balancer.Fallback
	claims   int64
	targets  [mostTargets]struct {
		min, max, weight                int64
		missing, unreadable, autoscaled bool
		timeout                         *time.Duration
		standing
	}
}

// surroundings is what the watches on nodes and events would tell of.
type surroundings [mostTargets]struct {
	notices    [poolSize]notice
	autoscaler word
}

// sabotage removes a safeguard, to show that the checks would notice.
type sabotage struct {
	// while, if set, limits it to some passes.
	while   func(*world) bool
	easing  func(*balancer.Easing)
	reading func(*balancer.Reading)
	// members changes what a look lists, and servers the game servers that a reading comes from.
	members, servers func([]target.Member)
	status           func(*v1alpha1.BalancerStatus)
	nodes            bool
}

// world runs the controller's own pass, decision and adapters against modelled
// targets. As in a cluster, a pass runs only after a change, or when the last one asked for it.
type world struct {
	spec    wishes
	targets []*model
	now     time.Time
	// claims is how many have ever been made, and unserved how many of them have no server yet.
	claims, unserved int64
	// traffic is nil while the demand changes only with an upset.
	traffic *traffic

	random *rand.Rand
	// whims picks the moments of the forced passes, which so leave the rest of a seed's world as it is.
	whims *rand.Rand
	// lag is the chance that something does not catch up in a tick, and trouble that a request goes wrong.
	lag, trouble float64
	// refusals is how many of the next writes to targets are refused.
	refusals                  int
	sabotage                  sabotage
	sabotaged                 bool
	nodesDenied, drainsDenied bool
	// budgeted is set if a PodDisruptionBudget with maxUnavailable covers every pod.
	budgeted bool
	// elaborate lets upsets bring groups, bases, percents, drains and windows.
	elaborate bool

	runner pass.Runner
	notes  observe.Notes
	stored v1alpha1.Balancer
	seen   inputs
	around surroundings
	news   bool
	wake   time.Time

	writes, statusWrites, moves int
	fewest, most                int64
	shortSince                  [mostTargets]time.Time
	rollingSince                [mostTargets]time.Time
	asks                        []ask
	// wholeAt is, for each target, how much had been played when it was last seen whole.
	wholeAt    [mostTargets]int64
	proofs     [mostTargets]proof
	violation  error
	transcript *strings.Builder
}

// newWorld has default budgets and no lag, and prefers the targets in the order given.
func newWorld(demand int64, models ...*model) *world {
	w := &world{
		targets: models, now: epoch, random: rand.New(rand.NewPCG(0, 0)), whims: rand.New(rand.NewPCG(0, 2)), runner: pass.NewRunner(15*time.Second, 1),
		spec: wishes{Demand: demand, Easing: balancer.Easing{MaxSurge: percent(25), ProgressDeadline: time.Minute}},
	}
	w.prefer(models...)
	w.mark()
	return w
}

func percent(n int64) balancer.Amount { return balancer.Amount{Value: n, Percent: true} }
func count(n int64) balancer.Amount   { return balancer.Amount{Value: n} }

func (w *world) prefer(order ...*model) {
	for i, m := range order {
		m.weight = int64(len(order) - i)
	}
}

func (w *world) sum(of func(*model) int64) (n int64) {
	for _, m := range w.targets {
		n += of(m)
	}
	return n
}

func (w *world) available() int64 { return w.sum(func(m *model) int64 { return m.count(isAvailable) }) }
func (w *world) requested() int64 { return w.sum((*model).requested) }

func (w *world) sizes() (sizes []int64) {
	for _, m := range w.targets {
		sizes = append(sizes, m.requested())
	}
	return sizes
}

func (w *world) is(condition string) bool {
	return meta.IsStatusConditionTrue(w.stored.Status.Conditions, condition)
}

func (w *world) condition(name string) *metav1.Condition {
	return meta.FindStatusCondition(w.stored.Status.Conditions, name)
}

func (w *world) statusOf(m *model) v1alpha1.TargetStatus { return convert.Previous(&w.stored, m.name) }

// mark starts the record of the fewest available and the most requested afresh.
func (w *world) mark() { w.fewest, w.most, w.writes = w.available(), w.requested(), 0 }

func (w *world) run(d time.Duration) { w.until(d, func() bool { return false }) }

// until runs the world until done holds, and reports whether it did within the limit.
func (w *world) until(limit time.Duration, done func() bool) bool {
	for end := w.now.Add(limit); w.now.Before(end) && w.violation == nil; {
		w.step()
		if done() {
			return true
		}
	}
	return false
}

func (w *world) step() {
	w.hear()
	if due := w.news || !w.wake.IsZero() && !w.now.Before(w.wake); due && w.random.Float64() >= w.trouble {
		w.reconcile()
	} else if !due && w.whims.IntN(oneIn) == 0 {
		w.forcePass()
	}
	w.play()
	for _, m := range w.targets {
		m.byItself(func() { w.operate(m) })
		for w.unserved > 0 && m.serve(w.claims-w.unserved+1) {
			w.unserved--
		}
	}
	w.now = w.now.Add(tick)
	w.fewest = min(w.fewest, w.available())
}

// hear lets statuses and caches catch up, and notes whether that is news to the controller.
func (w *world) hear() {
	in := inputs{wishes: w.spec, claims: w.claims}
	if w.spec.Fallback != nil {
		in.fallback = *w.spec.Fallback
	}
	var around surroundings
	for i, m := range w.targets {
		t := &in.targets[i]
		t.timeout, t.standing, around[i].autoscaler = m.timeout, m.standing, m.autoscaler
		if w.spec.Evacuates {
			around[i].notices = m.notices
		}
		if m.podCache != nil && w.catchesUp(&m.lags[3]) && !slices.EqualFunc(m.podCache, m.pods, alike) {
			m.podCache, w.news = append([]pod{}, m.pods...), true
		}
		t.min, t.max, t.weight, t.missing, t.unreadable, t.autoscaled = m.min, m.max, m.weight, m.missing, m.unreadable, m.autoscaled
		if w.catchesUp(&m.lags[1]) && !m.mute {
			m.publish()
		}
		if w.catchesUp(&m.lags[2]) {
			was := m.cached
			m.cached = m.live()
			w.news = w.news || !m.unreadable && (was.object != m.cached.object || m.watched && was.podsVersion != m.cached.podsVersion)
		}
	}
	w.news, w.around = w.news || around != w.around, around
	// Claims and PoolDrains are no part of the spec.
	before := w.seen
	w.seen.claims = in.claims
	for i := range w.targets {
		w.seen.targets[i].drained = in.targets[i].drained
	}
	w.news = w.news || w.seen != before
	if in != w.seen {
		w.seen, w.news, w.stored.Spec = in, true, w.manifest()
		w.stored.Generation++
	}
}

// operate is one tick of all that acts on a target, but for the Balancer.
func (w *world) operate(m *model) {
	if (m.autoscaled || m.rewritten && w.now.Unix()%3 == 0) && m.spec != m.pin && !m.missing {
		m.scale(m.pin, "another")
	}
	switch {
	case m.asleep:
	case w.catchesUp(&m.lags[0]):
		m.sync()
	case m.kind == deployment && !m.rolling && m.spec != m.synced && w.random.IntN(2) == 0:
		if m.delegate(); w.random.IntN(2) == 0 {
			m.doom()
		}
	}
	m.run(w.now)
}

func (w *world) catchesUp(behind *int) bool {
	if *behind++; *behind <= mostLag && w.random.Float64() < w.lag {
		return false
	}
	*behind = 0
	return true
}

func (w *world) reconcile() {
	v, b := &visit{world: w}, w.stored
	if w.sabotage.while == nil || w.sabotage.while(w) {
		v.sabotage = w.sabotage
	}
	if v.sabotage.status != nil {
		b.Status = *b.Status.DeepCopy()
		v.sabotage.status(&b.Status)
	}
	w.news = false
	result, err := w.runner.Run(silent, v, v.input(&b))
	if result.Moved != nil {
		w.moves++
	}
	if w.wake, w.notes = result.Wake, result.Notes; err != nil || v.dead {
		w.news = true
	}
	if v.dead {
		w.restart()
	}
	for i, m := range w.targets {
		if v.surveyed[i] == nil {
			m.podCache = nil
		}
	}
	v.checkPass()
	v.checkEvents(result.Events)
}

// restart loses all that the process keeps.
func (w *world) restart() { w.notes, w.news = observe.Notes{}, true }

// note adds a line to the transcript, if one is being kept.
func (w *world) note(text string) {
	if w.transcript == nil {
		return
	}
	var state []string
	for _, m := range w.targets {
		state = append(state, fmt.Sprintf("%s %d/%d", m.name, m.count(isAvailable), m.requested()))
	}
	fmt.Fprintf(w.transcript, "%5.1fs  %-32s %s\n", w.now.Sub(epoch).Seconds(), text, strings.Join(state, "  "))
}

func (w *world) noteChanges(b *v1alpha1.Balancer) {
	if w.transcript == nil {
		return
	}
	for _, m := range w.targets {
		switch was, is := w.statusOf(m).Blocked, convert.Previous(b, m.name).Blocked; {
		case was == nil && is != nil:
			w.note("  " + m.name + " is blocked")
		case was != nil && is == nil:
			w.note("  " + m.name + " is unblocked")
		}
	}
	if meta.IsStatusConditionTrue(b.Status.Conditions, stalled) && !w.is(stalled) {
		w.note("  stalled")
	}
	if meta.IsStatusConditionTrue(b.Status.Conditions, ready) && !w.is(ready) {
		w.note("  settled")
	}
}
