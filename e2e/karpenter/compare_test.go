package karpenter_test

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/evenkeel/evenkeel/e2e/internal/observe"
)

// trial is one row of the table, which is played once with Karpenter alone and once with Evenkeel.
type trial struct {
	name     string
	replicas int
	budget   string
	play     func(t *testing.T, c trial, evenkeel bool) tally
	// alone is false for a case that is played only with Evenkeel.
	alone bool
	// judge has what is expected of Evenkeel's tally, beside Karpenter's.
	judge func(with, alone tally) []string
}

func trials() (all []trial) {
	for _, c := range []trial{{name: "consolidation", play: consolidation}, {name: "drift", play: drift}, {name: "expiry", play: expiry}, {name: "interruption", play: interruption}} {
		for _, c.replicas = range []int{1, 12} {
			for _, c.budget = range []string{"", "--max-unavailable=1"} {
				c.alone, c.judge = true, costsNothing
				all = append(all, c)
			}
		}
	}
	return append(all,
		trial{"scale-up", 24, "", scaleUp, true, noMoreNodes},
		trial{"shortage", 8, "", shortage, true, losesNothing},
		trial{"return", 12, "", comeback, false, losesNothing},
		trial{"drift-beside-probe", 4, "--max-unavailable=1", driftBesideProbe, false, losesNothing},
		trial{"drift", 1, "--min-available=1", drift, false, losesNothing},
		trial{"drift", 12, "--min-available=12", drift, false, losesNothing},
	)
}

func failed(checks map[string]bool) (faults []string) {
	for fault, found := range checks {
		if found {
			faults = append(faults, fault)
		}
	}
	return faults
}

func losesNothing(with, _ tally) []string {
	return failed(map[string]bool{"replicas were lost": with.lost > 0})
}

func noMoreNodes(with, alone tally) []string {
	return failed(map[string]bool{
		"an on-demand node was launched": with.onDemand > 0,
		"more than 1.5 times the nodes":  2*with.nodes > 3*alone.nodes,
		"more than 1.25 times the pods":  4*with.pods > 5*alone.pods,
	})
}

func costsNothing(with, alone tally) []string {
	return append(losesNothing(with, alone), noMoreNodes(with, alone)...)
}

func TestSideBySide(t *testing.T) {
	var mu sync.Mutex
	all, tallies := trials(), map[string]tally{}
	nameOf := func(c trial, evenkeel bool) string {
		return fmt.Sprint(c.name, "-", c.replicas, strings.TrimPrefix(c.budget, "-"), map[bool]string{false: "-alone"}[evenkeel])
	}
	// Clean-ups run once the parallel cases have ended.
	t.Cleanup(func() {
		table := "| Case | Replicas | Budget | Replica-seconds lost | Nodes launched | On-demand | Pods started | Seconds |\n"
		for _, c := range all {
			with, played := tallies[nameOf(c, true)]
			alone, compared := tallies[nameOf(c, false)]
			if !played {
				continue
			}
			table += row(c, with, alone, compared)
			if faults := c.judge(with, alone); len(faults) > 0 && compared == c.alone {
				slices.Sort(faults)
				t.Errorf("%s: %s", nameOf(c, true), strings.Join(faults, "; "))
			}
		}
		t.Logf("Karpenter alone / with Evenkeel:\n%s", table)
	})
	for _, c := range all {
		for _, evenkeel := range []bool{false, true} {
			if !evenkeel && !c.alone {
				continue
			}
			t.Run(nameOf(c, evenkeel), func(t *testing.T) {
				t.Parallel()
				result := c.play(t, c, evenkeel)
				mu.Lock()
				defer mu.Unlock()
				tallies[nameOf(c, evenkeel)] = result
			})
		}
	}
}

func row(c trial, with, alone tally, compared bool) string {
	cells := []string{c.name, fmt.Sprint(c.replicas), c.budget}
	for _, figure := range []func(tally) float64{
		func(t tally) float64 { return t.lost }, func(t tally) float64 { return float64(t.nodes) }, func(t tally) float64 { return float64(t.onDemand) },
		func(t tally) float64 { return float64(t.pods) }, func(t tally) float64 { return t.took.Seconds() },
	} {
		cell := fmt.Sprintf("%.0f", figure(with))
		if compared {
			cell = fmt.Sprintf("%.0f / %s", figure(alone), cell)
		}
		cells = append(cells, cell)
	}
	return "| " + strings.Join(cells, " | ") + " |\n"
}

// consolidation leaves room for all the pods on other nodes, which cannot be removed themselves.
func consolidation(t *testing.T, c trial, evenkeel bool) tally {
	s, nodes := newService(t, c.replicas, evenkeel, ""), (c.replicas+perNode-1)/perNode
	s.deployment("ballast", nodes, "1800m", "", "")
	s.deployment("anchor", nodes, "50m", `karpenter.sh/do-not-disrupt: "true"`,
		"affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: anchor}}}]}}")
	s.await("neighbours", func() bool { return s.available("ballast")+s.available("anchor") == 2*nodes })
	s.start(c.budget)
	s.kubectl("delete", "deployment", "ballast")
	defer s.expectNeverBlocked()
	return s.rest("consolidation", s.movedOff)
}

const drifted = "{template: {metadata: {labels: {image: patched}}}}"

func drift(t *testing.T, c trial, evenkeel bool) tally {
	s := newService(t, c.replicas, evenkeel, "")
	s.start(c.budget)
	s.editPool("spot", drifted)
	defer s.expectNeverBlocked()
	return s.rest("drift", s.movedOff)
}

// expiry ends the first nodes together. The later ones last, and that difference is kept from counting as drift.
func expiry(t *testing.T, c trial, evenkeel bool) tally {
	s := newService(t, c.replicas, evenkeel, "200s")
	s.start(c.budget)
	s.editPool("spot", `{template: {spec: {expireAfter: Never}}, disruption: {budgets: [{nodes: 10%}, {nodes: "0", reasons: [Drifted]}]}}`)
	s.await("expiry", func() bool { return s.claims()[0].GetDeletionTimestamp() != nil || s.pods+s.nodes > 0 })
	s.began = s.sampled
	defer s.expectNeverBlocked()
	return s.rest("new nodes", s.movedOff)
}

func interruption(t *testing.T, c trial, evenkeel bool) tally {
	s := newService(t, c.replicas, evenkeel, "")
	s.start(c.budget)
	s.interrupt(firstDrifts, s.usedNodes()[0])
	defer s.expectNeverBlocked()
	return s.rest("replacements", func() bool { return s.pods > 0 })
}

// scaleUp asks for more pods than Karpenter makes promises to at once.
func scaleUp(t *testing.T, c trial, evenkeel bool) tally {
	s := newService(t, perNode, evenkeel, "")
	s.start(c.budget)
	s.beginAfter(firstDrifts)
	s.replicas = c.replicas
	s.kubectl("scale", "deployment", "web", fmt.Sprint("--replicas=", c.replicas))
	defer s.expectNeverBlocked()
	return s.rest("new pods", func() bool { return s.pods > 0 })
}

// loseSpot interrupts every spot node, and lets no other be launched.
func (s *service) loseSpot() {
	s.editPool("spot", `{limits: {cpu: "0"}}`)
	s.interrupt(firstInterruptions, s.usedNodes()...)
	s.await("on-demand pods", func() bool { return s.available("web") == s.replicas })
}

// shortage does not wait for rest, since probes go on.
func shortage(t *testing.T, c trial, evenkeel bool) tally {
	s := newService(t, c.replicas, evenkeel, "")
	s.start(c.budget)
	s.loseSpot()
	s.sample()
	s.took = s.changed.Sub(s.began)
	s.Logf("all replaced %.1f s after the notice", s.replaced.Seconds())
	return s.tally
}

func comeback(t *testing.T, c trial, evenkeel bool) tally {
	s := newService(t, c.replicas, evenkeel, "")
	s.start(c.budget)
	s.loseSpot()
	s.mark()
	s.editPool("spot", "{limits: null}")
	return s.rest("return", s.movedOff)
}

func driftBesideProbe(t *testing.T, c trial, evenkeel bool) tally {
	s := newService(t, c.replicas, evenkeel, "")
	s.start(c.budget)
	s.loseSpot()
	s.mark()
	delete(s.old, "")
	if !slices.ContainsFunc(s.podsOf("web"), func(pod corev1.Pod) bool { return !observe.Available(&pod) }) {
		t.Fatal("want a pending probe")
	}
	s.editPool("on-demand", drifted)
	s.await("drift", s.movedOff)
	s.took = s.changed.Sub(s.began)
	return s.tally
}
