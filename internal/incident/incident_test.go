package incident

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
)

// play takes readings such as "10 4/6 NodeLost": the second, the available and the total, and what explains a shortage. The first only sets the scene.
func play(readings string) (all []v1alpha1.Incident) {
	var before int32
	for text := range strings.SplitSeq(readings, ",") {
		var second int64
		r := Reading{Before: before}
		_, _ = fmt.Sscanf(strings.TrimSpace(text), "%d %d/%d %s", &second, &r.Available, &r.Total, &r.Cause.Reason)
		r.Now, r.Reclaimed, r.Failing = time.Unix(second, 0), r.Cause.Reason == NodeLeaving, r.Cause.Reason == TargetBlocked
		all, before = Follow(all, r), r.Available
	}
	return all
}

func summary(all []v1alpha1.Incident) string {
	var parts []string
	for _, i := range all {
		parts = append(parts, fmt.Sprintf("%d-%d %s %d/%d %d%s", i.Start.Unix(), i.Until.Unix(), i.Cause.Reason, i.FewestAvailable, i.WantedReplicas, i.ReplicaSecondsShort, strings.Repeat("+", int(i.ShortReplicas))))
	}
	return strings.Join(parts, ", ")
}

func TestFollow(t *testing.T) {
	for name, c := range map[string][2]string{
		"a lost zone":               {"0 6/6, 10 4/6 NodeLost, 15 4/6, 20 5/6, 30 6/6", "10-30 NodeLost 4/6 30"},
		"it goes on":                {"0 6/6, 10 4/6 NodeLost, 15 4/6", "10-10 NodeLost 4/6 0++"},
		"growth":                    {"0 6/6, 10 6/9, 20 9/9", ""},
		"growth that cannot start":  {"0 6/6, 10 6/9, 40 6/9 TargetBlocked, 45 6/9, 50 9/9", "40-50 TargetBlocked 6/9 30"},
		"growth during a loss":      {"0 6/6, 10 4/6 NodeLost, 15 4/9, 20 6/9, 30 9/9", "10-30 NodeLost 4/9 65"},
		"a scale-in":                {"0 6/6, 10 3/3 ReplicasLost", ""},
		"a scale-in ends it":        {"0 6/6, 10 4/6 NodeLost, 20 4/4", "10-20 NodeLost 4/6 20"},
		"a planned dip":             {"0 6/6, 10 5/6, 20 6/6", ""},
		"a reclaim that costs none": {"0 6/6, 10 6/6 NodeLeaving, 20 8/6 NodeLeaving, 30 6/6", "10-30 NodeLeaving 6/6 0"},
		"the cause shows later":     {"0 6/6, 10 4/6 ReplicasLost, 12 4/6 NodeLost, 14 4/6 TargetBlocked, 20 6/6", "10-20 NodeLost 4/6 20"},
		"a replica that crashes":    {"0 2/2, 10 1/2 ReplicasLost, 20 2/2, 50 1/2 ReplicasLost, 55 2/2", "10-55 ReplicasLost 1/2 15"},
		"two nights":                {"0 2/2, 10 1/2 ReplicasLost, 20 2/2, 500 0/2 NodeLost, 505 2/2", "10-20 ReplicasLost 1/2 10, 500-505 NodeLost 0/2 10"},
	} {
		if have := summary(play(c[0])); have != c[1] {
			t.Errorf("%s: want %q, have %q", name, c[1], have)
		}
	}
}

func TestHarmlessIncidentsPushNoOthersOut(t *testing.T) {
	readings := "0 2/2"
	for n := 1; n <= 20; n++ {
		what := "2/2 NodeLeaving"
		if n <= 7 {
			what = "1/2 NodeLost"
		}
		readings += fmt.Sprintf(", %d00 %s, %[1]d10 2/2", n, what)
	}
	if all := play(readings); len(all) != 8 || all[0].Start.Unix() != 300 || all[5].Start.Unix() != 1800 {
		t.Error(summary(all))
	}
}

func TestSum(t *testing.T) {
	sums := Sum([][]v1alpha1.Incident{
		play("0 6/6, 10 4/6 ReplicasLost, 40 6/6, 900 5/6 ReplicasLost, 901 6/6"),
		play("0 1/1, 950 0/1 NodeLost, 952 1/1"),
		play("0 3/3, 10 3/3 NodeLeaving, 11 3/3, 90 0/3 NodeLost, 100 3/3"),
		play("0 2/2, 20 1/2 NodeLost"),
		nil,
	})
	if want := "10-100 NodeLost 5/11 170+, 900-901 ReplicasLost 5/6 1, 950-952 NodeLost 0/1 2"; summary(sums) != want || sums[0].Deployments != 3 || !sums[0].Ongoing {
		t.Errorf("want %s, have %s in %+v", want, summary(sums), sums)
	}
}
