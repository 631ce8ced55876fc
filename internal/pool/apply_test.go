package pool

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/evenkeel/evenkeel/internal/room"
)

func TestARefusedEvictionStopsWhatCountedOnIt(t *testing.T) {
	asked := []Action{{Kind: Consult, Victim: "a"}}
	asked[0].Pod.UID = "a"
	later := []Action{{Kind: SetCost, Victim: "a"}, {Kind: HandIn, Victim: "a"}, {Kind: HandIn, Victim: "b"}, {Kind: Create}}
	for name, c := range map[string]struct {
		answer error
		want   []Kind
	}{
		"allowed": {nil, []Kind{SetCost, HandIn, HandIn, Create}},
		"refused": {errors.New("a budget forbids it"), []Kind{HandIn}},
	} {
		w, written := writes{&Census{Notes: &Notes{}}, later}, room.Written{Whole: true}
		w.heed(asked, []error{c.answer}, &written, time.Now())
		if !slices.EqualFunc(w.left, c.want, func(a Action, k Kind) bool { return a.Kind == k }) || written.Whole != (c.answer == nil) {
			t.Errorf("%s: want the kinds %v, have %+v, whole %t", name, c.want, w.left, written.Whole)
		}
	}
}
