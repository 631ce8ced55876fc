package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/evenkeel/evenkeel/e2e/internal/fixture"
	"github.com/evenkeel/evenkeel/e2e/internal/observe"
	"github.com/evenkeel/evenkeel/internal/render"
)

// What web.yaml asks for.
const (
	onDemand, spot = "on-demand", "spot"
	total, surge   = 100, 25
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
	say(render.Green, "%s, as watches on the pods and Deployments saw it. The move took %s.", result, length(r))
	return act{"A move", result, r, []event{{"prefer spot", r[0].At}}}, check(r, total, total+surge)
}

func (s *stage) fallback(ctx context.Context) (act, error) {
	say(render.Bold, "Act 2: the %s pool is lost, with every pod on it", spot)
	healed := func(now observe.Sample) bool {
		return now.Targets[onDemand].Available == total && now.Targets[spot].Requested < surge
	}
	outage, err := s.scene(ctx, healed, func() error { return s.pool(spot).Lose(ctx) })
	if err != nil {
		return act{}, err
	}
	healing := length(outage)
	say(render.Green, "Healed in %s, of which 10s is the startup timeout. The stuck pods are withdrawn, down to a probe.", healing)
	// Stuck replicas are outside the ceiling, so only the substitutes are held to it.
	if err := errors.Join(check(outage.Of(onDemand), 0, total+surge), checkWithdrawal(outage)); err != nil {
		return act{}, err
	}

	say(render.Bold, "The %s pool comes back. The probe starts, and the replicas follow in steps that double.", spot)
	back, err := s.scene(ctx, allOn(spot), func() error { return s.pool(spot).Add(ctx, fixture.Unlimited) })
	if err != nil {
		return act{}, err
	}
	say(render.Green, "Fewest available %d, most requested %d on the way back, which took %s.", back.Fewest(), back.Most(), length(back))
	return act{
		"A fallback", fmt.Sprintf("Healed in %s with a 10s timeout; fewest %d on the way back", healing, back.Fewest()),
		slices.Concat(outage, back), []event{{"spot pool lost", outage[0].At}, {"pool returns", back[0].At}},
	}, check(back, total, total+2*surge) // probes are outside the ceiling, and a round of them is at most a surge wide
}

// allOn is reached when one target has the whole total and there is no other pod.
func allOn(target string) func(observe.Sample) bool {
	return func(now observe.Sample) bool {
		return now.Targets[target] == observe.Count{Requested: total, Pods: total, Available: total} && now.Available() == total && now.Requested() == total
	}
}

func check(r observe.Record, floor, ceiling int) error {
	if r.Fewest() < floor || r.Most() > ceiling {
		return fmt.Errorf("a guarantee was broken: want at least %d available and at most %d requested, saw %d and %d:\n%s", floor, ceiling, r.Fewest(), r.Most(), r)
	}
	return nil
}

// checkWithdrawal fails if a stuck replica went before its substitute was available.
func checkWithdrawal(r observe.Record) error {
	if early := r.From(func(s observe.Sample) bool { return s.Targets[spot].Requested+s.Targets[onDemand].Available < total }); early != nil {
		return fmt.Errorf("a guarantee was broken: stuck replicas were withdrawn ahead of their substitutes: %s", early[0])
	}
	return nil
}

func length(r observe.Record) time.Duration { return r[len(r)-1].At.Sub(r[0].At).Round(time.Second) }
