package plugin

import (
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/balancer"
	"github.com/evenkeel/evenkeel/internal/manifest"
	"github.com/evenkeel/evenkeel/internal/plugin/preview"
	"github.com/evenkeel/evenkeel/internal/spec"
	"github.com/evenkeel/evenkeel/internal/targets"
)

// addCapacity gives the i-th target the capacity of its Fleet, which is nil unless it was found in the cluster.
// A template in the file replaces that Fleet's.
func addCapacity(w *preview.World, file *manifest.File, b *v1alpha1.Balancer, i int, found *targets.Target) error {
	key, t := spec.Key(b), &w.Targets[i]
	if key.Name == "" || t.Access == balancer.Missing {
		return nil
	}
	ref, fleet := b.Spec.Targets[i].ScaleTargetRef, targets.Target{}
	if found != nil {
		fleet = *found
	}
	if u := file.Object(b.Namespace, ref); u != nil {
		fleet.Object.Template = targets.Template(u, key)
	} else if found == nil {
		return field.Invalid(field.NewPath("spec", "targets").Index(i).Child("scaleTargetRef"), ref.Name,
			"with --current the file must hold this Fleet, since its template has the capacity of the "+key.String())
	}
	t.Capacity = fleet.Capacity(w.Sizing)
	if unfit := targets.Unfit(ref.Name, fleet.Object.Template, key); unfit.Reason != "" {
		t.Access, w.Notes = balancer.Frozen, append(w.Notes, t.Name+" would not be scaled: "+unfit.Message+".")
	}
	return nil
}
