package balancer

import "time"

// A node autoscaler can promise nodes to some of a target's replicas and refuse the rest. The refused ones block the target, and only
// they get substitutes. The others are awaited until their own start-up timeout, and so are new replicas that a blocked target invites.

// holds is how many replicas a blocked target is given.
func (b *Blocked) holds() int64 { return b.Room + b.Awaited }

// hopeful is how many of a target's replicas beyond some room have a node, or the promise of one.
func (t *Target) hopeful(room int64) int64 { return max(t.Requested-room-t.Nodeless, 0) }

// stillAwaited leaves out the replicas that have come up, have been refused or have run out of time.
func (t *standing) stillAwaited(now time.Time) Blocked {
	b := *t.block
	if b.Awaited = clamp(b.Awaited-t.gained, 0, t.hopeful(b.Room)); b.Awaited == 0 || !now.Before(b.AwaitedUntil) {
		b.Awaited, b.AwaitedUntil = 0, time.Time{}
	}
	return b
}

// await brings each blocked target's awaited replicas up to date.
func await(f *Fallback, targets []standing, total int64, now time.Time) {
	for i := range targets {
		t := &targets[i]
		if t.block != nil {
			t.block = new(t.stillAwaited(now))
		}
		total -= t.running()
	}
	for i := range targets {
		// What was requested longer ago than the timeout is not invited again.
		t := &targets[i]
		if !t.block.Invites() || t.Nodeless > 0 || total <= 0 || t.lapsed(now) {
			continue
		}
		n := clamp(t.Max-t.block.holds(), 0, total)
		if total -= n; n > 0 {
			t.block.Awaited += n
			t.block.AwaitedUntil = earliest(t.block.AwaitedUntil, now.Add(t.timeout(f)))
		}
	}
}

// lapsed reports whether the replicas that a target awaited have run out of time since the last decision.
func (t *standing) lapsed(now time.Time) bool {
	was := t.Memory.Blocked
	return was != nil && was.Awaited > t.gained && !now.Before(was.AwaitedUntil)
}
