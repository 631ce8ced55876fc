package target

import (
	"context"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/kube"
	"github.com/evenkeel/evenkeel/internal/kube/watch"
	"github.com/evenkeel/evenkeel/internal/pool/overlay"
	"github.com/evenkeel/evenkeel/internal/spec"
)

// Evenkeel ad07f33 kept a copy of a workload for each overlay. Those that a cluster still has are emptied, and then left to their owner.

// origin says whose copy a Deployment is. It is empty for any other.
type origin struct {
	Namespace, Name, Workload string
	// Owner is empty for a copy that has lost its owner, as in a restore from a backup.
	Owner types.UID
}

// of reports whether this is a copy of a workload.
func (o origin) of(workload string, uid types.UID) bool {
	return o.Workload == workload && (o.Owner == uid || o.Owner == "")
}

func originOf(u *unstructured.Unstructured) origin {
	// The selector cannot be edited, so it is the mark that lasts.
	pool := text(u, "spec", "selector", "matchLabels", overlay.TargetLabel)
	workload, named := strings.CutSuffix(u.GetName(), "-"+pool)
	orphan := len(u.GetOwnerReferences()) == 0 && text(u, "metadata", "annotations", "balancer.x-k8s.io/template") != ""
	if pool == "" || !named || ControllerOf(u) == "" && !orphan {
		return origin{}
	}
	return origin{Namespace: u.GetNamespace(), Name: u.GetName(), Workload: workload, Owner: ControllerOf(u)}
}

// originTopics files a copy under its workload.
func originTopics(c trimmed) []string {
	if c.origin.Workload == "" {
		return nil
	}
	return []string{c.origin.Namespace + "/" + c.origin.Workload}
}

// Copies names those of one Deployment, in order.
type Copies struct {
	// InUse ask for pods, or still have some.
	InUse, Empty []string
}

// Retired names the copies that a Balancer is to empty, as targets with a maximum of 0. It leaves out those that it, or another, lists.
func (c Copies) Retired(b *v1alpha1.Balancer, othersListing map[string][]*v1alpha1.Balancer) []string {
	return spec.Unlisted(b, slices.DeleteFunc(slices.Clone(c.InUse), func(name string) bool {
		return len(othersListing[spec.Identity(spec.Deployment(name))]) > 0
	}))
}

// Copies finds those of a Deployment. With a session it waits for the watch, since each holds its template twice.
func (r Reader) Copies(ctx context.Context, t *Scalable) (copies Copies, err error) {
	var found []trimmed
	if r.Session != nil {
		found, err = watch.Watched(ctx, r.Session, t.source(), "", t.namespace+"/"+t.name)
	} else {
		err = kube.Each(ctx, r.client(t), metav1.ListOptions{LabelSelector: overlay.TargetLabel}, func(u *unstructured.Unstructured) {
			kept, _ := t.adapter.keep(u)
			found = append(found, kept)
		})
	}
	slices.SortFunc(found, func(a, b trimmed) int { return strings.Compare(a.origin.Name, b.origin.Name) })
	for _, c := range found {
		switch o := &c.object; {
		case !c.origin.of(t.name, t.Object.UID):
		case o.Spec+o.Existing > 0, o.Stale:
			copies.InUse = append(copies.InUse, c.origin.Name)
		default:
			copies.Empty = append(copies.Empty, c.origin.Name)
		}
	}
	return copies, err
}
