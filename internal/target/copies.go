package target

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/evenkeel/evenkeel/internal/copies"
	"github.com/evenkeel/evenkeel/internal/kube"
	"github.com/evenkeel/evenkeel/internal/kube/watch"
)

// Copies names the copies of a Deployment.
func (r Reader) Copies(ctx context.Context, t *Scalable) (names []string, err error) {
	found, watched := watch.Cached(ctx, r.Session, r.source(t), "", copiesTopic(t.namespace, t.name))
	if !watched {
		err := kube.Each(ctx, r.client(t), metav1.ListOptions{LabelSelector: copies.TargetLabel}, func(u *unstructured.Unstructured) {
			found = append(found, trimmed{facts: copies.Read(u)})
		})
		if err != nil {
			return nil, err
		}
	}
	for _, c := range found {
		if c.facts.Of(t.name, t.Object.UID) {
			names = append(names, copies.Name(t.name, c.facts.Target))
		}
	}
	return names, nil
}

func copiesTopic(namespace, workload string) string { return namespace + "/" + workload }

// originTopics files a copy under its workload.
func originTopics(c trimmed) []string {
	if c.facts.Workload == "" {
		return nil
	}
	return []string{copiesTopic(c.facts.Namespace, c.facts.Workload)}
}
