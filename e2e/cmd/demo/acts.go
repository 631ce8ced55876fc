package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/evenkeel/evenkeel/e2e/internal/fixture"
	"github.com/evenkeel/evenkeel/e2e/internal/observe"
	"github.com/evenkeel/evenkeel/internal/cli/render"
)

// What web.yaml asks for.
const (
	onDemand, spot = "on-demand", "spot"
	total, surge   = 100, 25
)

const (
	notice = 15 * time.Second
	// outage is how long the pool then stays away.
	outage = 5 * time.Second
)

// An act is what the picture shows of one part of the demo.
type act struct {
	title, result string
	record        observe.Record
	events        []event
}

type event struct {
	label string
	at    time.Time
}

func (s *stage) move(ctx context.Context) (act, error) {
	say(render.Bold, "Act 1: move %d replicas from %s to %s", total, onDemand, spot)
	r, err := s.scene(ctx, allOn(spot), func() error { return s.kubectl(ctx, "balancer", "prefer", "web", spot) })
	if err != nil {
		return act{}, err
	}
	result := fmt.Sprintf("Fewest available %d, most requested %d", r.Fewest(), r.Most())
	say(render.Green, "%s, as watches on the pods and the Deployment saw it. The move took %s.", result, length(r))
	return act{"A move", result, r, []event{{"prefer spot", r[0].At}}}, check(r, total+surge)
}

func (s *stage) reclaim(ctx context.Context) (act, error) {
	say(render.Bold, "Act 2: the cloud reclaims every %s node, with %s of notice", spot, notice)
	gone := make(chan error, 1)
	replaced := func(now observe.Sample) bool { return now.Targets[onDemand].Available == total }
	out, err := s.scene(ctx, func(now observe.Sample) bool { return len(gone) > 0 && replaced(now) }, func() error {
		time.AfterFunc(notice, func() { gone <- s.pool(spot).Lose(ctx) })
		return s.pool(spot).Warn(ctx)
	})
	if err != nil {
		return act{}, err
	}
	// Replacements are outside the ceiling.
	if err := errors.Join(<-gone, check(out, 2*total)); err != nil {
		return act{}, err
	}
	took := length(out[:slices.IndexFunc(out, replaced)+1])
	say(render.Green, "Every replica was replaced %s after the notice, and the nodes went empty. Fewest available %d.", took, out.Fewest())

	time.Sleep(outage)
	say(render.Bold, "The %s pool comes back. The probe starts, and the replicas follow in steps that double.", spot)
	back, err := s.scene(ctx, allOn(spot), func() error { return s.pool(spot).Add(ctx, fixture.Unlimited) })
	if err != nil {
		return act{}, err
	}
	say(render.Green, "Fewest available %d, most requested %d on the way back, which took %s.", back.Fewest(), back.Most(), length(back))
	whole := slices.Concat(out, back)
	return act{
		"A spot reclaim", fmt.Sprintf("Replaced %s after the notice; fewest available %d", took, whole.Fewest()),
		whole, []event{{"notice", out[0].At}, {"nodes go", out[0].At.Add(notice)}, {"pool returns", back[0].At}},
	}, check(back, total+2*surge) // probes are outside the ceiling, and a round of them is at most a surge wide
}

// allOn is reached when one target has the whole total and there is no other pod.
func allOn(target string) func(observe.Sample) bool {
	return func(now observe.Sample) bool {
		return now.Targets[target] == observe.Count{Pods: total, Available: total} && now.Available() == total && now.Requested() == total
	}
}

func check(r observe.Record, ceiling int) error {
	if r.Fewest() < total || r.Most() > ceiling {
		return fmt.Errorf("a guarantee was broken: want at least %d available and at most %d requested, saw %d and %d:\n%s", total, ceiling, r.Fewest(), r.Most(), r)
	}
	return nil
}

func length(r observe.Record) time.Duration { return r[len(r)-1].At.Sub(r[0].At).Round(time.Second) }
