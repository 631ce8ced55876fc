package overlay

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
)

// SpanAnnotation is on an any-pool pod until it has joined the pool where it landed.
const SpanAnnotation = "balancer.x-k8s.io/any-pool"

// The first pool has the most weight that a preference can have. The others only have to outweigh nodes in no pool.
const firstWeight, otherWeight = 100, 10

// Span is the pools in which an any-pool pod may start. They have the same patch, and the pod prefers the first.
type Span struct {
	Pools []Pool
	// Beyond also lets the pod start wherever its template allows.
	Beyond bool
}

// SamePatch reports whether one pod can be either pool's.
func (p Pool) SamePatch(other Pool) bool { return equality.Semantic.DeepEqual(p.Patch, other.Patch) }

// Empty reports whether it allows no node.
func (s Span) Empty() bool { return len(s.Pools) == 0 && !s.Beyond }

// String is the same for two spans that allow the same nodes.
func (s Span) String() string {
	var digests []string
	for _, p := range s.Pools {
		digests = append(digests, p.Digest)
	}
	if slices.Sort(digests); s.Beyond {
		digests = append(digests, "template")
	}
	return Digest(strings.Join(digests, " "))
}

// Apply returns a pod that has the first pool's marks, but the labels of no pool's overlay.
func (s Span) Apply(plain *unstructured.Unstructured, selector labels.Selector) (*unstructured.Unstructured, error) {
	if len(s.Pools) == 0 {
		pod := plain.DeepCopy()
		Annotate(pod, SpanAnnotation, s.String())
		return pod, nil
	}
	var ways []*unstructured.Unstructured
	var tolerations []v1alpha1.Toleration
	for _, p := range s.Pools {
		way, invalid := p.Apply(plain, selector)
		if invalid != nil {
			return nil, invalid
		}
		ways = append(ways, way)
		for _, t := range p.Tolerations {
			if !slices.ContainsFunc(tolerations, func(added v1alpha1.Toleration) bool { return equality.Semantic.DeepEqual(added, t) }) {
				tolerations = append(tolerations, t)
			}
		}
	}
	if s.Beyond {
		ways = append(ways, plain)
	}
	common := s.Pools[0]
	common.Overlay = v1alpha1.Overlay{Tolerations: tolerations, Patch: common.Patch}
	pod, invalid := common.Apply(plain, selector)
	if invalid != nil {
		return nil, invalid
	}
	Annotate(pod, SpanAnnotation, s.String())
	if err := allowAny(pod, ways); err != nil {
		return nil, err
	}
	return pod, s.prefer(pod)
}

// allowAny lets a pod run wherever one of some other pods could. Karpenter tries the terms in their order.
func allowAny(pod *unstructured.Unstructured, ways []*unstructured.Unstructured) error {
	shared := nodeSelectorOf(ways[0])
	for _, way := range ways {
		own := nodeSelectorOf(way)
		maps.DeleteFunc(shared, func(key, value string) bool { other, set := own[key]; return !set || other != value })
	}
	if unstructured.RemoveNestedField(pod.Object, "spec", "nodeSelector"); len(shared) > 0 {
		if err := unstructured.SetNestedStringMap(pod.Object, shared, "spec", "nodeSelector"); err != nil {
			return err
		}
	}
	var all []corev1.NodeSelectorTerm
	for _, way := range ways {
		terms, err := termsOf(way)
		if err != nil {
			return err
		}
		own := nodeSelectorOf(way)
		maps.DeleteFunc(own, func(key, _ string) bool { _, set := shared[key]; return set })
		for _, term := range terms {
			if term.MatchExpressions = append(term.MatchExpressions, asTerm(own, nil).MatchExpressions...); len(term.MatchExpressions)+len(term.MatchFields) == 0 {
				// Any node will do, which no term can say.
				unstructured.RemoveNestedField(pod.Object, affinityPath...)
				return nil
			}
			all = append(all, term)
		}
	}
	return setRequiredAffinity(pod, all)
}

func (s Span) prefer(pod *unstructured.Unstructured) error {
	path := []string{"spec", "affinity", "nodeAffinity", "preferredDuringSchedulingIgnoredDuringExecution"}
	preferred, _, _ := unstructured.NestedSlice(pod.Object, path...)
	for i, p := range s.Pools {
		term := corev1.PreferredSchedulingTerm{Weight: otherWeight, Preference: asTerm(p.NodeSelector, p.NodeRequirements)}
		if i == 0 {
			term.Weight = firstWeight
		}
		if len(term.Preference.MatchExpressions) == 0 || i > 0 && !s.Beyond {
			continue
		}
		fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&term)
		if err != nil {
			return err
		}
		preferred = append(preferred, fields)
	}
	if len(preferred) == 0 {
		return nil
	}
	return unstructured.SetNestedSlice(pod.Object, preferred, path...)
}
