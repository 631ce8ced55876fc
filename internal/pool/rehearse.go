package pool

import (
	"context"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evenkeel/evenkeel/internal/kube"
	"github.com/evenkeel/evenkeel/internal/pool/overlay"
	"github.com/evenkeel/evenkeel/internal/target"
)

// A webhook that fails open can still stop every pod, with a patch that later admission refuses.
// So new pods get an overlay only once a pod with it has passed a dry run.

// Rehearsal is what came of that dry run.
type Rehearsal struct {
	// Err is nil if the pod was admitted.
	Err error
	// Blameless is set if a pod without the overlay would be refused too, as under a quota that is used up.
	Blameless bool
	// Unanswered is set if the API server gave no verdict.
	Unanswered bool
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
	blameless := fmt.Sprint(plainErr) == err.Error() || OutOfQuota(err.Error()) && (p.Patch == nil || OutOfQuota(fmt.Sprint(plainErr)))
	return Rehearsal{Err: err, Blameless: blameless, Unanswered: !kube.Refused(err) || apierrors.IsTooManyRequests(err)}
}
