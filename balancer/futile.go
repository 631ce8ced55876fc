package balancer

import "time"

// A replica that runs and is unready wherever it starts, as a passive one is until it holds a lease, is no target's
// fault. It blocks one target after another. Once none is left to try, probes could only start more of the same.

// onlyUnready reports whether all the replicas that a target is short of run.
func (t *Target) onlyUnready() bool { return t.Unready >= t.Requested-t.up() }

// reviewed is a block with its Unready brought up to date. That is judged when a round or a rest ends,
// since any replica may run for a while before it is ready.
func (t *standing) reviewed(round time.Duration, now time.Time) Blocked {
	b, short := *t.block, t.up() < t.Requested
	switch {
	case t.news == stuck:
	case !short:
		b.Unready = b.Unready && t.gained == 0
	case b.Futile && b.Phase == Resting && !t.onlyUnready():
		// A replica that has been replaced gets one round to run again.
		b.Phase, b.Until = Retrying, now.Add(round)
	case !now.Before(b.Until), t.Nodeless > 0 && !b.Futile:
		b.Unready = t.onlyUnready()
	}
	return b
}

// findFutile marks the blocked targets that are not worth probing, and reports whether there are any.
func findFutile(f *Fallback, targets []standing, wanting int64, now time.Time) (found bool) {
	untried, unready, retried := wanting <= 0, 0, false
	for i := range targets {
		t := &targets[i]
		if t.block == nil {
			untried = untried || t.writable() && t.Weight > 0 && t.up() < t.Max
			continue
		}
		b := t.reviewed(max(t.timeout(f), shortestRound), now)
		if t.block = &b; b.Unready {
			unready, retried = unready+1, retried || b.Futile || b.Phase == Retrying && !now.Before(b.Until) && t.Unready > 0
		}
	}
	found = !untried && (unready > 1 || retried)
	for i := range targets {
		if t := &targets[i]; t.block != nil {
			if t.block.Futile = found && t.block.Unready; t.block.Futile && t.news != stuck && (t.onlyUnready() || t.block.Phase == Returning) {
				t.block.Phase = Resting
			}
		}
	}
	return found
}

func (t *standing) futile() bool { return t.block != nil && t.block.Futile }

// idle is the probing of a target where that is futile. While nothing serves, as in an outage of
// something that all replicas need, the substitutes stay, since any of them may be the first to be ready.
func (p prober) idle(t *standing, at position) probing {
	b := *t.block
	if t.news == stuck {
		b = p.next(b, stuck)
	}
	result := probing{block: &b, aim: max(at.aim, t.Min)}
	if !p.serving {
		result.aim = max(result.aim, min(t.Requested, t.credit+p.wanting))
	}
	if b.Phase == Retrying {
		result.wake = b.Until
	}
	if !b.UpSince.IsZero() {
		result.wake = earliest(result.wake, b.UpSince.Add(t.wait))
	}
	return result
}
