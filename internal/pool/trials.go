package pool

import (
	"context"
	"time"

	"github.com/evenkeel/evenkeel/internal/convert"
	"github.com/evenkeel/evenkeel/internal/kube/pace"
)

// The wait before a dry run is made again doubles, from firstRetrial to longestRetrial.
const firstRetrial, longestRetrial = time.Second, 30 * time.Second

// Trials has the latest dry run of each overlay that may need another, by the overlay's digest.
type Trials map[string]Trial

// Trial is a rehearsal with one template.
type Trial struct {
	Rehearsal
	template string
	count    int
	at, next time.Time
}

// try rehearses an overlay that is new, that has been refused or whose template is new,
// and any while the Deployment cannot create pods. It returns which are admitted, and when to try again.
func try(ctx context.Context, store Store, q Query, l Layout) (admitted []bool, trials Trials, wake time.Time) {
	w := q.Workload
	admitted = make([]bool, len(l.Admitted))
	for i, o := range l.Overlays {
		if admitted[i] = l.Admitted[i]; o == nil {
			continue
		}
		last := q.Trials[o.Digest]
		tried := convert.Remembered(q.Balancer, q.Balancer.Spec.Targets[i]).Memory.Template == w.Facts.Template
		if admitted[i] && tried && w.Failure == "" && !last.Unanswered {
			continue
		}
		if again, done := trials[o.Digest]; done {
			last = again
		} else if last.template != w.Facts.Template {
			last = Trial{}
		} else if q.Freed && OutOfQuota(w.Failure) && !last.at.Equal(q.Now) {
			last.count, last.next = 0, q.Now
		}
		if !q.Now.Before(last.next) {
			last = Trial{store.Rehearse(ctx, w, *o), w.Facts.Template, last.count + 1, q.Now, q.Now.Add(pace.BackOff(firstRetrial, last.count, longestRetrial))}
		}
		if trials == nil {
			trials = Trials{}
		}
		if trials[o.Digest], admitted[i] = last, last.admits(*o, admitted[i]); !admitted[i] || w.Failure != "" || last.Unanswered {
			wake = pace.Earliest(wake, last.next)
		}
	}
	return admitted, trials, wake
}
