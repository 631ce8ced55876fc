package twins

import (
	"fmt"
	"maps"
	"slices"
	"time"
)

// kind is a way of being worse.
type kind string

const (
	fewerAvailable kind = "fewer available"
	secondsShort   kind = "seconds short"
	ruleBroken     kind = "hard rule broken"
	protectedLost  kind = "protected pod removed"
	costsIgnored   kind = "deletion costs ignored"
	drainCost      kind = "drain cost a replica"
	drainHeld      kind = "drain held"
	releaseHangs   kind = "release hangs"
	restless       kind = "no rest"
	tooManyPods    kind = "too many pods"
	refused        kind = "Balancer refused"
	falseIncident  kind = "false incident"
	unexpected     kind = "not as the script expects"
	harnessFailed  kind = "the test could not go on"
)

// finding is the error of an event that has itself seen the managed copy do worse.
type finding struct {
	kind kind
	text string
}

func (f finding) Error() string { return f.text }

// comparison judges what the pod watches have shown so far. It never reads a Balancer's status.
type comparison struct {
	*script
	managed, plain history
	began          time.Time
	// adopted is false if both copies are plain.
	adopted bool
	// faults has the first of each kind.
	faults map[kind]string
	used   map[excuse]bool
}

func (c *comparison) fault(k kind, at time.Time, text string) {
	if _, known := c.faults[k]; !known {
		c.faults[k] = fmt.Sprintf("at %.1f s, %s", at.Sub(c.began).Seconds(), text)
	}
}

func (c *comparison) excused(e excuse, applies bool) bool {
	if applies {
		c.used[e] = true
	}
	return applies
}

// overdue reports whether a wait took longer than it would in plain Kubernetes, with the lag and the excuses.
func (c *comparison) overdue(from, to time.Time, plain time.Duration, excuses func() allowance) bool {
	over := to.Sub(from) - plain - slack(from, to)
	if over <= 0 {
		return false
	}
	granted := excuses()
	for e := range granted {
		c.excused(e, over <= granted.total())
	}
	return over > granted.total()
}

func (c *comparison) judge() {
	c.judgeRemovals()
	c.judgeShortages()
	c.judgeNeighbours()
	c.judgeSpread()
	c.judgeCosts()
	c.judgeDrains()
	c.judgeStarts()
}

// struck reports whether an event took the frame's pod, as it would have from any Deployment.
func struck(f frame) bool {
	_, hasNode := f.node(f.was.node)
	return !hasNode || f.is.preempted || f.is.failed || f.is.alive()
}

// scalingIn reports whether a ReplicaSet may still be acting on a smaller size.
func (c *comparison) scalingIn(f frame) bool {
	return slices.ContainsFunc(c.managed.between(f.at.Add(-slack(f.at, f.at)), f.at), func(earlier frame) bool { return earlier.desired > f.desired })
}

// judgeRemovals looks at each replica that stopped serving for another reason than an event.
func (c *comparison) judgeRemovals() {
	// successors has Evenkeel's pods that have got ready and have not yet paid for a removal, each as it was last seen to be Evenkeel's.
	var successors []frame
	for i, f := range c.managed {
		known := slices.IndexFunc(successors, func(s frame) bool { return s.is.same(f.is) })
		switch {
		case known >= 0 && (successors[known].is.available() && !successors[known].is.replica):
			successors[known] = f
		case known < 0 && f.is.available() && !f.was.available() && !f.is.replica:
			successors = append(successors, f)
		}
		if !f.was.available() || f.is.available() || !f.was.replica || struck(f) {
			continue
		}
		successors = slices.DeleteFunc(successors, func(s frame) bool {
			return (s.is.replica || !s.is.available()) && f.at.Sub(s.at) > slack(s.at, f.at)
		})
		replaced := len(successors) > 0
		if replaced {
			// One that has been handed in pays first.
			first := max(0, slices.IndexFunc(successors, func(s frame) bool { return s.is.replica }))
			successors = slices.Delete(successors, first, first+1)
		}
		c.judgeRemoval(c.managed[i-1], f, replaced)
	}
}

func (c *comparison) judgeRemoval(before, f frame, replaced bool) {
	p, left, recent := f.was, f.available(), c.managed.between(f.at.Add(-slack(f.at, f.at)), f.at)
	// A controller that has not yet seen the latest event acts on the numbers from before it.
	surprised := slices.ContainsFunc(recent, func(r frame) bool {
		return r.was.available() && !r.is.available() && struck(r) || r.desired != f.desired
	})
	outdated, drained := p.version != f.version, before.drains(p)
	if c.scalingIn(f) || outdated && (left >= c.rolloutFloor(f) || surprised) || surprised && before.rolling() {
		return
	}
	switch {
	case p.guarded && !outdated && (!drained || c.guard.annotation() == ""):
		c.fault(protectedLost, f.at, fmt.Sprintf("%s was removed in spite of %s", p.name, c.guard))
	case left < c.budgetFloor(f) && !surprised && !before.rolling():
		c.fault(protectedLost, f.at, fmt.Sprintf("%s was removed in spite of %s, which left %d of %d", p.name, c.budget, left, f.desired))
	case replaced || slices.ContainsFunc(recent, func(r frame) bool { return left >= c.serving(r) }):
	case !drained:
		c.fault(fewerAvailable, f.at, fmt.Sprintf("%s was removed with no successor, which left %d of %d; the plain copy had %d", p.name, left, f.desired, c.plain.at(f.at).available()))
	case c.adopted && !slices.ContainsFunc(recent[:len(recent)-1], func(r frame) bool { return !c.couldSave(r, p) }) && !c.mayGoUnheld(f.at):
		c.fault(drainCost, f.at, fmt.Sprintf("%s was let go although a replacement had room, which left %d of %d", p.name, left, f.desired))
	}
}

// couldSave reports whether a replacement for a pod could start beside it, and serve.
func (c *comparison) couldSave(f frame, p pod) bool {
	if !c.surges() || c.passive || f.rolling() || c.quota > 0 && c.quota <= f.desired || slices.ContainsFunc(f.nodes, func(n node) bool { return n.rejects }) {
		return false
	}
	// Room that a replacement has only just taken still counts.
	f.pods = filter(f.pods, func(q pod) bool { return q.replica || q.ready })
	fits := filter(c.fits(f, p), func(n node) bool { return !n.cordoned && n.name != p.node })
	room := min(len(fits), 1)
	if c.apart == "" && c.spread != hardZones {
		room = 0
		for _, n := range fits {
			room += c.free(f, n)
		}
	}
	// Missing replicas come first.
	return room > max(0, f.desired-f.count(func(q pod) bool { return q.replica && q.placed() }))
}

// judgeShortages times how long the managed copy had fewer available than its twin, although a plain pod could have started on its nodes.
func (c *comparison) judgeShortages() {
	var moments []time.Time
	for _, f := range slices.Concat(c.managed, c.plain) {
		moments = append(moments, f.at)
	}
	slices.SortFunc(moments, time.Time.Compare)
	var shortSince, since time.Time
	var before frame
	for _, at := range moments {
		f, twin := c.managed.at(at), c.plain.at(at)
		if !since.IsZero() && c.waitedTooLong(shortSince, since, at) {
			c.fault(secondsShort, at, fmt.Sprintf("%d of %d had been available for %.1f s, with room for more; the plain copy had %d",
				before.available(), before.desired, at.Sub(since).Seconds(), twin.available()))
			return
		}
		short := f.available() < c.serving(f)-c.sick(f)
		starting := f.count(pod.placed) >= f.desired && !c.mayBeRejected(f)
		if !short {
			shortSince = time.Time{}
		} else if shortSince.IsZero() {
			shortSince = at
		}
		switch {
		case !short || f.available() >= twin.available() || !starting && !c.couldStart(f):
			since = time.Time{}
		case since.IsZero() || f.available() < before.available() || f.desired > before.desired || f.was.placed() && struck(f) && !f.is.alive() && !f.is.failed && at.Equal(f.at):
			since = at
		}
		before = f
	}
}

func (c *comparison) waitedTooLong(shortSince, from, to time.Time) bool {
	plain, waited := podStart, from.Sub(shortSince)
	if c.passive {
		plain += podStart
	}
	if to.Sub(from) > plain && slices.ContainsFunc(c.managed.between(shortSince, from), c.quotaFull) {
		// A ReplicaSet that a quota has refused backs off by itself.
		plain += waited
	}
	return c.overdue(from, to, plain, func() allowance { return c.forMissingReplica(from, to) })
}

func (c *comparison) judgeNeighbours() {
	for _, f := range c.managed {
		n, found := f.node(f.is.node)
		beside := selection{picks: func(other node) bool { return c.neighbour(n, other) }}
		if found && f.is.alive() && f.on(beside) > 1 && !c.excused(nodeAway, c.wasAway(f, beside)) {
			c.fault(ruleBroken, f.at, fmt.Sprintf("%s ran on %s in spite of %s", f.is.name, n.name, c.apart))
		}
	}
}

// judgeSpread requires that nothing but an event, a rollout or a scale-in leaves the zones less even than the spread allows.
func (c *comparison) judgeSpread() {
	if c.spread != hardZones {
		return
	}
	allowed, since := 1, time.Time{}
	for i, f := range c.managed[1:] {
		before := c.managed[i]
		counts := c.perZone(f, func(p pod) bool { return p.replica })
		if len(counts) == 0 {
			continue
		}
		sizes := slices.Collect(maps.Values(counts))
		skew, replicas := slices.Max(sizes)-slices.Min(sizes), f.count(func(p pod) bool { return p.replica && p.placed() })
		removed := f.was.placed() && f.was.replica && !f.is.alive()
		switch {
		case len(f.nodes) != len(before.nodes),
			removed && (struck(f) || c.scalingIn(f) || f.was.version != f.version || before.drains(f.was) && replicas < f.desired):
			allowed = max(allowed, skew)
		case replicas == f.desired && replicas == f.count(pod.placed) && !f.rolling():
			allowed = max(1, min(allowed, skew))
		}
		if !since.IsZero() && f.at.Sub(since) > podStart+slack(since, f.at) {
			c.fault(ruleBroken, since, fmt.Sprintf("the zones came to hold %s; the plain copy's held %s", c.zonesOf(before), c.zonesOf(c.plain.at(f.at))))
		}
		if skew <= allowed {
			since = time.Time{}
		} else if since.IsZero() {
			since = f.at
		}
	}
}

func (c *comparison) zonesOf(f frame) string {
	counts := c.perZone(f, func(p pod) bool { return p.replica })
	return fmt.Sprintf("%d, %d, %d", counts["a"], counts["b"], counts["c"])
}

// judgeCosts requires that a scale-in takes no busy pod while it leaves an idle one. A hand-in may take any.
func (c *comparison) judgeCosts() {
	for i, f := range c.managed[1:] {
		before := c.managed[i]
		if f.desired >= before.desired || len(f.busy) == 0 || f.rolling() {
			continue
		}
		isBusy, reach := func(p pod) bool { return slices.ContainsFunc(f.busy, p.same) }, slack(f.at, f.at)
		frames, taken := c.managed.between(f.at.Add(-reach), f.at.Add(reach)), 0
		for _, g := range frames {
			if g.is.replica && g.was.alive() && !g.was.replica {
				taken--
			} else if g.at.After(f.at) && isBusy(g.was) && g.was.available() && !g.is.alive() && !struck(g) && !g.drains(g.was) && g.was.version == g.version {
				taken++
			}
		}
		idle := frames.last().count(func(p pod) bool { return p.available() && p.replica && !isBusy(p) && slices.Contains(before.pods, p) })
		if taken > 0 && idle > 0 && c.managed.last().at.After(f.at.Add(reach)) {
			c.fault(costsIgnored, f.at, fmt.Sprintf("a scale-in took %d pods that cost 250, and left %d that cost 0", taken, idle))
		}
	}
}

// judgeDrains times how long a drain that plain Kubernetes would let go on evicts nothing.
func (c *comparison) judgeDrains() {
	var since time.Time
	for i, f := range c.managed[1:] {
		before := c.managed[i]
		if !since.IsZero() && c.overdue(since, f.at, drainPause, func() allowance { return c.forEviction(since, f.at) }) {
			c.fault(drainHeld, f.at, fmt.Sprintf("the eviction of %s had waited for %.1f s", c.evictable(before)[0].name, f.at.Sub(since).Seconds()))
			return
		}
		if len(c.evictable(f)) == 0 {
			since = time.Time{}
		} else if since.IsZero() || f.count(f.drains) != before.count(before.drains) {
			since = f.at
		}
	}
}

// starts counts the pods that were created after the first ones, and how many of those got a node. It leaves out what a ReplicaSet
// creates while its pods would be rejected anyway.
func (s *script) starts(h history) (created, placed int) {
	for _, f := range h[1:] {
		if f.is.uid == "" || f.is.replica && s.mayBeRejected(f) {
			continue
		}
		if f.was.uid == "" {
			created++
		}
		if f.was.node == "" && f.is.node != "" {
			placed++
		}
	}
	return created, placed
}

// judgeStarts allows each event to move every replica away and back, and each pod that finds no node to be tried a few times.
func (c *comparison) judgeStarts() {
	const triesForEachPod = 4
	most := slices.MaxFunc(c.managed, func(a, b frame) int { return a.desired - b.desired }).desired
	extra := len(c.events) * (2*most + 2)
	created, placed := c.starts(c.managed)
	plainCreated, plainPlaced := c.starts(c.plain)
	if placed > plainPlaced+extra || created > plainCreated+triesForEachPod*extra {
		c.fault(tooManyPods, c.managed.last().at, fmt.Sprintf("%d pods had been created, and %d had got a node; in the plain copy, %d and %d", created, placed, plainCreated, plainPlaced))
	}
}

// unrest says what the managed copy has yet to finish, or returns "".
func (c *comparison) unrest() (kind, string) {
	f := c.managed.last()
	extra := f.count(func(p pod) bool { return p.alive() && !p.replica && !c.mayStand(p) })
	replicas := f.count(func(p pod) bool { return p.alive() && p.replica })
	if c.excused(servingStandby, extra > 0 && extra == f.count(isServingStandby) && f.available() <= f.desired) {
		extra = 0
	}
	switch {
	case f.controllerLost || f.readsFail:
		return restless, "the controller's outage was not over"
	case f.rolling() && !c.plain.last().rolling() && c.couldStart(f) && c.sick(f) == 0:
		return releaseHangs, "pods of the old release were left, with room for new ones; the plain copy had finished"
	case extra > 0 || replicas > f.desired && !f.rolling():
		return restless, fmt.Sprintf("%d pods were left where %d are wanted", replicas+extra, f.desired)
	case len(c.evictable(f)) > 0:
		return drainHeld, "a drain had not ended"
	case f.available() < c.serving(f)-c.sick(f) && c.couldStart(f) && f.available() < c.plain.last().available():
		return secondsShort, fmt.Sprintf("%d of %d were available, with room for more", f.available(), f.desired)
	}
	return "", ""
}

// lastChange is when a pod of the managed copy last came, went or changed.
func (c *comparison) lastChange() time.Time {
	for _, f := range slices.Backward(c.managed) {
		if f.is.uid != "" && !c.mayStand(f.is) && !c.mayBeRejected(f) {
			return f.at
		}
	}
	return c.began
}
