package balancer_test

import (
	"slices"
	"testing"

	"github.com/evenkeel/evenkeel/balancer"
)

// Whoever else sets the total cannot be told that it does not fit the bounds.
func TestOverflow(t *testing.T) {
	for _, test := range []struct {
		name  string
		a, b  balancer.Target
		total int64
		want  []int64
	}{
		{"all fit", place("a", 2, 0, 4), place("b", 1, 0, 4), 6, []int64{4, 2, 0}},
		{"more than the maximums", place("a", 2, 0, 4), place("b", 1, 0, 4), 11, []int64{4, 4, 3}},
		{"no room at all", place("a", 2, 0, 0), place("b", 1, 0, 0), 3, []int64{0, 0, 3}},
		{"fewer than the minimums", place("a", 1, 2, 4), place("b", 2, 2, 4), 3, []int64{2, 1, 0}},
		{"none", place("a", 2, 2, 4), place("b", 1, 2, 4), 0, []int64{0, 0, 0}},
	} {
		targets := []balancer.Target{test.a, test.b, {Name: "rest", Overflow: true}}
		if got := goals(balancer.Priority, "", test.total, targets...); !slices.Equal(got, test.want) {
			t.Errorf("%s: want the goals %v, have %v", test.name, test.want, got)
		}
		s := balancer.Snapshot{Demand: 100, Policy: balancer.Priority, Sizing: balancer.Sizing{Max: unlimited}, Targets: targets}
		if got := balancer.Split(s, test.total, epoch); !slices.Equal(got, test.want) {
			t.Errorf("%s: want the split %v, have %v", test.name, test.want, got)
		}
	}
}
