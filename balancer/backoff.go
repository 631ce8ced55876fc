package balancer

import "time"

// After a failed scale-up, the cluster autoscaler leaves a node group alone for a time, which each further failure doubles.
// A probe that stood would cause the next failure as soon as that time was over. Real demand would then find the group
// backed off long after its capacity had returned, and the autoscaler would remove no node for 10 minutes after each try.
//
// So such a target is probed only in rounds, which end when they are refused. In between it is Open, and new replicas try it first.

const (
	// firstBackOff is the autoscaler's default.
	firstBackOff = 5 * time.Minute
	// leeway is how long real demand has the group to itself, and so how much later than a standing probe a round may come.
	leeway = firstBackOff / 2
	// punctual is how late a round may begin.
	punctual = 30 * time.Second
)

// Invites reports whether new replicas try the target first, though it is blocked. The block may be nil.
func (b *Blocked) Invites() bool { return b != nil && b.BackedOff && b.Phase != Resting }

// backOff brings a block up to date with the autoscaler's back-off.
func (p prober) backOff(t *standing, b Blocked) Blocked {
	// All Balancers hold their later rounds at the same times. Otherwise one of them would always be probing.
	nextRound := p.now.Truncate(leeway).Add(leeway)
	switch {
	case t.BackedOff && !b.BackedOff:
		b.BackedOff, b.Phase, b.Until = true, Resting, p.now.Add(firstBackOff+leeway)
	case !b.BackedOff:
	case t.BackedOff && b.Phase != Resting:
		b.Phase, b.Until = Resting, nextRound
	case t.Nodeless > 0 && !t.BackedOff && b.Phase != Resting:
		// Something else keeps the nodes away, such as the group's maximum, and a standing probe does no harm.
		return p.rest(b)
	case b.Phase == Open && t.gained > 0:
		// New replicas have come up, so the round that follows is the return's first step.
		b.Until, b.Width = p.now, p.size.surge
	case b.Phase == Resting && p.wanting == 0 && !p.starting && !p.now.Before(b.Until.Add(-leeway)):
		b.Phase = Open
	}
	if b.BackedOff && b.between() && !p.waiting && p.now.After(b.Until.Add(punctual)) {
		b.Until = nextRound
	}
	return b
}

// opens is when a target that is backed off is next Open. It is zero if time alone does not decide that.
func (b *Blocked) opens(now time.Time) time.Time {
	if at := b.Until.Add(-leeway); b.BackedOff && b.Phase == Resting && now.Before(at) {
		return at
	}
	return time.Time{}
}
