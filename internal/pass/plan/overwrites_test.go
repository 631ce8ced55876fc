package plan

import (
	"slices"
	"testing"
	"time"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
)

func TestOverwritesBackOffToACap(t *testing.T) {
	var w *v1alpha1.Overwrites
	var waits []int
	for now := time.Unix(0, 0); len(waits) < 8; now = retryTime(w).Add(time.Second) {
		w = overwritten(w, "flux", now)
		waits = append(waits, int(retryTime(w).Sub(now).Seconds()))
		if conflict := w.ConflictUntil != nil; conflict != (len(waits) > 2) {
			t.Errorf("overwrite %d: conflict %t", len(waits), conflict)
		}
	}
	if want := []int{0, 0, 2, 4, 8, 16, 30, 30}; !slices.Equal(waits, want) {
		t.Errorf("waited %v seconds, want %v", waits, want)
	}
}

func TestWhichOverwritesAreAConflict(t *testing.T) {
	for _, test := range []struct {
		name     string
		managers []string
		gap      time.Duration
		conflict bool
	}{
		{"a tool that syncs every ten minutes", []string{"flux", "flux", "flux"}, 10 * time.Minute, true},
		{"a person once an hour", []string{"kubectl", "kubectl", "kubectl"}, time.Hour, false},
		{"three unrelated changes", []string{"kubectl", "helm", "kubectl"}, time.Minute, false},
		{"two tools that take turns", []string{"flux", "helm", "flux"}, time.Second, true},
	} {
		var w *v1alpha1.Overwrites
		now := time.Unix(0, 0)
		for _, manager := range test.managers {
			now = now.Add(test.gap)
			w = overwritten(w, manager, now)
		}
		// A conflict must outlast the gap, or the condition would flap with every sync.
		if conflict := w.ConflictUntil != nil && w.ConflictUntil.After(now.Add(test.gap)); conflict != test.conflict {
			t.Errorf("%s: %+v", test.name, w)
		}
	}
}
