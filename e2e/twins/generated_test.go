package twins

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
)

// quickSeeds end within about two minutes.
var quickSeeds = []uint64{23, 32, 121, 129, 141, 162, 167}

func TestGenerated(t *testing.T) {
	t.Parallel()
	seeds := quickSeeds
	if *pairs > 0 {
		seeds = nil
		for i := range uint64(*pairs) {
			seeds = append(seeds, *firstSeed+i)
		}
	}
	var scripts []*script
	for _, seed := range seeds {
		scripts = append(scripts, generate(seed))
	}
	playAll(t, scripts, !*bothPlain)
}

type dice struct{ *rand.Rand }

func (d dice) oneIn(n int) bool { return d.IntN(n) == 0 }

func (d dice) from(least, most int) int { return least + d.IntN(most-least+1) }

func (d dice) seconds(least, most int) time.Duration {
	return time.Duration(d.from(least, most)) * time.Second
}

// choice is what a script is drawn from.
type choice interface {
	~int | ~int64 | ~string | preset | selection
}

func oneOf[T choice](d dice, choices ...T) T { return choices[d.IntN(len(choices))] }

func generate(seed uint64) *script {
	d := dice{rand.New(rand.NewPCG(seed, 0))}
	s := &script{name: fmt.Sprint("seed-", seed), workload: d.workload()}
	s.fleet = d.fleet(s.workload)
	s.events = d.events(s)
	return s
}

func (d dice) workload() workload {
	w := workload{
		replicas: oneOf(d, 1, 1, 2, 2, 3, 3, 4, 4, 5, 6, 6, d.from(7, 12)),
		strategy: oneOf(d, "", "", "", "", surgeOnly, surgeOnly, noSurge, recreate),
		spread:   oneOf(d, "", "", "", hardZones, hardZones, softZones, softHosts),
		apart:    oneOf(d, "", "", "", "", "", "", "", "", apartByHost, apartByZone, apartByPort),
		passive:  d.oneIn(20), toleratesAll: d.oneIn(10), service: d.oneIn(2), slowExits: d.oneIn(5), sidecar: d.oneIn(5),
	}
	if w.spread != "" {
		w.labelKey = oneOf(d, "", "", versionLabel, appsv1.DefaultDeploymentUniqueLabelKey)
		w.selectsNothing = w.spread == hardZones && d.oneIn(2)
	}
	if w.apart == apartByZone || w.passive {
		w.replicas = d.from(1, 3)
	} else if w.apart != "" {
		w.replicas = d.from(1, 5)
	}
	// A guard's budgets would overlap any other.
	if d.oneIn(5) {
		w.guard, w.guarded = oneOf(d, ownBudget, twoBudgets, secondWebhook, neverDisrupt, notForHours), d.from(1, (w.replicas+1)/2)
		if w.guard != ownBudget && d.oneIn(3) {
			w.guarded = 0
		}
	} else if !w.passive {
		w.budget = oneOf(d, "", "", "", "", oneDown, oneDown, noneDown, halfUp)
	}
	if d.oneIn(7) {
		w.quota = w.replicas + d.from(0, 2)
	}
	return w
}

func (d dice) fleet(w workload) fleet {
	f := fleet{preset: oneOf(d, karpenter, karpenter, karpenter, karpenter, gke, aks), spotZones: oneOf(d, 3, 3, 3, 3, 1, 0), perZone: 1}
	if w.apart != "" && w.replicas > 3 || d.oneIn(8) {
		f.perZone = 2
	}
	f.room = (w.replicas+2)/3 + oneOf(d, 0, 1, 2, 4, 8)
	if f.spotZones == len(zones) && !f.preset.tainted {
		f.startOn = oneOf(d, onDemand, spot, anyNode)
	}
	return f
}

// events begin with the adoption. Some follow so closely that they meet a move, and some after a fallback.
func (d dice) events(s *script) []event {
	events, count := []event{adopt()}, d.from(2, 4)
	if s.passive {
		count = 1
	}
	size, hadOutage, hadRejects := s.replicas, false, false
	for count > 0 {
		var next []event
		switch d.IntN(18) {
		case 0, 1, 2, 3:
			next = []event{drain(oneOf(d, busiest, busiest, busiest, spot, zone(oneOf(d, zones...))))}
			if d.oneIn(3) {
				next = append(next, uncordon().after(d.seconds(5, 40)))
			}
		case 4:
			next = []event{cordon(oneOf(d, busiest, spot)), uncordon().after(d.seconds(2, 15))}
		case 5, 6:
			lost := oneOf(d, busiest, spot, zone(oneOf(d, zones...)))
			switch how := d.IntN(6); {
			case how < 2:
				next = []event{loseSilently(lost)}
			case how == 2:
				next = []event{reregister(lost, time.Second)}
			default:
				next = []event{lose(lost)}
			}
			if d.oneIn(2) {
				next = append(next, replenish(len(zones)).after(d.seconds(5, 40)))
			}
		case 7, 8:
			next = []event{fill(oneOf(d, spot, spot, spot, anyNode))}
		case 9:
			next = []event{preempt(oneOf(d, busiest, spot))}
			if d.oneIn(2) {
				next = append(next, endOthers().after(d.seconds(5, 30)))
			}
		case 10:
			if !hadRejects && !s.passive {
				size = min(size+1, 12)
				hadRejects, next = true, []event{addRejectingNode(), scale(size).after(time.Second), lose(named(rejectingNode.name)).after(d.seconds(10, 25))}
			}
		case 11:
			if !s.passive {
				next = []event{sicken(anyNode, d.seconds(10, 40))}
			}
		case 12, 13:
			if !s.passive {
				next = []event{release()}
			}
		case 14, 15:
			if !s.passive {
				size = min(size+d.from(1, 4), 12)
				next = []event{scale(size)}
			}
		case 16:
			if size > 1 {
				size = d.from((size+1)/2, size-1)
				if next = []event{scale(size)}; !d.oneIn(3) {
					next = []event{getBusy(), scale(size).after(3 * time.Second)}
				}
			}
		default:
			if !hadOutage {
				hadOutage, next = true, []event{loseController(d.seconds(3, 15))}
				if d.oneIn(2) {
					next = []event{failReads(oneOf(d, "replicasets", "deployments", "nodes"), d.seconds(4, 8))}
				}
				next = append(next, drain(busiest).after(2*time.Second))
			}
		}
		if len(next) > 0 {
			next[0].pause = oneOf(d, time.Second, 3*time.Second, 6*time.Second, 10*time.Second, 10*time.Second, 36*time.Second)
			events, count = append(events, next...), count-1
		}
	}
	return events
}
