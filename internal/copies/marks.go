// Package copies makes the copy of a Deployment for one overlay, and recognises
// one. It has no client. It works on JSON and not on the Go types, so that it
// also copies the fields of a later Kubernetes.
package copies

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
)

// TargetLabel names the target, in a copy's selector and on its pods.
const TargetLabel = "balancer.x-k8s.io/target"

// A copy's annotations hold what it was made of, so that it can be made again after the workload has moved on.
const (
	templateAnnotation = "balancer.x-k8s.io/template"
	overlayAnnotation  = "balancer.x-k8s.io/overlay"
	settingsAnnotation = "balancer.x-k8s.io/settings"
	// sealAnnotation is a digest of the copy's spec as the API server stored it, defaults included.
	sealAnnotation = "balancer.x-k8s.io/seal"
)

// Name is the name of a workload's copy for a target.
func Name(workload, target string) string { return workload + "-" + target }

// Facts is the little that is kept of a Deployment's pod template.
type Facts struct {
	// Template is a digest of the pod template, and Settings of all else that a copy takes over.
	Template, Settings string
	Image              string
	// DeadlineSeconds is how long its rollout may stand still.
	DeadlineSeconds int64
	// Origin is empty unless the Deployment is a copy.
	Origin
}

// Origin is what a copy was made of.
type Origin struct {
	Namespace, Workload, Target string
	// Owner is empty for a copy that has lost its owner.
	Owner types.UID
	// Version, Overlay and From are digests of the workload's pod template, the overlay, and the workload's settings.
	Version, Overlay, From string
	// Intact is set while nobody has edited it.
	Intact bool
}

// Read finds the facts of a Deployment.
func Read(u *unstructured.Unstructured) Facts {
	f := Facts{Template: digest(template(u)), Settings: digest(encode(settings(u)))}
	f.DeadlineSeconds, _, _ = unstructured.NestedInt64(u.Object, "spec", "progressDeadlineSeconds")
	containers, _, _ := unstructured.NestedFieldNoCopy(u.Object, "spec", "template", "spec", "containers")
	if list, _ := containers.([]any); len(list) > 0 {
		first, _ := list[0].(fields)
		f.Image, _ = first["image"].(string)
	}

	// The selector cannot be edited, so it is the mark that lasts.
	target, _, _ := unstructured.NestedString(u.Object, "spec", "selector", "matchLabels", TargetLabel)
	workload, named := strings.CutSuffix(u.GetName(), Name("", target))
	owner, notes := metav1.GetControllerOf(u), u.GetAnnotations()
	if target == "" || !named || owner == nil && (len(u.GetOwnerReferences()) > 0 || notes[templateAnnotation] == "") {
		return f
	}
	f.Origin = Origin{
		Namespace: u.GetNamespace(), Workload: workload, Target: target,
		Version: digest(notes[templateAnnotation]), Overlay: digest(notes[overlayAnnotation]), From: notes[settingsAnnotation],
		Intact: owner != nil && Sealed(u),
	}
	if owner != nil {
		f.Owner = owner.UID
	}
	return f
}

// Of reports whether this is a copy of a workload. One that has no owner at all,
// as after a restore from a backup or kubectl delete --cascade=orphan, still is.
func (o Origin) Of(workload string, uid types.UID) bool {
	return o.Workload == workload && (o.Owner == uid || o.Owner == "")
}

// Encode is an overlay as a copy records it.
func Encode(overlay *v1alpha1.Overlay) string {
	text, err := json.Marshal(overlay)
	utilruntime.Must(err) // its patch was decoded from JSON
	return string(text)
}

// Digest identifies an overlay.
func Digest(overlay *v1alpha1.Overlay) string { return digest(Encode(overlay)) }

// Sealed reports whether a copy's spec is as its seal says.
func Sealed(u *unstructured.Unstructured) bool { return u.GetAnnotations()[sealAnnotation] == seal(u) }

// Reseal is the merge patch that makes a copy's seal cover what the API server has added to it.
func Reseal(u *unstructured.Unstructured) []byte {
	return []byte(encode(fields{"metadata": fields{"uid": u.GetUID(), "annotations": fields{sealAnnotation: seal(u)}}}))
}

// fields is a JSON object.
type fields = map[string]any

func seal(u *unstructured.Unstructured) string {
	return digest(encode(specWithout(u, "replicas", "paused")))
}

func template(u *unstructured.Unstructured) string {
	found, _ := specWithout(u)["template"].(fields)
	return encode(found)
}

// settings is what a copy takes over at once, since no pod changes with it.
func settings(u *unstructured.Unstructured) fields {
	return fields{"labels": untracked(u.GetLabels()), "spec": specWithout(u, "replicas", "paused", "selector", "template")}
}

func specWithout(u *unstructured.Unstructured, names ...string) fields {
	whole, _ := u.Object["spec"].(fields)
	spec := fields{}
	maps.Copy(spec, whole)
	for _, name := range names {
		delete(spec, name)
	}
	return spec
}

// The labels, and the domains of labels, by which deployment tools know their objects, and would prune a copy.
var (
	trackingLabels  = []string{"app.kubernetes.io/instance", "app.kubernetes.io/managed-by", "heritage", "release", "chart"}
	trackingDomains = []string{"helm.sh", "argoproj.io", "fluxcd.io", "applyset.kubernetes.io", "k14s.io"}
)

func untracked(labels map[string]string) map[string]string {
	kept := map[string]string{}
	for key, value := range labels {
		domain, _, _ := strings.Cut(key, "/")
		if !slices.Contains(trackingLabels, key) && !slices.ContainsFunc(trackingDomains, func(d string) bool { return strings.HasSuffix("."+domain, "."+d) }) {
			kept[key] = value
		}
	}
	return kept
}

// encode sorts the keys, so that equal objects have equal digests.
func encode(object fields) string {
	text, err := json.Marshal(object)
	utilruntime.Must(err) // it was decoded from JSON
	return string(text)
}

func digest(text string) string {
	if text == "" {
		return ""
	}
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:8])
}
