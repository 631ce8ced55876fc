package validate

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
)

// No API server checks the overrides in an annotation, so the schema's rules for them are repeated here. A test keeps the two alike.
// The library that runs a schema would add 6 MiB to the controller's resident memory before it had read one.

const (
	mostListed, longestHold, longestSchedule = 16, 86400, 256
	mostSurge, mostUnavailable               = 9999, 100
)

// Settings checks a Balancer's evacuation, fallback and easing, which have their defaults. Its paths begin below spec.
func Settings(b *v1alpha1.Balancer) (errs field.ErrorList) {
	if e := b.Spec.Evacuation; e != nil {
		errs = evacuation(field.NewPath("evacuation"), e)
	}
	p, path := ptr.Deref(b.Spec.Policy, v1alpha1.Policy{}), field.NewPath("policy")
	if p.Fallback != nil {
		errs = append(errs, fallback(path.Child("fallback"), p.Fallback)...)
	}
	if p.Easing != nil {
		errs = append(errs, easing(path.Child("easing"), p.Easing)...)
	}
	for _, err := range Windows(b) {
		err.Field = strings.TrimPrefix(err.Field, "spec.")
		errs = append(errs, err)
	}
	return errs
}

func evacuation(path *field.Path, e *v1alpha1.Evacuation) field.ErrorList {
	errs := slices.Concat(between(path.Child("holdSeconds"), e.HoldSeconds, 0, longestHold), few(path.Child("taints"), len(e.Taints)))
	if places := []v1alpha1.ReplaceIn{v1alpha1.ReplaceInSameTarget, v1alpha1.ReplaceInOtherTargets}; !slices.Contains(places, e.ReplaceIn) {
		errs = append(errs, field.NotSupported(path.Child("replaceIn"), e.ReplaceIn, places))
	}
	for i, key := range e.Taints {
		if len(content.IsLabelKey(key)) > 0 {
			errs = append(errs, field.Invalid(path.Child("taints").Index(i), key, "must be a taint's key alone, with no value or effect"))
		}
	}
	return errs
}

func fallback(path *field.Path, f *v1alpha1.Fallback) field.ErrorList {
	return slices.Concat(
		between(path.Child("startupTimeoutSeconds"), &f.StartupTimeoutSeconds, 0, math.MaxInt32),
		between(path.Child("unschedulableTimeoutSeconds"), f.UnschedulableTimeoutSeconds, 0, math.MaxInt32),
		between(path.Child("probeReplicas"), f.ProbeReplicas, 0, math.MaxInt32),
		between(path.Child("returnAfterSeconds"), &f.ReturnAfterSeconds, 0, math.MaxInt32),
		between(path.Child("maxReturnAfterSeconds"), f.MaxReturnAfterSeconds, max(f.ReturnAfterSeconds, 0), math.MaxInt32))
}

func easing(path *field.Path, e *v1alpha1.Easing) field.ErrorList {
	surge, badSurge := amount(path.Child("maxSurge"), e.MaxSurge, mostSurge)
	unavailable, badUnavailable := amount(path.Child("maxUnavailable"), e.MaxUnavailable, mostUnavailable)
	errs := slices.Concat(badSurge, badUnavailable, between(path.Child("progressDeadlineSeconds"), e.ProgressDeadlineSeconds, 1, math.MaxInt32), few(path.Child("windows"), len(e.Windows)))
	if surge == 0 && unavailable == 0 {
		errs = append(errs, field.Invalid(path.Child("maxSurge"), 0, "maxSurge and maxUnavailable must not both be 0, or no replica could move"))
	}
	for i, w := range e.Windows {
		at := path.Child("windows").Index(i)
		if errs = append(errs, between(at.Child("durationSeconds"), &w.DurationSeconds, 1, math.MaxInt32)...); len(w.Start) > longestSchedule || !schedule.MatchString(w.Start) {
			errs = append(errs, field.Invalid(at.Child("start"), w.Start, "must be a cron schedule of five fields, such as 0 22 * * 1-5, or a word such as @daily"))
		}
	}
	return errs
}

var schedule = regexp.MustCompile(`^ *(@(hourly|daily|midnight|weekly|monthly|yearly|annually)|[-0-9A-Za-z*?,/]+( +[-0-9A-Za-z*?,/]+){4}) *$`)

// amount also returns the count, or the percent.
func amount(path *field.Path, a *intstr.IntOrString, mostPercent int) (int, field.ErrorList) {
	n, err := intstr.GetScaledValueFromIntOrPercent(a, 100, false)
	if err != nil || n < 0 || a.Type == intstr.String && (n > mostPercent || a.StrVal != fmt.Sprint(n, "%")) {
		return -1, field.ErrorList{field.Invalid(path, a.String(), fmt.Sprintf("must be a count, or a whole percent from 0%% to %d%%", mostPercent))}
	}
	return n, nil
}

func between[N int32 | int64](path *field.Path, n *N, least, most N) field.ErrorList {
	if n != nil && (*n < least || *n > most) {
		return field.ErrorList{field.Invalid(path, *n, fmt.Sprintf("must be from %d to %d", least, most))}
	}
	return nil
}

func few(path *field.Path, n int) field.ErrorList {
	if n > mostListed {
		return field.ErrorList{field.TooMany(path, n, mostListed)}
	}
	return nil
}
