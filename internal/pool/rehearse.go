package pool

import (
	"context"
	"errors"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evenkeel/evenkeel/internal/convert"
	"github.com/evenkeel/evenkeel/internal/kube"
	"github.com/evenkeel/evenkeel/internal/kube/pace"
	"github.com/evenkeel/evenkeel/internal/pool/overlay"
	"github.com/evenkeel/evenkeel/internal/target"
)

// A webhook that fails open can still stop every pod, with a patch that later admission refuses.
// So new pods get an overlay only once a pod with it has passed a dry run.

// The wait before a dry run is made again doubles, from firstRepeat to longestRepeat.
const firstRepeat, longestRepeat = time.Second, 30 * time.Second

// Rehearsals has the latest of each overlay that may need another, by the overlay's digest.
type Rehearsals map[string]Rehearsal

// Rehearsal is what came of that dry run.
type Rehearsal struct {
	// Err is nil if the pod was admitted.
	Err error
	// Blameless is set if a pod without the overlay would be refused too, as under a quota that is used up.
	Blameless bool
	// Unanswered is set if the API server gave no verdict.
	Unanswered bool

	// template is the one that was rehearsed, count times in a row. The last was at, and another is due at next.
	template string
	count    int
	at, next time.Time
}

// admits reports whether pods are to get the overlay, given whether they have so far.
func (r Rehearsal) admits(p overlay.Pool, before bool) bool {
	switch {
	case r.Err == nil:
		return true
	case r.Unanswered:
		return before
	}
	// The common refusal may hide one of the patch's own.
	return r.Blameless && (before || p.Patch == nil)
}

// rehearse makes a dry run for an overlay that is new, that has been refused or whose template is new,
// and for any while the Deployment cannot create pods. It returns which are admitted, and when to try again.
func rehearse(ctx context.Context, store Store, q Query, l Layout) (admitted []bool, latest Rehearsals, wake time.Time) {
	w := q.Workload
	admitted = make([]bool, len(l.Admitted))
	for i, o := range l.Overlays {
		if admitted[i] = l.Admitted[i]; o == nil {
			continue
		}
		last := q.Rehearsals[o.Digest]
		known := convert.Remembered(q.Balancer, q.Balancer.Spec.Targets[i]).Memory.Template == w.Facts.Template
		if admitted[i] && known && w.Failure == "" && !last.Unanswered {
			continue
		}
		if again, done := latest[o.Digest]; done {
			last = again
		} else if last.template != w.Facts.Template {
			last = Rehearsal{}
		} else if q.freed && w.OutOfQuota && !last.at.Equal(q.Now) {
			last.count, last.next = 0, q.Now
		}
		if count := last.count; !q.Now.Before(last.next) {
			last = store.Rehearse(ctx, w, *o)
			last.template, last.count = w.Facts.Template, count+1
			last.at, last.next = q.Now, q.Now.Add(pace.BackOff(firstRepeat, count, longestRepeat))
		}
		if latest == nil {
			latest = Rehearsals{}
		}
		latest[o.Digest], admitted[i] = last, last.admits(*o, admitted[i])
		if !admitted[i] || w.Failure != "" || last.Unanswered {
			wake = pace.Earliest(wake, last.next)
		}
	}
	return admitted, latest, wake
}

// Rehearse submits the workload's template with the overlay, as for a standby.
func (c *Client) Rehearse(ctx context.Context, w *Workload, p overlay.Pool) Rehearsal {
	deployment, err := c.whole(ctx, w, target.Deployments, w.Name)
	if err != nil {
		return Rehearsal{Err: err, Unanswered: true}
	}
	template := overlay.TemplateOf(deployment)
	// With one name, two refusals for the same cause read the same.
	template.SetName(w.Name + "-dry-run")
	template.SetOwnerReferences(controlledBy("Deployment", w.Name, deployment.GetUID()))
	submit := func(pod *unstructured.Unstructured) (*unstructured.Unstructured, error) {
		return c.pods(w).Create(ctx, pod, dryRun)
	}
	overlaid := func(plain *unstructured.Unstructured) error {
		pod, invalid := p.Apply(plain, overlay.SelectorOf(deployment))
		if invalid != nil {
			return invalid
		}
		_, err := submit(pod)
		return client.IgnoreAlreadyExists(err)
	}
	err = overlaid(template)
	if _, unfit := errors.AsType[*field.Error](err); unfit || err == nil && p.Patch == nil {
		return Rehearsal{Err: err}
	}
	admitted, plainErr := ask(c, "plain pod", func() (*unstructured.Unstructured, error) { return submit(template) })
	if err == nil && plainErr == nil {
		// The webhook gets a pod that has its defaults already, and a patch may clash with those. But not every
		// pod can pass admission twice, so a refusal counts only if the same pod passes without the overlay.
		again := template.DeepCopy()
		again.Object["spec"] = admitted.Object["spec"]
		again.SetLabels(admitted.GetLabels())
		again.SetAnnotations(admitted.GetAnnotations())
		if clash := overlaid(again); clash != nil {
			if _, twice := submit(again); twice == nil {
				err = clash
			}
		}
	}
	if err == nil {
		return Rehearsal{}
	}
	// A quota's use can change between the two. Only a patch could make a pod need more of it.
	blameless := sameRefusal(err, plainErr) || target.IsOutOfQuota(err) && (p.Patch == nil || target.IsOutOfQuota(plainErr))
	return Rehearsal{Err: err, Blameless: blameless, Unanswered: !kube.Refused(err) || apierrors.IsTooManyRequests(err)}
}

// sameRefusal compares whole statuses, since most admission plugins refuse with the same reason and no cause.
func sameRefusal(a, b error) bool {
	one, _ := errors.AsType[*apierrors.StatusError](a)
	other, _ := errors.AsType[*apierrors.StatusError](b)
	return one != nil && equality.Semantic.DeepEqual(one, other)
}
