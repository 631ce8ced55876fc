package balancer_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/evenkeel/evenkeel/balancer"
	"github.com/evenkeel/evenkeel/controllers/targets"
)

const (
	tick = 500 * time.Millisecond
	// mostLag is the most ticks by which a target's controller, its status and the cache may each fall behind.
	mostLag = 4
)

var epoch = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

// world runs the real decision and the real adapters against modelled targets.
type world struct {
	spec    balancer.Snapshot // without its targets
	targets []*model
	now     time.Time
	// claims is how many have ever been made, and unserved how many of them have no server yet.
	claims, unserved int64

	random *rand.Rand
	// lag is the chance that something does not catch up in a tick, and trouble that a write goes wrong.
	lag, trouble float64
	// sabotage spoils a snapshot on its way to the decision, to show that the checks would notice.
	sabotage func(*balancer.Snapshot)

	last       balancer.Decision
	writes     int
	fewest     int64
	most       int64
	violation  error
	transcript *strings.Builder
}

// newWorld has default budgets and no lag, and prefers the targets in the order given.
func newWorld(demand int64, models ...*model) *world {
	w := &world{
		targets: models, now: epoch, random: rand.New(rand.NewPCG(0, 0)),
		spec: balancer.Snapshot{
			Key: "default/web", Demand: demand, Sizing: balancer.Sizing{Max: balancer.Unlimited},
			Easing: balancer.Easing{MaxSurge: percent(25), ProgressDeadline: time.Minute},
		},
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
	for _, m := range w.targets {
		if w.catchesUp(&m.lags[1]) {
			m.publish()
		}
		if w.catchesUp(&m.lags[2]) {
			m.cached = m.live()
		}
	}
	if w.random.Float64() >= w.trouble {
		w.reconcile()
	}
	for _, m := range w.targets {
		m.byItself(func() {
			if w.catchesUp(&m.lags[0]) {
				m.sync()
			}
			m.run()
		})
		for w.unserved > 0 && m.allocate() {
			w.unserved--
		}
	}
	w.now = w.now.Add(tick)
	w.fewest = min(w.fewest, w.available())
}

func (w *world) catchesUp(behind *int) bool {
	if *behind++; *behind <= mostLag && w.random.Float64() < w.lag {
		return false
	}
	*behind = 0
	return true
}

// reconcile does what the controller does: it reads, decides, stores the memory, and writes until a write fails.
func (w *world) reconcile() {
	s, views, read := w.observe()
	given := s
	if w.sabotage != nil {
		given.Targets = append([]balancer.Target(nil), s.Targets...)
		w.sabotage(&given)
	}
	d := balancer.Decide(given, w.now)
	w.noteChanges(d)
	c := newCheck(w, s, d, views)
	c.decision()

	w.last, w.spec.Memory = d, &d.Memory
	steps := d.Steps
	for i, m := range w.targets {
		m.memory = d.Targets[i].Memory
		if n := d.Targets[i].Requested; s.Targets[i].Access == balancer.Managed && n == s.Targets[i].Requested && read[i].SpecFor(d.Targets[i], m.min) != read[i].Object.Spec {
			steps = append(steps, balancer.Step{Target: i, From: n, To: n, Reason: "Hold"})
		}
	}
	for _, step := range steps {
		w.targets[step.Target].marker = views[step.Target].object.Generation + 1
	}
	for _, step := range steps {
		m, v := w.targets[step.Target], views[step.Target]
		// The write is refused, or the controller dies just before it.
		if v.object.Generation != m.generation || !m.fleet() && v.version != m.status.version || w.random.Float64() < w.trouble {
			return
		}
		before := w.sum((*model).lasting)
		m.spec, m.generation = read[step.Target].SpecFor(d.Targets[step.Target], m.min), m.generation+1
		w.writes, w.most = w.writes+1, max(w.most, w.requested())
		w.noteStep(step)
		c.write(step, before)
		// The reply is lost, or the controller dies just after it.
		if w.random.Float64() < w.trouble {
			return
		}
	}
}

func (w *world) observe() (balancer.Snapshot, []view, []*targets.Target) {
	s := w.spec
	s.Targets, s.Claims = make([]balancer.Target, len(w.targets)), w.claims
	views, read := make([]view, len(w.targets)), make([]*targets.Target, len(w.targets))
	for i, m := range w.targets {
		t := balancer.Target{Name: m.name, Min: m.min, Max: m.max, Weight: m.weight, Memory: m.memory}
		if views[i] = m.cached; m.cached.object.Generation < m.marker {
			views[i] = m.live()
		}
		switch {
		case m.missing:
			t.Access = balancer.Missing
		case m.unreadable:
			t.Access, t.Requested, t.Occupied = balancer.Frozen, max(m.spec, m.lastSeen.Occupied), m.lastSeen.Occupied
		default:
			read[i] = m.read(views[i])
			t.Reading, m.lastSeen, m.marker = read[i].Reading, read[i].Reading, views[i].object.Generation
		}
		s.Targets[i] = t
		s.Claims = max(s.Claims-views[i].allocations, 0)
	}
	return s, views, read
}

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

func (w *world) noteStep(step balancer.Step) {
	if w.transcript != nil {
		w.note(fmt.Sprintf("  %s %d -> %d (%s)", w.targets[step.Target].name, step.From, step.To, step.Reason))
	}
}

func (w *world) noteChanges(d balancer.Decision) {
	if w.transcript == nil {
		return
	}
	for i, m := range w.targets {
		switch was, is := m.memory.Blocked, d.Targets[i].Memory.Blocked; {
		case was == nil && is != nil:
			w.note("  " + m.name + " is blocked")
		case was != nil && is == nil:
			w.note("  " + m.name + " is unblocked")
		}
	}
	if d.Stalled && !w.last.Stalled {
		w.note("  stalled")
	}
	if d.Settled && !w.last.Settled {
		w.note("  settled")
	}
}
