package manifest

import (
	"bytes"
	"fmt"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/evenkeel/evenkeel/internal/spec"
)

// Together these keep a plan within the 5 s and 500 MiB that the manual promises. BenchmarkPlanAtItsLimits tries each.
const (
	mostMiB         = 4
	mostValues      = 500_000
	mostBalancers   = 100
	mostDrains      = 100
	mostPolicies    = 10
	mostRepeatedMiB = 8
)

// countValues errs on the high side: each value in YAML or JSON comes with one of these signs, but they also stand in text.
// It is for use before a parser, which takes hundreds of bytes for a value of two.
func countValues(text []byte) (n int) {
	for _, sign := range []byte(",:-?[{") {
		n += bytes.Count(text, []byte{sign})
	}
	return n
}

// checkRepeats counts a workload once for each overlay, and another object once for each target that it is. A plan copies them that often.
func (f *File) checkRepeats(in *Input) error {
	sizes, total := map[*unstructured.Unstructured]int{nil: 0}, 0
	for _, b := range f.Balancers {
		for _, t := range b.Spec.Targets {
			u := f.Object(b.Namespace, t.ScaleTargetRef)
			if t.Overlay != nil {
				u = f.Object(b.Namespace, spec.Deployment(b.Spec.WorkloadRef.Name))
			}
			if _, known := sizes[u]; !known {
				text, err := u.MarshalJSON()
				if err != nil {
					return err
				}
				sizes[u] = len(text)
			}
			if total += sizes[u]; total > mostRepeatedMiB<<20 {
				return fmt.Errorf("%s: %s %q counts once for each target that uses it, which takes the targets past the limit of %d MiB",
					in, u.GetKind(), u.GetName(), mostRepeatedMiB)
			}
		}
	}
	return nil
}

// aliasRoom adds up the text that YAML aliases stand for, with a few bytes for each value. It takes a parse of its own:
// kubectl's parser writes every alias out before it returns, so 1 MB can become 3 GB, and no count of signs tells how long an anchor is.
type aliasRoom struct{ used int }

// take leaves text that is not YAML for the parser to refuse.
func (r *aliasRoom) take(name string, text []byte) error {
	if !bytes.ContainsRune(text, '&') || !bytes.ContainsRune(text, '*') {
		return nil
	}
	anchors := map[*yaml.Node]int{}
	var measure func(*yaml.Node) int
	measure = func(n *yaml.Node) int {
		if n.Kind == yaml.AliasNode {
			r.used += anchors[n.Alias]
			return anchors[n.Alias]
		}
		size := len(n.Value) + mostMiB<<20/mostValues
		for _, child := range n.Content {
			size = min(size+measure(child), mostMiB<<20+1)
		}
		if n.Anchor != "" {
			anchors[n] = size
		}
		return size
	}
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); r.used <= mostMiB<<20; {
		var document yaml.Node
		if decoder.Decode(&document) != nil {
			return nil
		}
		measure(&document)
	}
	return fmt.Errorf("%s: the YAML aliases stand for more text than the limit of %d MiB", name, mostMiB)
}
