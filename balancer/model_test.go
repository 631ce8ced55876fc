package balancer_test

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/evenkeel/evenkeel/balancer"
	"github.com/evenkeel/evenkeel/controllers/targets"
	"github.com/evenkeel/evenkeel/internal/workload"
)

// kind is a way of removing replicas.
type kind int

const (
	deployment  kind = iota // unready first, and then the oldest, ready or available
	statefulSet             // the highest ordinal
	custom                  // the worst case: the oldest
	packed                  // unscheduled first, and then the oldest
	distributed             // the oldest
)

var groupKinds = []schema.GroupKind{
	deployment: {Group: "apps", Kind: "Deployment"}, statefulSet: {Group: "apps", Kind: "StatefulSet"}, custom: {Group: "example.com", Kind: "Pool"},
	packed: {Group: "agones.dev", Kind: "Fleet"}, distributed: {Group: "agones.dev", Kind: "Fleet"},
}

type pod struct {
	ordinal                    int64
	age                        time.Duration // since it was scheduled
	scheduled, swallowed       bool
	ready, available, occupied bool
	outdated                   bool
}

// model is a target with its own controller, its pods and the pool that they run in.
type model struct {
	name             string
	kind             kind
	min, max, weight int64

	spec, generation int64
	pods             []pod // oldest first
	synced           int64 // the spec that its controller last acted on
	created          int64
	startTime        time.Duration
	minReady         time.Duration

	// A Deployment's rollout: the sizes of its two ReplicaSets, and its own maxUnavailable in percent.
	rolling                bool
	oldSize, newSize, dips int64

	// Faults.
	capacity, quota, swallows int64
	broken, outage            bool
	missing, unreadable       bool

	// What has happened by itself, so that a check can allow for what no reader could have known.
	losses, gains int64
	allocations   int64

	status   view // as last published
	cached   view // as the Balancer's cache has it
	memory   balancer.TargetMemory
	marker   int64 // the oldest generation that the Balancer may read
	lastSeen balancer.Reading
	// Ticks since its controller, its status and the cache last caught up.
	lags [3]int
}

// view is a target as a reader finds it.
type view struct {
	object                     workload.Object
	members                    []workload.Member
	observed, version          int64
	losses, gains, allocations int64
}

func newModel(name string, k kind, running int64) *model {
	m := &model{
		name: name, kind: k, max: balancer.Unlimited, spec: running, generation: 1,
		startTime: 2 * time.Second, capacity: math.MaxInt32, quota: math.MaxInt32,
	}
	m.sync()
	for i := range m.pods {
		p := &m.pods[i]
		p.age, p.scheduled, p.ready, p.available = time.Hour, true, true, true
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
	for i := range m.pods {
		m.pods[i].outdated = true
	}
}

// scaledSets is how the Deployment controller sizes a rollout's ReplicaSets when the spec changes.
func (m *model) scaledSets() (oldSize, newSize int64) {
	switch {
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
	case m.rolling:
		oldSize, newSize := m.scaledSets()
		return m.trim(m.trim(m.pods, true, oldSize), false, newSize)
	}
	return m.trim(m.pods, false, m.spec)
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
	if !m.rolling && m.kind != statefulSet && int64(len(m.pods)) <= m.spec {
		return m.count(isAvailable)
	}
	return (&model{pods: m.survivors()}).count(isAvailable)
}

// sync is one pass of the target's own controller.
func (m *model) sync() {
	m.pods = m.survivors()
	if m.rolling {
		m.oldSize, m.newSize = m.scaledSets()
		replaced := m.count(func(p pod) bool { return p.available && !p.outdated })
		m.oldSize = max(0, min(m.oldSize, m.spec-m.spec*m.dips/100-replaced))
		m.newSize = min(m.spec, rolloutSize(m.spec)-m.oldSize)
		m.pods = m.trim(m.trim(m.pods, true, m.oldSize), false, m.newSize)
		for m.count(func(p pod) bool { return p.outdated }) < m.oldSize && int64(len(m.pods)) < m.quota {
			m.pods = append(m.pods, pod{outdated: true})
		}
		m.rolling = m.oldSize > 0
	}
	size := m.spec
	if m.rolling {
		size = m.oldSize + m.newSize
	}
	for ordinal := int64(0); int64(len(m.pods)) < min(size, m.quota); ordinal++ {
		if m.kind != statefulSet || !slices.ContainsFunc(m.pods, func(p pod) bool { return p.ordinal == ordinal }) {
			m.pods = append(m.pods, pod{ordinal: ordinal})
			m.created++
		}
	}
	m.synced, m.status.observed = m.spec, m.generation
}

// run is one tick of the scheduler and the kubelets.
func (m *model) run() {
	swallowed := m.count(func(p pod) bool { return p.swallowed })
	scheduled := m.count(isScheduled)
	for i := range m.pods {
		p := &m.pods[i]
		if p.scheduled {
			p.age += tick
		} else if scheduled < m.capacity {
			p.scheduled, p.swallowed = true, swallowed < m.swallows
			scheduled, swallowed, m.gains = scheduled+1, swallowed+1, m.gains+1
		}
		if m.outage && !p.occupied || p.swallowed && m.swallows > 0 || m.broken && !p.ready && !p.outdated {
			p.age = min(p.age, m.startTime-tick)
		}
		ready, available := p.scheduled && p.age >= m.startTime, p.scheduled && p.age >= m.startTime+m.minReady
		if ready && !p.ready || available && !p.available {
			m.gains++
		}
		p.ready, p.available = ready, available
	}
}

// publish brings the status up to date with the pods.
func (m *model) publish() {
	o := workload.Object{
		Existing: int64(len(m.pods)), Updated: m.count(func(p pod) bool { return !p.outdated }),
		Ready: m.count(func(p pod) bool { return p.ready }), Available: m.count(isAvailable),
		Counted: true, Distributed: m.kind == distributed, Surge: intstr.FromString("25%"),
	}
	if m.rolling {
		o.Planned = m.oldSize + m.newSize
	}
	if o != m.status.object {
		m.status.version++
	}
	m.status.object, m.status.members = o, nil
	m.status.losses, m.status.gains, m.status.allocations = m.losses, m.gains, m.allocations
	if m.kind == statefulSet || m.fleet() {
		m.status.members = make([]workload.Member, len(m.pods))
		for i, p := range m.pods {
			m.status.members[i] = workload.Member{Name: strconv.FormatInt(p.ordinal, 10), Scheduled: p.scheduled, Ready: p.ready, Occupied: p.occupied}
		}
	}
}

// live is what the API server holds.
func (m *model) live() view {
	v := m.status
	v.object.Spec, v.object.Generation = m.spec, m.generation
	v.object.Stale = !m.fleet() && m.kind != custom && v.observed < m.generation
	return v
}

func (m *model) read(v view) *targets.Target {
	return &targets.Target{Object: v.object, Reading: targets.Interpret(groupKinds[m.kind], v.object, v.members)}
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
	m.capacity, m.quota, m.swallows = math.MaxInt32, math.MaxInt32, 0
	m.broken, m.outage, m.missing, m.unreadable = false, false, false, false
}

func (m *model) restartPod(i int) {
	m.byItself(func() {
		if i < len(m.pods) && !m.pods[i].occupied {
			m.pods[i].age, m.pods[i].ready, m.pods[i].available = 0, false, false
		}
	})
}

// allocate starts a session on a Ready server, if there is one.
func (m *model) allocate() bool {
	i := slices.IndexFunc(m.pods, func(p pod) bool { return p.ready && !p.occupied })
	if i >= 0 {
		m.byItself(func() { m.pods[i].occupied = true })
		m.allocations++
	}
	return i >= 0
}

func (m *model) endSession() {
	if i := slices.IndexFunc(m.pods, isOccupied); i >= 0 {
		m.losses++
		m.pods = slices.Delete(m.pods, i, i+1)
	}
}

// oneAtATime is the reference placement: the rule in its plainest form, with no tie-break for Webster.
func oneAtATime(policy balancer.Policy, bounds []balancer.Target, total int64) (goals []int64, placed int64) {
	for _, t := range bounds {
		goals = append(goals, max(t.Min, t.Occupied))
		placed += max(t.Min, t.Occupied)
	}
	stride := [...]int64{balancer.Priority: 0, balancer.DHondt: 1, balancer.Webster: 2}[policy]
	divisor := func(i int) int64 { return stride*goals[i] + 1 }
	for ; placed < total; placed++ {
		best := -1
		for i, t := range bounds {
			if t.Weight > 0 && goals[i] < t.Max && (best < 0 ||
				cmp.Or(cmp.Compare(t.Weight*divisor(best), bounds[best].Weight*divisor(i)), cmp.Compare(bounds[best].Name, t.Name)) > 0) {
				best = i
			}
		}
		if best < 0 {
			break
		}
		goals[best]++
	}
	return goals, placed
}
