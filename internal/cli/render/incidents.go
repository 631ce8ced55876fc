package render

import (
	"fmt"
	"slices"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/incident"
)

// incidents has the latest first. A screen that is redrawn has room for only one that goes on.
func (t Terminal) incidents(all []v1alpha1.Incident) (lines []Line) {
	for _, i := range slices.Backward(incident.Now(all)) {
		if t.Height > 0 && !i.Ongoing {
			continue
		}
		head, lasted := Span{i.Start.UTC().Format("2006-01-02 15:04:05 MST") + "  " + i.Cause.Reason, Yellow}, "It lasted %s"
		if i.Ongoing {
			head.Style, lasted = Red, "It has lasted %s so far"
		}
		text := fmt.Sprintf(lasted, i.Until.Sub(i.Start.Time))
		if i.Deployments == 1 {
			text += ", and hit 1 Deployment"
		} else if i.Deployments > 1 {
			text += fmt.Sprintf(", and hit %d Deployments", i.Deployments)
		}
		if i.FewestAvailable < i.WantedReplicas {
			text += fmt.Sprintf(". As few as %d of %d were available, and %d replica-seconds were short", i.FewestAvailable, i.WantedReplicas, i.ReplicaSecondsShort)
		} else {
			text += ". No replica was short"
		}
		lines = slices.Concat(lines, t.hang(2, head, Span{Text: ": " + i.Cause.Message}), t.hang(2, Span{Text: "  " + text + "."}))
	}
	if len(lines) == 0 {
		return nil
	}
	return append([]Line{nil, heading("INCIDENTS")}, lines...)
}
