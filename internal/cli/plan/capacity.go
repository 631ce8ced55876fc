package plan

import (
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/balancer"
	"github.com/evenkeel/evenkeel/internal/cli/manifest"
	"github.com/evenkeel/evenkeel/internal/spec"
	"github.com/evenkeel/evenkeel/internal/target"
)

// addCapacity gives the i-th target the capacity of its Fleet, which is nil unless it was found in the cluster.
// A template in the file replaces that Fleet's.
func addCapacity(w *World, file *manifest.File, b *v1alpha1.Balancer, i int, found *target.Scalable) error {
	key, t := spec.Key(b), &w.Targets[i]
	if key.Name == "" || t.Access == balancer.Missing {
		return nil
	}
	ref, fleet := b.Spec.Targets[i].ScaleTargetRef, target.Scalable{}
	if found != nil {
		fleet = *found
	}
	if u := file.Object(b.Namespace, ref); u != nil {
		fleet.Object.Template = target.Template(u, key)
	} else if found == nil {
		return field.Invalid(field.NewPath("spec", "targets").Index(i).Child("scaleTargetRef"), ref.Name,
			"with --current the file must hold this Fleet, since its template has the capacity of the "+key.String())
	}
	t.Capacity = fleet.Capacity(w.Sizing)
	if unfit := target.Unfit(ref.Name, fleet.Object.Template, key); unfit.Reason != "" {
		t.Access, w.Notes = balancer.Frozen, append(w.Notes, t.Name+" would not be scaled: "+unfit.Message+".")
	}
	return nil
}
