package cli

import (
	"context"
	"fmt"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/spec"
)

// repointing gives, for each autoscaler of one object, the command that points it at another.
func (a *app) repointing(ctx context.Context, namespace string, from, to v1alpha1.TargetReference) (commands []string, err error) {
	c, err := a.dynamicClient()
	if err != nil {
		return nil, err
	}
	found, err := c.Resource(autoscalingv2.SchemeGroupVersion.WithResource("horizontalpodautoscalers")).Namespace(namespace).List(ctx, metav1.ListOptions{})
	var list autoscalingv2.HorizontalPodAutoscalerList
	if err == nil {
		err = runtime.DefaultUnstructuredConverter.FromUnstructured(found.UnstructuredContent(), &list)
	}
	for _, hpa := range list.Items {
		ref := hpa.Spec.ScaleTargetRef
		if spec.Identity(v1alpha1.TargetReference{APIVersion: ref.APIVersion, Kind: ref.Kind, Name: ref.Name}) != spec.Identity(from) {
			continue
		}
		scaler := "hpa " + hpa.Name
		for _, owner := range hpa.OwnerReferences {
			// An owner's name can be any text, and this goes into a command.
			if owner.Kind == "ScaledObject" && len(validation.IsDNS1123Subdomain(owner.Name)) == 0 {
				scaler = "scaledobject " + owner.Name
			}
		}
		commands = append(commands, fmt.Sprintf(`kubectl -n %s patch %s --type=merge -p '{"spec":{"scaleTargetRef":{"apiVersion":%q,"kind":%q,"name":%q}}}'`,
			hpa.Namespace, scaler, to.APIVersion, to.Kind, to.Name))
	}
	return commands, err
}
