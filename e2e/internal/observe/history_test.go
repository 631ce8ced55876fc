package observe

import (
	"testing"
	"time"
)

func TestHistoryOrdersWatchesByRevision(t *testing.T) {
	h := history{changes: []change{
		{revision: 1, target: "a", delta: Count{Requested: 12, Available: 12}},
		// The StatefulSet watch is ahead of the Deployment watch: in the order of
		// arrival, 15 would seem requested.
		{revision: 4, target: "b", delta: Count{Requested: 3}},
		{revision: 2, target: "a", delta: Count{Requested: -3}},
		{revision: 3, target: "a", delta: Count{Available: -3}},
		{revision: 9, target: "b", delta: Count{Requested: 1}},
	}}
	h.forget(1, time.Time{})
	if r := h.replay(4); r.Fewest() != 9 || r.Most() != 12 {
		t.Errorf("up to revision 4: fewest %d and most %d, want 9 and 12", r.Fewest(), r.Most())
	}
	if r := h.replay(9); r.Most() != 13 {
		t.Errorf("up to revision 9: most %d, want 13", r.Most())
	}
}
