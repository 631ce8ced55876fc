package policy

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/spec"
)

const (
	// MostWrites keeps a pass short, since turns change hands only between passes.
	MostWrites = 40
	// forgivenFailures is how many tries in a row may get no verdict before that can be one namespace's own trouble.
	forgivenFailures = 3
)

// Write changes one Balancer. Before is nil to create it, and After to delete it.
type Write struct {
	Before, After *v1alpha1.Balancer
	// Version is for a Failure.
	Version string
}

// Failure is what has come of the write for one version of a policy and a Deployment.
type Failure struct {
	Version, Message string
	// Refused is set if the API server gave a verdict. Count is how many tries in a row have failed.
	Refused bool
	Count   int
	RetryAt time.Time
}

// Balancer is the one that is written.
func (w Write) Balancer() *v1alpha1.Balancer { return cmp.Or(w.After, w.Before) }

// Edits reports whether a write changes more than the Balancer's status.
func (w Write) Edits() bool {
	return !sameMetadata(w.Before, w.After) || spec.Encode(w.Before.Spec) != spec.Encode(w.After.Spec)
}

func sameMetadata(before, after *v1alpha1.Balancer) bool {
	return maps.Equal(before.Labels, after.Labels) && maps.Equal(before.Annotations, after.Annotations) &&
		equality.Semantic.DeepEqual(before.OwnerReferences, after.OwnerReferences) && len(after.ManagedFields) == 0
}

func sameMarks(before, after *v1alpha1.Balancer) bool {
	return sameMetadata(before, after) && before.Status.BalancerPolicy == after.Status.BalancerPolicy
}

// fairShare is the writes of one pass. Each namespace has its first before any has its second.
func fairShare(writes []Write) []Write {
	var rounds [][]Write
	taken := map[string]int{}
	for _, w := range writes {
		namespace := w.Balancer().Namespace
		n := taken[namespace]
		if n == len(rounds) {
			rounds = append(rounds, nil)
		}
		rounds[n], taken[namespace] = append(rounds[n], w), n+1
	}
	return slices.Concat(rounds...)[:min(len(writes), MostWrites)]
}

// blame finds the members that count as refused: by a verdict, or by failures that go on in just one of several namespaces.
func blame(members []*Member) {
	all, failing := map[string]bool{}, map[string]bool{}
	for _, m := range members {
		if all[m.Namespace] = true; m.failure.Count > 0 && !m.failure.Refused {
			failing[m.Namespace] = true
		}
	}
	for _, m := range members {
		m.refused = m.failure.Refused || m.failure.Count > forgivenFailures && len(failing) == 1 && len(all) > 1
	}
}
