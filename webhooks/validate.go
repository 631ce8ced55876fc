// Package webhooks checks what a Balancer's schema cannot see: other objects, and who is asking. It also
// steers a workload's new pods, and keeps its size. The controller does not depend on it.
package webhooks

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	admissionv1 "k8s.io/api/admission/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/kube/stored"
	"github.com/evenkeel/evenkeel/internal/pool"
	"github.com/evenkeel/evenkeel/internal/spec"
	"github.com/evenkeel/evenkeel/internal/target"
	"github.com/evenkeel/evenkeel/internal/validate"
)

type validator struct {
	client client.Client
	// live does not lag, so two Balancers applied from one file see each other.
	live        stored.Client
	reader      target.Reader
	self        *self
	longestHold time.Duration
}

// mendable lets an update through to the checks although the stored Balancer cannot be decoded.
func mendable(next admission.Handler) admission.Handler {
	return admission.HandlerFunc(func(ctx context.Context, request admission.Request) admission.Response {
		if request.Operation == admissionv1.Update {
			var err error
			if request.OldObject.Raw, err = json.Marshal(stored.Balancer(request.OldObject.Raw)); err != nil {
				return admission.Errored(http.StatusInternalServerError, err)
			}
		}
		return next.Handle(ctx, request)
	})
}

func (v *validator) ValidateCreate(ctx context.Context, b *v1alpha1.Balancer) (admission.Warnings, error) {
	return v.ValidateUpdate(ctx, &v1alpha1.Balancer{}, b)
}

func (v *validator) ValidateDelete(context.Context, *v1alpha1.Balancer) (admission.Warnings, error) {
	return nil, nil
}

// ValidateUpdate refuses only for targets that are being added, and overlays and windows that are being changed, so that a
// Balancer which is already in trouble can still be paused, drained or mended.
func (v *validator) ValidateUpdate(ctx context.Context, old, b *v1alpha1.Balancer) (admission.Warnings, error) {
	// An overlay is parsed only for those who may set one.
	generated, err := v.byPolicy(ctx, old, b)
	if err == nil && !generated {
		err = v.authorizeWorkload(ctx, old, b)
	}
	if err != nil {
		return nil, err
	}
	if errs := validate.Balancer(b); len(errs) > 0 {
		return nil, invalid(b, errs)
	}
	if errs := validate.Windows(b); len(errs) > 0 && !slices.Equal(spec.Windows(old), spec.Windows(b)) {
		return nil, invalid(b, errs)
	}
	if errs := validate.Directives(b, func(t v1alpha1.Target) bool { return changesOverlay(old, b, t) }); len(errs) > 0 {
		return nil, invalid(b, errs)
	}
	all := spec.Targets(b, nil)
	var others map[string]*v1alpha1.Balancer
	// A policy has looked for others itself.
	if !generated && slices.ContainsFunc(all, func(t v1alpha1.Target) bool { return isNew(old, t.ScaleTargetRef) }) {
		if others, err = v.others(ctx, b); err != nil {
			return nil, apierrors.NewInternalError(err)
		}
	}

	r := review{old: old, b: b, others: others, generated: generated, pools: pool.NewClient(v.reader)}
	findings := make([]finding, len(all))
	var checks errgroup.Group
	checks.SetLimit(16)
	for i, t := range all {
		checks.Go(func() (err error) {
			findings[i], err = v.check(ctx, r, i, t)
			return err
		})
	}
	if err := checks.Wait(); err != nil {
		return nil, apierrors.NewInternalError(err)
	}
	var sum finding
	for _, f := range findings {
		sum = finding{append(sum.refusals, f.refusals...), append(sum.warnings, f.warnings...)}
	}
	if len(sum.refusals) > 0 {
		return nil, invalid(b, sum.refusals)
	}
	if generated {
		return nil, nil
	}
	return slices.Concat(sum.warnings, leavesNoRoom(old, b), capped(b, "spec.", v.longestHold)), nil
}

// others lists the Balancers that could keep a target from one. Those of policies give way, and may be thousands. So any that has a policy's label comes from the cache.
func (v *validator) others(ctx context.Context, b *v1alpha1.Balancer) (map[string]*v1alpha1.Balancer, error) {
	var labelled v1alpha1.BalancerList
	if err := v.client.List(ctx, &labelled, client.InNamespace(b.Namespace), client.HasLabels{v1alpha1.PolicyLabel}, client.UnsafeDisableDeepCopy); err != nil {
		return nil, err
	}
	unlabelled, _ := labels.Parse("!" + v1alpha1.PolicyLabel) // it is valid
	listed, err := v.live.List(ctx, b.Namespace, unlabelled)
	listed = slices.Concat(labelled.Items, listed)
	others := map[string]*v1alpha1.Balancer{}
	for i := range listed {
		if other := &listed[i]; other.Name != b.Name && other.DeletionTimestamp == nil && other.Status.BalancerPolicy == "" {
			others[other.Name] = other
		}
	}
	return others, err
}

// review is what the checks of all targets share.
type review struct {
	old, b *v1alpha1.Balancer
	// others is read only if a target is added.
	others map[string]*v1alpha1.Balancer
	pools  *pool.Client
	// generated is set if a policy writes it. Nobody would read its warnings, which take a list of the namespace's autoscalers.
	generated bool
}

// finding is what came of checking a target.
type finding struct {
	refusals field.ErrorList
	warnings []string
}

func (v *validator) check(ctx context.Context, r review, i int, t v1alpha1.Target) (f finding, err error) {
	path, refPath := paths(r.b, i)
	// The pools share one object, which is checked once, as the rest's.
	if isNew(r.old, t.ScaleTargetRef) && (!spec.IsPool(r.b, t) || spec.IsRest(r.b, t)) {
		if why, err := v.refusal(ctx, r.b, t, r.others); why != "" || err != nil {
			return finding{refusals: field.ErrorList{field.Forbidden(refPath, why)}}, err
		}
	}
	if !r.generated {
		f.warnings = v.warnings(ctx, r.b, t)
	}
	if changesOverlay(r.old, r.b, t) {
		warnings, refusals := rehearse(ctx, r.pools, r.b, i)
		f.warnings, f.refusals = append(f.warnings, warnings...), refusals
	}
	for j, text := range f.warnings {
		f.warnings[j] = fmt.Sprintf("%s (%+q): %s", path, t.Name, text)
	}
	return f, nil
}

// paths is where the i-th of all targets stands, and where it names its object.
func paths(b *v1alpha1.Balancer, i int) (target, ref *field.Path) {
	if i >= len(b.Spec.Targets) {
		return workloadPath, workloadPath
	}
	target = field.NewPath("spec", "targets").Index(i)
	return target, target.Child("scaleTargetRef")
}

// refusal says why a target may not be added, or returns "".
func (v *validator) refusal(ctx context.Context, b *v1alpha1.Balancer, t v1alpha1.Target, others map[string]*v1alpha1.Balancer) (string, error) {
	ref := t.ScaleTargetRef
	// Whoever may update the workload may scale it.
	if !spec.IsPool(b, t) {
		if why, err := v.unauthorized(ctx, b.Namespace, ref); why != "" || err != nil {
			return why, err
		}
	}
	alone := &v1alpha1.Balancer{ObjectMeta: b.ObjectMeta, Spec: v1alpha1.BalancerSpec{Targets: []v1alpha1.Target{{ScaleTargetRef: ref}}}}
	if cycle := validate.Cycle(alone, others); cycle != nil {
		return "Balancers would scale each other in a cycle: " + strings.Join(cycle, " -> "), nil
	}
	for _, name := range slices.Sorted(maps.Keys(others)) {
		if spec.Lists(others[name], ref) {
			return fmt.Sprintf("%s %q is already a target of Balancer %s; remove it there first", ref.Kind, ref.Name, name), nil
		}
	}
	return "", nil
}

func invalid(b *v1alpha1.Balancer, errs field.ErrorList) error {
	return apierrors.NewInvalid(spec.Kind(spec.Self(b)), b.Name, errs)
}
