package observe

import (
	"cmp"
	"slices"
	"strings"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/convert"
	"github.com/evenkeel/evenkeel/internal/spec"
)

// Siblings are the other Balancers of the namespace that bear on one.
type Siblings struct {
	// Listing has those that list one of its targets or copies, by the object's identity. None is being deleted.
	Listing map[string][]*v1alpha1.Balancer
	// Nested has those that it scales, at any depth, by name.
	Nested map[string]*v1alpha1.Balancer
}

// olderHolder names the Balancer that keeps an object, or returns "" if that is self.
func (s Siblings) olderHolder(self *v1alpha1.Balancer, identity string) string {
	oldest := slices.MinFunc(append([]*v1alpha1.Balancer{self}, s.Listing[identity]...), func(a, b *v1alpha1.Balancer) int {
		// Creation times are whole seconds. Within one, a Balancer that already manages the object keeps it.
		return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(manages(b, identity), manages(a, identity)), strings.Compare(a.Name, b.Name))
	})
	if oldest == self {
		return ""
	}
	return oldest.Name
}

// manages is 1 if the Balancer's status shows it in charge of an object, and otherwise 0.
func manages(b *v1alpha1.Balancer, identity string) int {
	for _, t := range spec.Targets(b, nil) {
		if status := convert.Remembered(b, t); spec.Identity(t.ScaleTargetRef) == identity && status.Memory.UID != "" && status.Reason != v1alpha1.ReasonConflict {
			return 1
		}
	}
	return 0
}
