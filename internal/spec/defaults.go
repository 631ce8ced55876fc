package spec

import (
	"cmp"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
)

// These are the schema's defaults.
const usualHoldSeconds, usualDeadlineSeconds int32 = 300, 600

// Default fills in what the API server would, so that settings compare equal to the stored ones. Each may be nil.
func Default(e *v1alpha1.Evacuation, f *v1alpha1.Fallback, easing *v1alpha1.Easing) {
	if e != nil {
		e.HoldSeconds, e.Cordon, e.ReplaceIn = cmp.Or(e.HoldSeconds, new(usualHoldSeconds)), cmp.Or(e.Cordon, new(true)), cmp.Or(e.ReplaceIn, v1alpha1.ReplaceInSameTarget)
	}
	if f != nil {
		f.ProbeReplicas = cmp.Or(f.ProbeReplicas, new(int32(1)))
	}
	if easing != nil {
		easing.MaxSurge, easing.MaxUnavailable = cmp.Or(easing.MaxSurge, new(intstr.FromString("25%"))), cmp.Or(easing.MaxUnavailable, new(intstr.FromInt32(0)))
		easing.ProgressDeadlineSeconds = cmp.Or(easing.ProgressDeadlineSeconds, new(usualDeadlineSeconds))
	}
}
