package target

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/evenkeel/evenkeel/internal/copies"
	"github.com/evenkeel/evenkeel/internal/kube/watch"
)

// Copies names the copies of a Deployment.
func (r Reader) Copies(ctx context.Context, t *Scalable) (names []string, err error) {
	found, watched := watch.Cached(ctx, r.Session, r.source(t), "", copiesTopic(t.namespace, t.name))
	if !watched {
		list, err := r.client(t).List(ctx, metav1.ListOptions{LabelSelector: copies.TargetLabel})
		if err != nil {
			return nil, err
		}
		for i := range list.Items {
			found = append(found, trimmed{facts: copies.Read(&list.Items[i])})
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
