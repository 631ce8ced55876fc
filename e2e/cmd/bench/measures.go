package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/evenkeel/evenkeel/e2e/internal/cluster"
	"github.com/evenkeel/evenkeel/e2e/internal/proxy"
)

// firstPass lasts until every Balancer has a status.
func (b *bench) firstPass(ctx context.Context) error {
	done, start := b.countCPU("First pass"), time.Now()
	if err := b.startController(ctx, ""); err != nil {
		return err
	}
	last, err := b.awaitWrites(ctx, start, "status", *balancers, anyName)
	if err != nil {
		return err
	}
	done()
	if b.pools {
		b.add("First pass over all Balancers, while they adopt and move their pods", seconds(last.Sub(start)), "")
		return b.awaitReady(ctx)
	}
	b.add("First pass over all Balancers after start", seconds(last.Sub(start)), "under 5 s")
	return b.awaitQuiet(ctx)
}

func (b *bench) rest(ctx context.Context) error { return b.countAtRest(ctx, "At rest") }

func (b *bench) countAtRest(ctx context.Context, name string) error {
	done, start := b.countCPU(name), time.Now()
	if err := b.pause(ctx, *restTime); err != nil {
		return err
	}
	done()
	requests, err := b.audit.since(start)
	b.add(fmt.Sprintf("%s: API requests a minute, watches and leases aside (over %v)", name, *restTime),
		fmt.Sprintf("%.0f", float64(len(requests))/time.Since(start).Minutes()), "0")
	return err
}

func (b *bench) pause(ctx context.Context, length time.Duration) error {
	start := time.Now()
	return b.await(ctx, 50*time.Millisecond, func() (bool, error) { return time.Since(start) >= length, nil })
}

func (b *bench) memory(context.Context) error {
	b.addMemory("Resident memory")
	return nil
}

func (b *bench) addMemory(name string) {
	goal := "under 60 MiB"
	if b.pools {
		goal = "under 70 MiB"
	} else if b.fleet {
		goal = "under 80 MiB"
	}
	status := fmt.Sprintf("/proc/%d/status", b.controller.PID())
	b.add(name, fmt.Sprintf("%.1f MiB (%.1f MiB of it anonymous; peak %.1f MiB)",
		mebibytes(status, "VmRSS"), mebibytes(status, "RssAnon"), mebibytes(status, "VmHWM")), goal)
}

// crowd compares two fresh processes, since a process that has worked holds more.
func (b *bench) crowd(ctx context.Context) error {
	var resident [2]float64
	for i, pods := range []int{*unrelated, *unrelated * 10} {
		if err := errors.Join(b.createUnrelated(ctx, *unrelated, pods), b.restart(ctx, ""), b.pause(ctx, 5*time.Second)); err != nil {
			return err
		}
		resident[i] = mebibytes(fmt.Sprintf("/proc/%d/status", b.controller.PID()), "VmRSS")
	}
	b.add(fmt.Sprintf("Resident memory after a restart, with %d and with %d unrelated pods", *unrelated, *unrelated*10),
		fmt.Sprintf("%.1f and %.1f MiB (%+.1f%%)", resident[0], resident[1], 100*(resident[1]/resident[0]-1)), "within 10%")
	return nil
}

// restart returns once a new controller has served a change.
func (b *bench) restart(ctx context.Context, kubeconfig string) error {
	if err := b.startController(ctx, kubeconfig); err != nil {
		return err
	}
	if err := b.settle(ctx); err != nil {
		return err
	}
	if _, err := b.react(ctx, 0, raisedDemand); err != nil {
		return err
	}
	return b.restore(ctx)
}

func (b *bench) react(ctx context.Context, i, demand int) (time.Duration, error) {
	return b.timeWrite(ctx, firstTarget(i), func() error {
		_, err := b.setDemand(ctx, i, demand)
		return err
	})
}

// timeWrite times one change, from the API server's answer to it until its answer to the write to the target.
func (b *bench) timeWrite(ctx context.Context, target string, change func() error) (time.Duration, error) {
	sent := time.Now()
	if err := change(); err != nil {
		return 0, err
	}
	changed := time.Now()
	written, err := b.awaitWrites(ctx, sent, "scale", 1, func(name string) bool { return name == target })
	return written.Sub(changed), err
}

// reactions changes the Balancers from the first one on in turn: all up, then all down.
func (b *bench) reactions(ctx context.Context, first int) (string, error) {
	var times []time.Duration
	for n, count := 0, *balancers-first; n < *samples; n++ {
		took, err := b.react(ctx, first+n%count, raisedDemand-n/count%2)
		if err := errors.Join(err, b.pause(ctx, 100*time.Millisecond)); err != nil {
			return "", err
		}
		times = append(times, took)
	}
	return percentiles(times), nil
}

func percentiles(times []time.Duration) string {
	slices.Sort(times)
	percentile := func(p int) float64 { return times[(len(times)*p+99)/100-1].Seconds() * 1000 }
	return fmt.Sprintf("median %.1f ms, p99 %.1f ms, worst %.1f ms", percentile(50), percentile(99), percentile(100))
}

func (b *bench) latency(ctx context.Context) error {
	done := b.countCPU("Single changes")
	result, err := b.reactions(ctx, 0)
	if err != nil {
		return err
	}
	done()
	b.add(fmt.Sprintf("From a change of `spec.replicas` to the target's write (%d changes)", *samples), result, "median under 50 ms")
	return b.restore(ctx)
}

// cost counts every request from a change of demand until the controller is at rest again.
func (b *bench) cost(ctx context.Context) error {
	n := min(*samples, *balancers)
	for _, way := range []struct {
		name  string
		pause time.Duration
	}{{"one at a time", 150 * time.Millisecond}, {"all at once", 0}} {
		start := time.Now()
		for _, demand := range []int{raisedDemand, usualDemand} {
			changed := time.Now()
			for i := range n {
				_, err := b.setDemand(ctx, i, demand)
				if err := errors.Join(err, b.pause(ctx, way.pause)); err != nil {
					return err
				}
			}
			_, err := b.awaitWrites(ctx, changed, "scale", n, anyName)
			if err := errors.Join(err, b.pause(ctx, 5*time.Second), b.awaitQuiet(ctx)); err != nil {
				return err
			}
		}
		requests, err := b.audit.since(start)
		if err != nil {
			return err
		}
		b.add(fmt.Sprintf("API requests for a change of demand (%d up and %[1]d down, %s)", n, way.name),
			fmt.Sprintf("%.2f each: %s", float64(len(requests))/float64(2*n), tally(requests)), "4")
	}
	return b.settle(ctx)
}

func (b *bench) burst(ctx context.Context) error {
	done, start := b.countCPU("All at once"), time.Now()
	if err := b.setDemands(ctx, *balancers, raisedDemand); err != nil {
		return err
	}
	changed := time.Since(start)
	last, err := b.awaitWrites(ctx, start, "scale", *balancers, anyName)
	if err != nil {
		return err
	}
	done()
	requests, err := b.audit.since(start)
	b.add("All Balancers changed at once, from the first change to the last write",
		fmt.Sprintf("%s (making the changes took %s)", seconds(last.Sub(start)), seconds(changed)), "under 5 s")
	b.add("Requests in that time", tally(slices.DeleteFunc(requests, func(r request) bool { return r.Answered.After(last) })), "")
	return errors.Join(err, b.restore(ctx))
}

// proxied starts a proxy, and returns a kubeconfig with which a controller goes through it.
func (b *bench) proxied(ctx context.Context) (*proxy.Proxy, string, error) {
	kubeconfig, err := b.KubeconfigFor(ctx, cluster.ControllerNamespace, cluster.ControllerAccount)
	if err != nil {
		return nil, "", err
	}
	p, err := proxy.Start(b.Config, 1)
	if err != nil {
		return nil, "", err
	}
	return p, kubeconfig, p.Redirect(kubeconfig)
}

// isolation times healthy Balancers while the requests for other Balancers' targets hang or fail.
func (b *bench) isolation(ctx context.Context) error {
	p, kubeconfig, err := b.proxied(ctx)
	if err != nil {
		return err
	}
	defer p.Close()
	if err := b.restart(ctx, kubeconfig); err != nil {
		return err
	}
	many := min(2*workers, *balancers/2)
	for _, c := range []struct {
		trouble string
		kind    proxy.Kind
		targets int
	}{{"in trouble", "", 0}, {"hanging", proxy.Slow, 1}, {"hanging", proxy.Slow, many}, {"failing", proxy.Fail, many}} {
		fault := proxy.Fault{Kind: c.kind, Share: 1, Match: func(path string) bool { return isFirstTarget(path, c.targets) }}
		if c.kind == proxy.Slow {
			fault.Delay = time.Minute
		}
		p.Set(fault)
		if err := errors.Join(b.setDemands(ctx, c.targets, raisedDemand), b.await(ctx, 10*time.Millisecond, func() (bool, error) {
			return c.targets == 0 || p.Hits() > 0, nil
		})); err != nil {
			return err
		}
		result, err := b.reactions(ctx, many)
		p.Set(proxy.Fault{})
		if err := errors.Join(err, b.restore(ctx)); err != nil {
			return err
		}
		b.add(fmt.Sprintf("Change to write through a proxy, with %d other targets %s", c.targets, c.trouble), result, "no delay")
	}
	return b.restart(ctx, "")
}

// isFirstTarget reports whether a path names the first target of one of the first n Balancers.
func isFirstTarget(path string, n int) bool {
	for i := range n {
		if strings.Contains(path, "/deployments/"+firstTarget(i)) {
			return true
		}
	}
	return false
}

func seconds(d time.Duration) string { return fmt.Sprintf("%.2f s", d.Seconds()) }
