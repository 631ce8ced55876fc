package target

import "testing"

func TestThePhasesOfAPod(t *testing.T) {
	const (
		deleted  = `metadata: {deletionTimestamp: "1970-01-01T00:01:00Z"}, `
		noNode   = `conditions: [{type: PodScheduled, reason: Unschedulable, lastTransitionTime: "1970-01-01T00:00:30Z"}]`
		waitsFor = `status: {phase: Pending, initContainerStatuses: [{state: {waiting: {reason: `
	)
	for manifest, want := range map[string]Member{
		`status: {phase: Pending, ` + noNode + `}`:                           {Pending: true, Unschedulable: 30},
		`status: {phase: Pending, nominatedNodeName: a, ` + noNode + `}`:     {Pending: true, Nominated: true},
		waitsFor + `PodInitializing}}}]}`:                                    {Pending: true},
		waitsFor + `ErrImagePull}}}]}`:                                       {Pending: true, Failing: true},
		`spec: {priority: 1}, status: {startTime: "1970-01-01T00:00:40Z"}`:   {Outranks: true, StartTime: 40},
		`status: {phase: Failed}`:                                            {Gone: true, Ended: true, Rejected: true},
		`status: {phase: Failed, initContainerStatuses: [{containerID: a}]}`: {Gone: true, Ended: true},
		deleted + `status: {phase: Running}`:                                 {Gone: true, Terminating: true, Running: true, ExitBy: 60},
		deleted + `status: {phase: Failed}`:                                  {Gone: true, ExitBy: 60},
	} {
		if have := TrimPod(parse(t, manifest)); have != want {
			t.Errorf("%s:\nhave %+v\nwant %+v", manifest, have, want)
		}
	}
}
