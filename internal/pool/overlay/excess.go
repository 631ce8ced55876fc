package overlay

import (
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/evenkeel/evenkeel/internal/kube"
)

// Excess names a field of a Deployment or a ReplicaSet that says where its pods run, and is too large to keep. It is "" if there is none.
func Excess(owner *unstructured.Unstructured) string {
	const podSpec = "spec.template.spec."
	for _, path := range []string{"spec.selector", "spec.template.metadata.labels", podSpec + "nodeSelector", podSpec + "affinity", podSpec + "topologySpreadConstraints"} {
		if weight(fieldAt(owner, path)) > kube.LongestList {
			return path
		}
	}
	// Each term is kept together with the nodeSelector.
	terms, _ := fieldAt(owner, "spec.template."+strings.Join(affinityPath, ".")+".nodeSelectorTerms").([]any)
	if len(terms)*weight(fieldAt(owner, podSpec+"nodeSelector")) > kube.LongestList {
		return podSpec + "affinity"
	}
	return ""
}

func fieldAt(u *unstructured.Unstructured, path string) any {
	value, _, _ := unstructured.NestedFieldNoCopy(u.Object, strings.Split(path, ".")...)
	return value
}

// weight is the length of all the keys and strings in some JSON, each with a separator.
func weight(value any) (n int) {
	switch v := value.(type) {
	case string:
		return len(v) + 1
	case []any:
		for _, item := range v {
			n += weight(item)
		}
	case map[string]any:
		for key, item := range v {
			n += len(key) + 1 + weight(item)
		}
	}
	return n
}
