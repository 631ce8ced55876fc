package balancer

import (
	"slices"
	"time"
)

// An eviction waits for its own replacement, and not for the whole total. What was missing or unready when the evacuation
// began, or has fallen out since, is a bystander: it is not waited for, and is no sign that a replacement is coming.

const (
	// roomComesBack is how long a quota may take to count a pod as gone, and its target to create the next.
	roomComesBack = 30 * time.Second
	// watchLag is how long a pod that was created may be unseen after the next one has been refused.
	watchLag = 2 * time.Second
)

// episode is an evacuation as one decision finds it.
type episode struct {
	// Evacuation is nil if no replica is evacuating, or is about to be.
	*Evacuation
	// short is how many of the older bystanders the total is still short by.
	short int64
	// cornered is set under a quota, once a target has been blocked for want of nodes since the evacuation began.
	cornered bool
}

// followEvacuation brings the memory of an evacuation up to date.
func followEvacuation(s *Snapshot, a assessment, total int64, now time.Time) episode {
	if !a.evacuating && !s.MoreToEvict {
		return episode{}
	}
	short, onTop, older, pods := total-a.available, -total, int64(0), int64(0)
	for i := range a.targets {
		t := &a.targets[i]
		short, older = short-t.serving, older+t.bystanders().Older
		if t.block == nil {
			onTop += max(t.Requested, t.Existing)
		} else {
			onTop += t.credit + t.bystanders().Older
		}
		pods += t.Pods - max(t.stranded-t.Uncreated-t.bystanders().Nodeless, 0)
	}
	e := Evacuation{Since: now, Short: max(short, 0), OnTop: clamp(older-short, 0, older)}
	if s.Memory != nil && s.Memory.Evacuation != nil {
		e = *s.Memory.Evacuation
	}
	// Nothing says which of the unavailable replicas are beyond the total, so the older ones are taken for those.
	short = clamp(older-max(e.OnTop, onTop), 0, e.Short)
	if refused(s) && !e.Rationed {
		e.Rationed, e.RoomUntil = true, now.Add(watchLag)
	}
	// A broken rollout's surge, or a pod that will get no node, makes room for nobody.
	if extra := pods-(older-short) > total; extra {
		e.RoomUntil = time.Time{}
	} else if e.Rationed && e.RoomUntil.IsZero() {
		e.RoomUntil = now.Add(roomComesBack)
	}
	return episode{&e, short, e.Rationed && slices.ContainsFunc(a.targets, func(t standing) bool { return t.lacksNodes() && !t.block.Since.Before(e.Since) })}
}

func (t *standing) lacksNodes() bool {
	return t.block != nil && t.block.Verdict == UnschedulableTimeout
}

// bystanders leaves out a blocked target's replicas that have no node. Those come and go with its rounds.
func (t *standing) bystanders() Bystanders {
	b := t.Bystanders
	if t.block != nil {
		b.Older, b.Nodeless = b.Older-b.Nodeless, 0
	}
	return b
}

// refused reports whether a replica could not be created.
func refused(s *Snapshot) bool {
	found := s.CreationRefused
	for i := range s.Targets {
		found = found || s.Targets[i].Uncreated > 0
	}
	return found
}

func (e *Evacuation) rationed() bool { return e != nil && e.Rationed }

// queues reports whether replacements can be created only as old pods go, and if time alone will end that, when.
func (e *Evacuation) queues(now time.Time) (bool, time.Time) {
	if !e.rationed() || !e.RoomUntil.IsZero() && !now.Before(e.RoomUntil) {
		return false, time.Time{}
	}
	return true, e.RoomUntil
}

// excused is how many of some bystanders the total is short by.
func (e episode) excused(b Bystanders) int64 {
	if e.Evacuation == nil {
		return 0
	}
	return min(b.Older, e.short) + b.Fallen
}

// outlook is the Lacking and the Coming of the Goals.
func outlook(s *Snapshot, legs []leg, a assessment, total int64) (lacking, coming int64) {
	var all Bystanders
	lacking, left := total-a.available, a.evacuation
	for i := range legs {
		l, t := &legs[i], &a.targets[i]
		all.Older, all.Fallen = all.Older+t.bystanders().Older, all.Fallen+t.Bystanders.Fallen
		lacking, coming = lacking+l.lost, coming+l.coming(t, left, s.Fallback)
		// The total is short by each bystander only once, in whichever target.
		left.short -= min(t.bystanders().Older, left.short)
	}
	if a.futile {
		coming = 0
	}
	return max(lacking-a.evacuation.excused(all), 0), coming
}

// coming is how many of a target's requested replicas are not available, are no bystanders, and may yet start.
func (l *leg) coming(t *standing, e episode, f *Fallback) int64 {
	if !l.writable() {
		return 0
	}
	next, aside := l.next, e.excused(t.bystanders())
	if t.stranded > 0 || e.cornered && t.lacksNodes() {
		// A shrink takes the stranded first. What is added to them has no better prospect, nor has a probe that a quota keeps out.
		next, aside = min(next, l.Requested-t.stranded), max(aside-t.bystanders().Nodeless, 0)
	}
	n := max(next-l.credit-aside, 0)
	switch {
	case l.block == nil || l.block.Verdict != StartupTimeout || l.block.Phase == Returning:
		return n
	case e.predates(l.block, l.timeout(f)):
		return min(n, l.chosen())
	}
	return 0
}

// predates reports whether a block began before a replacement could have timed out, and so says nothing about those.
func (e *Evacuation) predates(b *Blocked, timeout time.Duration) bool {
	return e != nil && b.Verdict == StartupTimeout && b.Since.Before(e.Since.Add(timeout))
}

// chosen is how many replicas that serve are evacuating by someone's choice, which says nothing about their target.
func (a aside) chosen() int64 {
	return clamp(a.outside-a.whole.Reclaimed, 0, a.whole.EvacuatingAvailable)
}
