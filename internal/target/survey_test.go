package target

import (
	"testing"
	"time"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/balancer"
)

func TestCrashesAsTheKubeletReportsThem(t *testing.T) {
	const (
		ran3s   = `terminated: {startedAt: "1970-01-01T00:01:00Z", finishedAt: "1970-01-01T00:01:03Z"}`
		running = `state: {running: {startedAt: "1970-01-01T00:02:00Z"}}`
	)
	for containers, want := range map[string]Member{
		`{` + running + `}`:        {Started: 120, LastRun: forgiven},
		`{state: {` + ran3s + `}}`: {Crashes: 1, LastRun: 3},
		`{restartCount: 1, state: {waiting: {}}, lastState: {` + ran3s + `}}`:            {Crashes: 2, LastRun: 3},
		`{state: {}}, {restartCount: 2, ` + running + `, lastState: {` + ran3s + `}}`:    {Crashes: 2, LastRun: 3, Started: 120},
		`{restartCount: 2, ` + running + `, lastState: {terminated: {reason: Unknown}}}`: {Crashes: 2, LastRun: forgiven, Started: 120},
	} {
		var have Member
		if trimCrashes(parse(t, "status: {containerStatuses: ["+containers+"]}"), &have); have != want {
			t.Errorf("%s:\nhave %+v\nwant %+v", containers, have, want)
		}
	}
}

func TestWhenAReadyReplicaCounts(t *testing.T) {
	for name, c := range map[string]struct {
		crashes, lastRun, upFor int64
		blocked, counts         bool
	}{
		"one crash":                      {crashes: 1, lastRun: 3, counts: true},
		"two crashes":                    {crashes: 2, lastRun: 3, upFor: 15},
		"two crashes, and it stayed up":  {crashes: 2, lastRun: 3, upFor: 16, counts: true},
		"crashes that are far apart":     {crashes: 9, lastRun: briefRun, counts: true},
		"one crash in a blocked target":  {crashes: 1, lastRun: 100, upFor: 209, blocked: true},
		"a new pod in a blocked target":  {lastRun: forgiven, blocked: true, counts: true},
		"the longest wait has been made": {crashes: 1, lastRun: 500, upFor: forgiven, blocked: true, counts: true},
	} {
		const started = 1000
		pod := Member{Ready: true, Started: started, Crashes: c.crashes, LastRun: c.lastRun}
		target := &Scalable{Reading: balancer.Reading{Requested: 1, Available: 1}}
		var previous v1alpha1.TargetStatus
		if c.blocked {
			previous.Blocked = &v1alpha1.Blocked{}
		}
		s, err := NewSurvey(t.Context(), []Member{pod}, Terms{Previous: &previous, Now: time.Unix(started+c.upFor, 0), FindCrashes: true})
		if err != nil {
			t.Fatal(err)
		}
		if s.amend(target); (target.Reading.Available == 1) != c.counts || s.Wake.IsZero() != c.counts {
			t.Errorf("%s: %d available, and the alarm is at %v", name, target.Reading.Available, s.Wake)
		}
	}
}
