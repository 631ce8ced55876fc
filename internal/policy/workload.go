package policy

import (
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/pool/overlay"
	"github.com/evenkeel/evenkeel/internal/printable"
	"github.com/evenkeel/evenkeel/internal/spec"
	"github.com/evenkeel/evenkeel/internal/target"
)

// The reasons for which a Deployment is skipped.
const (
	skipOptedOut     = "OptedOut"
	skipOutranked    = "Outranked"
	skipHasBalancer  = "HasBalancer"
	skipNameTaken    = "NameTaken"
	skipRunsOnce     = "RunsOnce"
	skipPicksNodes   = "PicksNodes"
	skipOverlayUnfit = "OverlayUnfit"
	skipTooLarge     = "TooLarge"
	skipRefused      = "Refused"
)

// longestCause is the schema's limit.
const longestCause = 300

// Workload is what is kept of a Deployment for the sake of one policy.
type Workload struct {
	Namespace, Name string
	UID             types.UID
	// Template is a digest of its pod template.
	Template string
	// Recreate and VolumeClaims are as in its target.Facts. From those a Reader works out Once.
	Recreate           bool
	VolumeClaims, Once string
	// Ignored says what has the label that opts out.
	Ignored  string
	Deleting bool
	// Steady is set if it has pods and no rollout. Sound is set if they are also all available, and it has room for a surge.
	Steady, Sound bool
	// NoSurge is set if it has said that it never runs an extra pod.
	NoSurge bool
	// Unfit says why it cannot take the policy's template, and UnfitProven the same for the last that passed its trial, if one has.
	Unfit, UnfitProven v1alpha1.Cause
	// Own and OwnProven are what its overrides make of those two templates. BadOverrides says why the first has none of them.
	Own, OwnProven Settings
	BadOverrides   string
}

// Key is NAMESPACE/NAME.
func (w *Workload) Key() string { return w.Namespace + "/" + w.Name }

// trim takes a valid policy's template. former is the last that passed its trial, if there is one and it differs.
func trim(template v1alpha1.TemplateSpec, former *v1alpha1.TemplateSpec, u *unstructured.Unstructured) Workload {
	facts := target.ReadFacts(u)
	w := Workload{
		Namespace: u.GetNamespace(), Name: u.GetName(), UID: u.GetUID(), Template: facts.Template, Recreate: facts.Recreate, VolumeClaims: facts.VolumeClaims,
		Deleting: u.GetDeletionTimestamp() != nil,
	}
	if u.GetLabels()[v1alpha1.IgnoreLabel] == "true" {
		w.Ignored = "it"
	}
	if facts.Excess != "" {
		w.Unfit = cause(skipTooLarge, "It is left alone, since "+facts.Excess)
		w.UnfitProven = w.Unfit
		return w
	}
	overrides, _, _ := unstructured.NestedString(u.Object, "metadata", "annotations", v1alpha1.OverridesAnnotation)
	var err error
	if w.Own, err = Override(template, overrides); err != nil {
		w.BadOverrides = printable.Clip(err.Error(), longestCause)
	}
	w.Unfit = unfit(template, u)
	if w.UnfitProven, w.OwnProven = w.Unfit, w.Own; former != nil {
		w.UnfitProven = unfit(*former, u)
		w.OwnProven, _ = Override(*former, overrides) // it then gets that template as it is
	}
	rollout := target.RolloutOf(u)
	w.Steady, w.NoSurge = rollout.Size > 0 && !rollout.UnderWay(), !rollout.Surges
	w.Sound = w.Steady && !rollout.Short() && rollout.Surges
	return w
}

func unfit(template v1alpha1.TemplateSpec, u *unstructured.Unstructured) v1alpha1.Cause {
	b, plain := spec.FromTemplate(u.GetNamespace(), u.GetName(), template), overlay.TemplateOf(u)
	if why := OwnChoice(b, plain); why != "" {
		return cause(skipPicksNodes, why)
	}
	for i, t := range b.Spec.Targets {
		pod, err := spec.Pool(b, i).Apply(plain, overlay.SelectorOf(u))
		if err != nil {
			return cause(skipOverlayUnfit, fmt.Sprintf("The overlay of %s does not fit: %s", t.Name, err.Detail))
		}
		if names := imageless(pod); len(names) > len(imageless(plain)) {
			return cause(skipOverlayUnfit, fmt.Sprintf("The overlay of %s patches the container %s, which it does not have", t.Name, names[0]))
		}
	}
	return v1alpha1.Cause{}
}

// OwnChoice says how a pod picks its nodes in a way that one of a Balancer's pools would overrule, or returns "".
func OwnChoice(b *v1alpha1.Balancer, pod *unstructured.Unstructured) string {
	if name, _, _ := unstructured.NestedString(pod.Object, "spec", "nodeName"); name != "" {
		return "Its pods name their node"
	}
	for _, t := range b.Spec.Targets {
		if key := (overlay.Pool{Overlay: ptr.Deref(t.Overlay, v1alpha1.Overlay{})}).Overruled(pod); key != "" {
			return fmt.Sprintf("Its pods already pick their nodes by %s, as the pool %s would", key, t.Name)
		}
	}
	return ""
}

// imageless names the containers that have no image. A patch for a container that is not there adds one.
func imageless(pod *unstructured.Unstructured) (names []string) {
	for _, list := range []string{"initContainers", "containers"} {
		field, _, _ := unstructured.NestedFieldNoCopy(pod.Object, "spec", list)
		containers, _ := field.([]any)
		for _, c := range containers {
			if fields, _ := c.(map[string]any); fields["image"] == nil {
				names = append(names, fmt.Sprint(fields["name"]))
			}
		}
	}
	return names
}

func cause(reason, message string) v1alpha1.Cause {
	return v1alpha1.Cause{Reason: reason, Message: printable.Clip(message, longestCause)}
}
