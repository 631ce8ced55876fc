package twins

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
)

// judgeEvery is how often a running pair is judged. It ends at its first fault, so that a runaway does not slow the others.
const judgeEvery = 2 * time.Second

// script is all that there is to know about a pair before it runs.
type script struct {
	name string
	workload
	fleet  fleet
	events []event
	// shortened, if set, replaces the timeouts that init writes. A field that is 0 is left out.
	shortened timeouts
	// alone keeps the next pair from starting until the last event, and not only until the first.
	alone bool
	// expect, if set, is what the script asks for beyond the comparison.
	expect expectation
}

func (s *script) needsOwnController() bool {
	return slices.ContainsFunc(s.events, func(e event) bool { return e.hitsController })
}

func (s *script) timeouts() timeouts { return cmp.Or(s.shortened, initTimeouts) }

// fallbackTime is how long a pool that has no node is waited for.
func (s *script) fallbackTime() time.Duration {
	return seconds(cmp.Or(s.timeouts().unschedulable, s.timeouts().startup))
}

// length is a guess at how long the pair takes.
func (s *script) length() (total time.Duration) {
	for _, e := range s.events {
		total += e.pause
	}
	if s.passive {
		total += 2 * seconds(s.timeouts().startup)
	}
	return total
}

type pair struct {
	*script
	managed, plain *side
	began          time.Time
	// played has the time of each event so far.
	played []time.Time
}

// running and settingUp have a place for each pair that may be in that state.
var running, settingUp chan struct{}

var pairsMade atomic.Int64

// playAll runs each script as a subtest, the longest first.
func playAll(t *testing.T, scripts []*script, adopted bool) {
	slices.SortStableFunc(scripts, func(a, b *script) int { return cmp.Compare(b.length(), a.length()) })
	var all sync.WaitGroup
	for _, s := range scripts {
		running <- struct{}{}
		settingUp <- struct{}{}
		awaitCalm(t.Context())
		all.Go(func() {
			admitNext := sync.OnceFunc(func() { <-settingUp })
			defer func() { admitNext(); <-running }()
			t.Run(s.name, func(t *testing.T) { play(t, s, adopted, admitNext) })
		})
	}
	all.Wait()
}

func play(t *testing.T, s *script, adopted bool, admitNext func()) {
	number := pairsMade.Add(1)
	p := &pair{script: s, managed: newSide(fmt.Sprint("managed-", number), s), plain: newSide(fmt.Sprint("plain-", number), s), began: time.Now()}
	p.managed.managed = adopted
	ctx, cancel := context.WithCancel(t.Context())
	c, err := p.run(ctx, admitNext)
	if err == nil && s.expect != nil {
		if err := s.expect(ctx, p); err != nil {
			c.fault(unexpected, time.Now(), err.Error())
		}
	}
	if err == nil && adopted && len(c.faults) == 0 {
		err = p.judgeIncidents(ctx, c)
	}
	var story string
	if err != nil || len(c.faults) > 0 || *timelines {
		story = p.story(ctx, c)
	}
	cancel()
	if err = errors.Join(err, p.both(func(s *side) error { return s.tearDown(t.Context()) })); err != nil {
		c.fault(harnessFailed, time.Now(), err.Error())
	}
	if results.add(s.name, c); len(c.faults) > 0 {
		t.Errorf("\n%s%s", c.verdict(), story)
	} else if *timelines {
		t.Log("\n" + story)
	}
}

func (p *pair) both(do func(*side) error) error {
	var group errgroup.Group
	group.Go(func() error { return do(p.managed) })
	group.Go(func() error { return do(p.plain) })
	return group.Wait()
}

func (p *pair) run(ctx context.Context, admitNext func()) (*comparison, error) {
	if err := p.both(func(s *side) error { return s.setUp(ctx) }); err != nil {
		return p.compare(), fmt.Errorf("set up: %w", err)
	}
	p.began = time.Now()
	for i, e := range p.events {
		if e.when != nil && !p.managed.await(ctx, setUpLimit, e.when) {
			c := p.compare()
			c.fault(unexpected, time.Now(), "the managed copy had not got to where the script would "+e.name)
			return c, nil
		}
		for due := time.Now().Add(e.pause); time.Now().Before(due) && sleep(ctx, min(time.Until(due), judgeEvery)); {
			if c := p.compare(); len(c.faults) > 0 {
				return c, nil
			}
		}
		p.played = append(p.played, time.Now())
		err := p.both(func(s *side) error { return e.do(ctx, s) })
		if found, is := errors.AsType[finding](err); is {
			c := p.compare()
			c.fault(found.kind, time.Now(), found.text)
			return c, nil
		} else if err != nil {
			return p.compare(), fmt.Errorf("%s: %w", e.name, err)
		}
		if !p.alone || i == len(p.events)-1 {
			admitNext()
		}
	}
	return p.awaitRest(ctx), nil
}

// compare judges the time from the first event until now.
func (p *pair) compare() *comparison {
	now := time.Now()
	window := func(s *side) history {
		h := s.history().between(p.began, now)
		h[0].was, h[0].is = pod{}, pod{}
		end := h.last()
		end.at, end.was, end.is = now, pod{}, pod{}
		return append(h, end)
	}
	c := &comparison{
		script: p.script, managed: window(p.managed), plain: window(p.plain), began: p.began, adopted: p.managed.managed,
		faults: map[kind]string{}, used: map[excuse]bool{},
	}
	c.judge()
	return c
}

// awaitRest ends once the managed copy has been still for longer than any timer that may be running, or is found to be worse.
func (p *pair) awaitRest(ctx context.Context) *comparison {
	const leastStill = 10 * time.Second
	lastEvent := time.Now()
	for {
		sleep(ctx, judgeEvery)
		c, now := p.compare(), time.Now()
		f := c.managed.last()
		// Two fallbacks, one return, and a move or a rollout of one pod at a time.
		step := podStart + time.Second
		if p.slowExits {
			step += slowExit
		}
		patience := 2*p.fallbackTime() + seconds(p.timeouts().returnAfter) + time.Duration(2*f.desired)*step + leastStill
		late := c.overdue(lastEvent, now, patience, func() allowance {
			granted := c.forRest()
			if p.passive {
				granted[neverReady] = c.forEviction(lastEvent, now)[neverReady]
			}
			return granted
		})
		still := leastStill
		if c.forRest().total() > 0 && c.adopted && now.Sub(lastEvent) < c.forRest().total() {
			still += seconds(p.timeouts().startup)
		} else if f.count(pod.pending) > 0 && c.adopted && now.Sub(lastEvent) < patience {
			still += p.fallbackTime()
		}
		changed := c.lastChange()
		k, why := c.unrest()
		switch {
		case len(c.faults) > 0, k == "" && now.Sub(changed) > still && now.Sub(lastEvent) > leastStill:
			return c
		case late && k != "":
			c.fault(k, now, why)
			return c
		case late && now.Sub(changed) < judgeEvery:
			c.fault(restless, now, "pods were still coming and going")
			return c
		}
	}
}
