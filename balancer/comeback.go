package balancer

import "time"

// leastGrownWait is the first wait for a target that had none: there is no doubling 0.
const leastGrownWait = 5 * time.Second

// comeback is how long a blocked target's probes must stay up, and what that depends on.
type comeback struct {
	wait time.Duration
	// returned is when replicas last returned, unless the target has failed since.
	returned time.Time
}

// recallComeback doubles the wait of a target that has failed again soon after a return.
func recallComeback(m TargetMemory, f *Fallback, news event, now time.Time) comeback {
	c := comeback{wait: max(f.ReturnAfter, min(m.ReturnAfter, f.MaxReturnAfter)), returned: m.Returned}
	switch {
	case news != stuck && news != lost:
		return c
	case c.recent(f, now):
		return comeback{wait: max(min(max(2*c.wait, leastGrownWait), f.MaxReturnAfter), f.ReturnAfter)}
	case news == stuck || !c.returned.IsZero():
		return comeback{wait: f.ReturnAfter}
	}
	return c
}

func (c comeback) recent(f *Fallback, now time.Time) bool {
	return !c.returned.IsZero() && now.Before(c.forgotten(f))
}

// forgotten is when the last return no longer makes the wait grow. It is zero if there has been none.
func (c comeback) forgotten(f *Fallback) time.Time {
	if c.returned.IsZero() {
		return time.Time{}
	}
	return c.returned.Add(f.MaxReturnAfter)
}

// remembered is what the next decision needs of a target's comeback, given the block that now stands.
func (t *standing) remembered(f *Fallback, block *Blocked, now time.Time) (c comeback) {
	if f.MaxReturnAfter <= f.ReturnAfter {
		return comeback{}
	}
	if c = t.comeback; t.news == proved || t.block != nil && block == nil {
		c.returned = now
	}
	if block == nil && !c.recent(f, now) {
		return comeback{}
	}
	return c
}
