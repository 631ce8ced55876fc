package balancer_test

import (
	"cmp"

	"github.com/evenkeel/evenkeel/balancer"
)

// oneAtATime is the reference placement: the rule in its plainest form, with no tie-break for Webster.
func oneAtATime(policy balancer.Policy, bounds []balancer.Target, total int64) (goals []int64, placed int64) {
	for _, t := range bounds {
		goals = append(goals, max(t.Min, t.Occupied))
		placed += max(t.Min, t.Occupied)
	}
	stride := [...]int64{balancer.Priority: 0, balancer.DHondt: 1, balancer.Webster: 2}[policy]
	divisor := func(i int) int64 { return stride*goals[i] + 1 }
	for ; placed < total; placed++ {
		best := -1
		for i, t := range bounds {
			if t.Weight > 0 && goals[i] < t.Max && (best < 0 ||
				cmp.Or(cmp.Compare(t.Weight*divisor(best), bounds[best].Weight*divisor(i)), cmp.Compare(bounds[best].Name, t.Name)) > 0) {
				best = i
			}
		}
		if best < 0 {
			break
		}
		goals[best]++
	}
	return goals, placed
}
