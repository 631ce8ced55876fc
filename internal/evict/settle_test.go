package evict

import (
	"fmt"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
)

var noon = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

func entry(pod string, held *int32) v1alpha1.Eviction {
	return v1alpha1.Eviction{Node: "n", Pod: pod, Since: metav1.NewTime(noon), Until: metav1.NewTime(noon.Add(5 * time.Minute)), Held: held}
}

func TestSettle(t *testing.T) {
	drain, one, waiting := entry("", nil), entry("a", nil), entry("", new(int32(2)))
	// In pods, a capital is on another node, which nobody drains yet. After a name, ! says that it is released, and - that it is irreplaceable.
	for name, c := range map[string]struct {
		entry           v1alpha1.Eviction
		pods            string
		lacking, coming int64
		partial, queued bool
		after           time.Duration
		want            string
	}{
		"all wait":                           {entry: drain, pods: "a b c", lacking: 3, coming: 3, want: "3 held []"},
		"one replacement is up":              {entry: drain, pods: "a b c", lacking: 2, coming: 2, want: "2 held [a]"},
		"the same pod stays released":        {entry: drain, pods: "a b c!", lacking: 2, coming: 2, want: "2 held [c]"},
		"a replacement has failed":           {entry: drain, pods: "a! b c", lacking: 3, coming: 3, want: "3 held []"},
		"room for one":                       {entry: drain, pods: "a b c", lacking: 3, coming: 1, want: "1 held [a b]"},
		"room for one at a time":             {entry: drain, pods: "a b c", lacking: 2, queued: true, want: "2 held [a]"},
		"the drained node is served first":   {entry: drain, pods: "A B c d", lacking: 3, coming: 1, want: "1 held [c]"},
		"a scale-up is no replacement":       {entry: drain, pods: "a", lacking: 5, coming: 5, want: "1 held []"},
		"it must not run twice":              {entry: drain, pods: "a-", lacking: 1, coming: 1, want: "0 held [a]"},
		"time is up":                         {entry: waiting, pods: "a b", lacking: 2, coming: 2, after: 5 * time.Minute, want: "0 held [], ran out"},
		"and the pods have just gone":        {entry: waiting, after: 5 * time.Minute, want: ", ran out"},
		"the node is empty":                  {entry: waiting},
		"a target cannot be read":            {entry: waiting, partial: true, want: "2 held []"},
		"the watch is behind":                {entry: drain, want: "unseen"},
		"nothing was ever there":             {entry: drain, after: 6 * time.Minute},
		"one pod waits":                      {entry: one, pods: "a", lacking: 1, coming: 1, want: "1 held []"},
		"its replacement is up":              {entry: one, pods: "a", want: "0 held [a], evict a"},
		"it has none, and is left to others": {entry: one, pods: "a", lacking: 1, want: "0 held [], lapsed"},
		"which may ask an hour later":        {entry: entry("a", new(int32)), after: time.Hour, want: "0 held [], lapsed"},
		"but no later":                       {entry: entry("a", new(int32)), after: 2 * time.Hour},
	} {
		s, now := Situation{Lacking: c.lacking, Coming: c.coming, Partial: c.partial, Queued: c.queued}, noon.Add(c.after)
		for pod := range strings.FieldsSeq(c.pods) {
			e := Evacuee{Pod: Pod{Name: pod[:1]}, Serves: true, Until: c.entry.Until.Time, Released: pod[1:] == "!", Irreplaceable: pod[1:] == "-"}
			if pod < "a" {
				e.Entry = -1
			}
			s.Evacuees = append(s.Evacuees, e)
		}
		if have := describe(Settle([]v1alpha1.Eviction{c.entry}, s, now), now); have != c.want {
			t.Errorf("%s: have %q, want %q", name, have, c.want)
		}
	}
}

func describe(s Settlement, now time.Time) (text string) {
	for _, e := range s.Entries {
		if e.Held == nil {
			return "unseen"
		}
		if text = fmt.Sprint(*e.Held, " held ", e.Released); Lapsed(e, now) {
			text += ", lapsed"
		}
	}
	for _, pod := range s.Due {
		text += ", evict " + pod.Name
	}
	return text + strings.Repeat(", ran out", len(s.RanOut))
}
