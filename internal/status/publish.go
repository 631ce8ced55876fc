package status

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
)

// Publish records an event on a Balancer. It also logs it, since events last only an hour and the recorder
// folds those that repeat. To name the target keeps one pass's events about different targets apart.
func Publish(recorder events.EventRecorder, b *v1alpha1.Balancer, e Event) {
	var related runtime.Object
	logger := log.Log.WithValues("namespace", b.Namespace, "balancer", b.Name, "type", e.Type, "reason", e.Reason)
	if about := e.About; about != nil {
		logger = logger.WithValues("object", about.Kind+"/"+about.Name)
		related = &corev1.ObjectReference{APIVersion: about.APIVersion, Kind: about.Kind, Namespace: b.Namespace, Name: about.Name}
	}
	logger.Info(e.Message)
	recorder.Eventf(b, related, e.Type, e.Reason, cmp.Or(e.Action, "Balance"), "%s", e.Message)
}
