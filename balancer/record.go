package balancer

import "time"

// Spot capacity that has lasted long tends to last, and capacity that has just come back tends to go again. So a
// target is expected to hold its replicas for as long as it usually has, and for as long again as it has this time.

const (
	// horizon is how far ahead a saving counts, and what is expected of a target with no record. Prices are for this long.
	horizon = time.Hour
	// longestLife is where all targets count as equally good.
	longestLife = 30 * 24 * time.Hour
	// recall is roughly how many of a target's losses its usual time rests on.
	recall = 4
)

func (r Record) usual() time.Duration {
	if r.Usual <= 0 {
		return horizon
	}
	return min(max(r.Usual, time.Second), longestLife)
}

// life is how much longer the target was expected to hold replicas when something last happened.
// It does not grow in between, so that time alone never spreads the replicas anew.
func (r Record) life() time.Duration { return r.usual() + r.Age }

// expects is from when the target is expected to hold replicas for so long. That also comes for
// one that has none: its record fades, or a saving would never be tried again.
func (r Record) expects(life time.Duration) time.Time {
	if life <= r.usual() {
		return time.Time{}
	}
	return r.Since.Add(life - r.usual())
}

func (r Record) age(now time.Time) time.Duration {
	return min(max(now.Sub(r.Since), 0), longestLife).Truncate(time.Second)
}

// learn brings a target's record up to date. Only a reclaim or a block is the target's doing: a replica may also crash, or be drained.
func (t *standing) learn(eventful bool, now time.Time) Record {
	r, gone := t.Memory.Record, t.reclaimed
	if !t.writable() {
		return r
	}
	if t.news == stuck || t.news == lost {
		if gone, r.Usual = max(gone, r.Held-t.up()), r.usual(); t.up() > 0 {
			r.Shown = t.up()
		}
	}
	if gone = min(gone, r.Held); gone > 0 {
		// To lose a part counts for that part, so that a large pool is not blamed for each of its nodes.
		part, age := float64(gone)/float64(r.Held), r.age(now)
		r.Usual = max(r.usual()+time.Duration(part*float64(age-r.usual())/recall), time.Second).Truncate(time.Second)
		r.Since, r.Held, r.Losses = now.Add(-time.Duration((1-part)*float64(age)).Truncate(time.Second)), r.Held-gone, min(r.Losses+1, Unlimited)
	}
	if r.Held == 0 && t.credit > 0 {
		r.Since = now
	}
	if r.Held, r.Shown = max(r.Held, t.credit), max(r.Shown, t.credit); r.Held == 0 {
		r.Age = 0
	} else if eventful {
		r.Age = r.age(now)
	}
	return r
}

// after is the record once the target has been asked for that many replicas.
func (r Record) after(requested int64, now time.Time) Record {
	if requested == 0 && r.Held > 0 {
		if r.Usual > 0 {
			// It would have held them for at least this long.
			r.Usual = max(r.Usual, r.age(now))
		}
		r.Since, r.Age = now, 0
	}
	r.Held = min(r.Held, requested)
	return r
}

// proven is how many replicas a target can be counted on to start. One that has never failed is taken at its word.
func (t *standing) proven() int64 {
	switch {
	case t.Reclaimed > 0, t.record.Usual > 0 && t.credit == 0:
		return t.running()
	case t.record.Usual == 0:
		return Unlimited
	}
	return max(t.record.Shown, t.running())
}
