package sim_test

import (
	"math"
	"slices"
	"time"

	"github.com/evenkeel/evenkeel/balancer"
)

// kind is a way of removing replicas, and of reporting on them.
type kind int

const (
	deployment  kind = iota // unready first, and then the oldest, ready or available
	statefulSet             // the highest ordinal; terminating pods count as ready
	custom                  // the worst case: the oldest; terminating pods count as existing
	opaque                  // like custom, with no selector and no termination
	canary                  // like custom, and in a rollout a quarter more that stay
	packed                  // unscheduled first, and then the oldest
	distributed             // the oldest
)

type pod struct {
	ordinal                    int64
	age                        time.Duration // since it was scheduled, or since it began to terminate
	readyAt                    int64         // in Unix seconds
	scheduled, swallowed       bool
	spoilt                     bool // it alone will never be ready again
	ready, available, occupied bool
	unready                    bool  // it runs, and fails its readiness probe
	fellAt                     int64 // when it last stopped being ready, in Unix seconds
	outdated                   bool
	doomed                     bool  // picked for a deletion that is on its way
	claim                      int64 // the number of the claim that it serves, from 1
	node                       int
	// seats and players are a game server's counter.
	seats, players int64
	reserved       bool
	// reused is set for a game server that has gone back to RequestReady.
	reused bool
	// endsAt is when its match does, if the traffic has started that.
	endsAt time.Time
	// createdAt is in Unix seconds. backOff is how long a pod that has crashed stays down.
	createdAt, crashes int64
	backOff            time.Duration
}

// crashAfter is how long a crashing pod runs.
const crashAfter = 3 * time.Second

// standing is what the Balancer says of a target beside its counts and its weight, and whether a PoolDrain names it.
type standing struct {
	group            int
	base, minPercent int64
	maxPercent       *int64
	drained          bool
}

// model is a target with its own controller, its pods and the pool that they run in.
type model struct {
	name             string
	kind             kind
	min, max, weight int64
	timeout          *time.Duration
	standing
	nodeNames [poolSize]string
	// seats is the capacity of a new game server.
	seats int64

	spec, generation           int64
	manager                    string
	pods, terminating          []pod // oldest first
	synced, observed           int64 // the spec and the generation that its controller last acted on
	created                    int64
	startTime, minReady, grace time.Duration
	// inFlight is a size that a Deployment has passed to its ReplicaSet, whose own controller has yet to act.
	inFlight int64

	// A rollout: the sizes of its two ReplicaSets, and its own maxUnavailable in percent.
	rolling                bool
	oldSize, newSize, dips int64
	// held is set for a Deployment that is paused with a new template.
	held bool

	// Faults.
	capacity, quota, swallows       int64
	broken, outage, crashing        bool
	notices                         [poolSize]notice
	autoscaler                      word
	missing, unreadable, unwritable bool
	// passive keeps every pod that is not ready from becoming so, though it runs.
	passive bool
	// asleep stops its controller, and mute its status.
	asleep, mute bool
	// An autoscaler holds it at pin in plain sight, and a rewriter does so with nothing but its writes to show.
	autoscaled, rewritten bool
	pin                   int64

	// What has happened by itself, so that a check can allow for what no reader could have known.
	losses, gains int64
	// matches is how many have begun, and allocations how many of those were for a claim. played is how many servers the players may have made necessary.
	matches, allocations, played int64
	// meddled is set from another's write until its controller has acted. No status shows that loss yet.
	meddled bool

	status view // as last published
	cached view // as the Balancer's cache has it
	// watched is set if the last pass read its members, so that a change in them brings another.
	watched bool
	// podCache is its pods as a watch on them alone has them, or nil if the last pass needed none.
	podCache []pod
	// believed is the last version of its status that showed the requested size, with no pod to check it against.
	believed int64
	// Ticks since its controller, its status and the two caches last caught up.
	lags [4]int
}

func newModel(name string, k kind, running int64) *model {
	m := &model{
		name: name, kind: k, max: balancer.Unlimited, spec: running, generation: 1, inFlight: unlimited,
		startTime: 2 * time.Second, capacity: math.MaxInt32, quota: math.MaxInt32,
	}
	for i := range m.nodeNames {
		m.nodeNames[i] = name + "-" + numbers[i]
	}
	m.sync()
	for i := range m.pods {
		p := &m.pods[i]
		p.age, p.scheduled, p.ready, p.available = time.Hour, true, true, true
		p.node, _ = m.nodeFor(p)
	}
	m.publish()
	m.cached = m.live()
	return m
}

func (m *model) fleet() bool { return m.kind == packed || m.kind == distributed }

func (m *model) count(holds func(pod) bool) (n int64) {
	for _, p := range m.pods {
		if holds(p) {
			n++
		}
	}
	return n
}

func isAvailable(p pod) bool { return p.available }
func isOccupied(p pod) bool  { return p.occupied }
func isScheduled(p pod) bool { return p.scheduled }

func (m *model) requested() int64 { return max(m.spec, m.count(isOccupied)) }

func rolloutSize(spec int64) int64 { return spec + (spec+3)/4 }

func (m *model) startRollout(dips int64) {
	m.rolling, m.oldSize, m.newSize, m.dips = true, m.synced, 0, dips
	// A new template is a new generation, which no shrink decided before it can be written over.
	m.generation++
	for i := range m.pods {
		m.pods[i].outdated = true
	}
}

// scaledSets is how the Deployment controller sizes a rollout's ReplicaSets when the spec changes.
func (m *model) scaledSets() (oldSize, newSize int64) {
	switch {
	case m.kind == canary:
		return m.spec, rolloutSize(m.spec) - m.spec
	case m.spec == m.synced:
		return m.oldSize, m.newSize
	case m.newSize == 0:
		return m.spec, 0
	}
	oldSize = int64(math.Round(float64(m.oldSize*rolloutSize(m.spec)) / float64(rolloutSize(m.synced))))
	return oldSize, rolloutSize(m.spec) - oldSize
}

// survivors are the pods left once the spec has taken effect.
func (m *model) survivors() []pod {
	switch {
	case m.kind == statefulSet:
		return slices.DeleteFunc(slices.Clone(m.pods), func(p pod) bool { return p.ordinal >= m.spec })
	case m.rolling && m.fleet():
		return m.trim(m.trim(m.pods, true, m.oldSize), false, min(m.newSize, m.spec-m.count(func(p pod) bool { return p.occupied && p.outdated })))
	case m.rolling:
		oldSize, newSize := m.scaledSets()
		return m.trim(m.trim(m.pods, true, oldSize), false, newSize)
	}
	pods := m.pods
	if m.inFlight < unlimited {
		pods = slices.DeleteFunc(slices.Clone(pods), func(p pod) bool { return p.doomed })
	}
	return m.trim(pods, false, min(m.spec, m.inFlight))
}

func (m *model) trim(pods []pod, outdated bool, size int64) []pod {
	rank := func(p pod) int {
		switch {
		case p.occupied || p.outdated != outdated:
			return 3
		case !p.scheduled && (m.kind == deployment || m.kind == packed):
			return 0
		case !p.ready && m.kind == deployment:
			return 1
		}
		return 2
	}
	excess := -size
	for _, p := range pods {
		if p.outdated == outdated {
			excess++
		}
	}
	if excess <= 0 {
		return pods
	}
	pods = slices.Clone(pods)
	for r := range 3 {
		// Unready pods go newest first, so that a probe outlasts the rounds around it.
		if r < 2 {
			slices.Reverse(pods)
		}
		pods = slices.DeleteFunc(pods, func(p pod) bool {
			if excess > 0 && rank(p) == r {
				excess--
				return true
			}
			return false
		})
		if r < 2 {
			slices.Reverse(pods)
		}
	}
	return pods
}

// lasting is how many available pods the spec leaves.
func (m *model) lasting() int64 {
	if !m.rolling && m.kind != statefulSet && m.inFlight == unlimited && int64(len(m.pods)) <= m.spec {
		return m.count(isAvailable)
	}
	return (&model{pods: m.survivors()}).count(isAvailable)
}

// delegate is a pass of a Deployment's controller that its ReplicaSet's controller does not keep up with.
func (m *model) delegate() {
	m.inFlight, m.synced, m.observed = min(m.inFlight, m.spec), m.spec, m.generation
}

// doom is the first half of a pass of a ReplicaSet's controller: it picks the pods to delete, which run on meanwhile.
func (m *model) doom() {
	left := m.survivors()
	for i, p := range m.pods {
		m.pods[i].doomed = !slices.Contains(left, p)
	}
}

// sync is one pass of the target's own controllers.
func (m *model) sync() {
	m.keep(m.survivors())
	size := m.spec
	if m.rolling && m.fleet() {
		m.rollFleet()
		size = 0
	} else if m.rolling {
		m.roll()
		size = m.oldSize + m.newSize
	}
	for ordinal := int64(0); int64(len(m.pods)) < min(size, m.quota) && (m.kind != statefulSet || ordinal < size); ordinal++ {
		taken := func(p pod) bool { return p.ordinal == ordinal }
		if m.kind != statefulSet || !slices.ContainsFunc(m.pods, taken) && !slices.ContainsFunc(m.terminating, taken) {
			m.pods = append(m.pods, pod{ordinal: m.created, seats: m.seats})
			if m.created++; m.kind == statefulSet {
				m.pods[len(m.pods)-1].ordinal = ordinal
			}
		}
	}
	m.synced, m.observed, m.inFlight, m.meddled = m.spec, m.generation, unlimited, false
}

func (m *model) roll() {
	if m.oldSize, m.newSize = m.scaledSets(); m.kind != canary {
		replaced := m.count(func(p pod) bool { return p.available && !p.outdated })
		m.oldSize = max(0, min(m.oldSize, m.spec-m.spec*m.dips/100-replaced))
		m.newSize = min(m.spec, rolloutSize(m.spec)-m.oldSize)
	}
	m.keep(m.trim(m.trim(m.pods, true, m.oldSize), false, m.newSize))
	for m.count(func(p pod) bool { return p.outdated }) < m.oldSize && int64(len(m.pods)) < m.quota {
		m.pods = append(m.pods, pod{ordinal: m.created, outdated: true})
		m.created++
	}
	m.rolling = m.oldSize > 0
}

// keep has every other pod begin to terminate.
func (m *model) keep(pods []pod) {
	if m.grace > 0 && len(pods) < len(m.pods) {
		for _, p := range m.pods {
			if p.scheduled && !slices.Contains(pods, p) {
				p.age = 0
				m.terminating = append(m.terminating, p)
			}
		}
	}
	m.pods = pods
}

// run is one tick of the scheduler and the kubelets.
func (m *model) run(now time.Time) {
	for i := range m.terminating {
		m.terminating[i].age += tick
	}
	m.terminating = slices.DeleteFunc(m.terminating, func(p pod) bool { return p.age >= m.grace })
	swallowed := m.count(func(p pod) bool { return p.swallowed })
	scheduled := m.count(isScheduled)
	for i := range m.pods {
		p := &m.pods[i]
		if p.createdAt == 0 {
			p.createdAt = now.Unix()
		}
		if p.scheduled {
			p.age += tick
		} else if node, open := m.nodeFor(p); open && scheduled < m.capacity {
			p.scheduled, p.swallowed, p.node = true, swallowed < m.swallows, node
			scheduled, swallowed, m.gains = scheduled+1, swallowed+1, m.gains+1
		}
		p.spoilt = p.spoilt || m.passive && !p.ready
		if p.unready = p.scheduled && p.age >= m.startTime && !p.occupied && (m.outage || p.spoilt); p.spoilt || (m.outage || p.swallowed && m.swallows > 0) && !p.occupied || m.broken && !p.ready && !p.outdated {
			p.age = min(p.age, m.startTime-tick)
		}
		if m.crashing && p.age >= m.startTime+crashAfter {
			// The kubelet restarts it at once the first time, and then waits 10 s, 20 s and so on up to 5 min.
			p.age, p.crashes, p.backOff = m.startTime-tick-p.backOff, p.crashes+1, min(max(2*p.backOff, 10*time.Second), 5*time.Minute)
		}
		ready, available := p.scheduled && p.age >= m.startTime, p.scheduled && p.age >= m.startTime+m.minReady
		if ready && !p.ready || available && !p.available {
			m.gains++
		}
		if ready && !p.ready {
			p.readyAt = now.Add(tick + time.Second - 1).Unix()
		}
		if p.ready && !ready {
			p.fellAt = now.Unix()
		}
		p.ready, p.available = ready, available
	}
}

// byItself makes a change that the Balancer had no part in.
func (m *model) byItself(change func()) {
	before := m.lasting()
	change()
	m.losses += max(before-m.lasting(), 0)
}

func (m *model) losePool() {
	m.byItself(func() { m.capacity, m.pods = 0, slices.DeleteFunc(m.pods, func(p pod) bool { return !p.occupied }) })
}

func (m *model) heal() {
	m.capacity, m.quota, m.swallows, m.passive = math.MaxInt32, math.MaxInt32, 0, false
	m.broken, m.outage, m.missing, m.unreadable, m.unwritable = false, false, false, false, false
	m.autoscaled, m.rewritten, m.crashing, m.notices, m.autoscaler = false, false, false, [poolSize]notice{}, silence
	for i := range m.pods {
		m.pods[i].age, m.pods[i].spoilt = max(m.pods[i].age, 0), false
	}
	if m.kind == canary && m.rolling {
		// The canary is aborted.
		m.byItself(func() {
			m.keep(slices.DeleteFunc(slices.Clone(m.pods), func(p pod) bool { return !p.outdated }))
			m.rolling = false
			for i := range m.pods {
				m.pods[i].outdated = false
			}
		})
	}
}

func (m *model) scale(replicas int64, manager string) {
	m.spec, m.generation, m.manager = replicas, m.generation+1, manager
	m.meddled = m.meddled || manager == "another"
}

// evict has a pod begin to terminate.
func (m *model) evict(i int) {
	if i < len(m.pods) && !m.pods[i].occupied {
		m.byItself(func() { m.keep(slices.Delete(slices.Clone(m.pods), i, i+1)) })
	}
}

func (m *model) restartPod(i int) {
	m.byItself(func() {
		if i < len(m.pods) && !m.pods[i].occupied {
			if m.fleet() && m.pods[i].ready {
				m.pods[i].reused = true
			}
			m.pods[i].age, m.pods[i].ready, m.pods[i].available = 0, false, false
		}
	})
}

func (m *model) allocate() { m.serve(0) }

// serve starts a session on a Ready server, if there is one.
func (m *model) serve(claim int64) bool {
	i := slices.IndexFunc(m.pods, func(p pod) bool { return p.ready && !p.occupied })
	if i >= 0 {
		m.begin(i, claim)
		m.allocations++
	}
	return i >= 0
}

func (m *model) begin(i int, claim int64) {
	m.byItself(func() { m.pods[i].occupied, m.pods[i].claim = true, claim })
	m.matches, m.played = m.matches+1, m.played+1
}

func (m *model) end(i int) {
	m.losses, m.played = m.losses+1, m.played+1
	m.pods = slices.Delete(m.pods, i, i+1)
}

func (m *model) endSession() {
	if i := slices.IndexFunc(m.pods, isOccupied); i >= 0 {
		m.end(i)
	}
}
