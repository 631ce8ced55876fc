package pass

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/evenkeel/evenkeel/internal/pool"
)

func TestARefusedEvictionStopsWhatCountedOnIt(t *testing.T) {
	asked := []pool.Action{{Kind: pool.Consult, Victim: "a"}}
	asked[0].Pod.UID = "a"
	later := []pool.Action{{Kind: pool.SetCost, Victim: "a"}, {Kind: pool.HandIn, Victim: "a"}, {Kind: pool.HandIn, Victim: "b"}, {Kind: pool.Create}}
	for name, c := range map[string]struct {
		answer error
		want   []pool.Kind
	}{
		"allowed": {nil, []pool.Kind{pool.SetCost, pool.HandIn, pool.HandIn, pool.Create}},
		"refused": {errors.New("a budget forbids it"), []pool.Kind{pool.HandIn}},
	} {
		_, left, whole := heed(Result{}, asked, []error{c.answer}, later, time.Now())
		if !slices.EqualFunc(left, c.want, func(a pool.Action, k pool.Kind) bool { return a.Kind == k }) || whole != (c.answer == nil) {
			t.Errorf("%s: want the kinds %v, have %+v, whole %t", name, c.want, left, whole)
		}
	}
}
