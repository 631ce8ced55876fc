package spec

import (
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/agones"
)

// Kind is the group and kind of a reference.
func Kind(ref v1alpha1.TargetReference) schema.GroupKind {
	return schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind).GroupKind()
}

// Fold is the same for every spelling of a kind. An API client finds a Deployment under the kind "deployment" too.
func Fold(kind schema.GroupKind) schema.GroupKind {
	return schema.GroupKind{Group: kind.Group, Kind: strings.ToLower(kind.Kind)}
}

// Identity is the same for two references in one namespace exactly when they point to the same object.
func Identity(ref v1alpha1.TargetReference) string {
	kind := Fold(Kind(ref))
	if strings.ContainsAny(kind.Kind, "./") {
		// No real kind has these. Left as they are, the kind "deployment.apps" of another group would pass for a Deployment.
		kind.Kind = strconv.Quote(kind.Kind)
	}
	return kind.String() + "/" + ref.Name
}

// Self is a reference to the Balancer.
func Self(b *v1alpha1.Balancer) v1alpha1.TargetReference {
	return v1alpha1.TargetReference{APIVersion: v1alpha1.GroupVersion.String(), Kind: "Balancer", Name: b.Name}
}

// IsBalancer reports whether a reference points to a Balancer.
func IsBalancer(ref v1alpha1.TargetReference) bool {
	return Fold(Kind(ref)) == schema.GroupKind{Group: v1alpha1.GroupVersion.Group, Kind: "balancer"}
}

// IsFleet reports whether a reference points to an Agones Fleet.
func IsFleet(ref v1alpha1.TargetReference) bool {
	return Fold(Kind(ref)) == schema.GroupKind{Group: agones.GameServers.Group, Kind: "fleet"}
}

// Lists reports whether the referenced object is one of the Balancer's targets.
func Lists(b *v1alpha1.Balancer, ref v1alpha1.TargetReference) bool {
	return slices.ContainsFunc(Targets(b, nil), func(t v1alpha1.Target) bool {
		return t.ScaleTargetRef.Name == ref.Name && Identity(t.ScaleTargetRef) == Identity(ref)
	})
}
