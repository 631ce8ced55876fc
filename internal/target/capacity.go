package target

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/balancer"
	"github.com/evenkeel/evenkeel/internal/agones"
	"github.com/evenkeel/evenkeel/internal/kube/watch"
)

// defaultCapacity is what the schema of Agones gives a counter or a list that states none.
const defaultCapacity = 1000

// Template is what a Fleet's new game servers start with.
func Template(fleet *unstructured.Unstructured, key agones.Key) Tally {
	return tally(fleet, key, "spec", "template", "spec")
}

func serverTally(server *unstructured.Unstructured, key agones.Key) Tally {
	return tally(server, key, "status")
}

func tally(u *unstructured.Unstructured, key agones.Key, path ...string) Tally {
	field, _, _ := unstructured.NestedFieldNoCopy(u.Object, append(path, key.Field(), key.Name)...)
	fields, found := field.(map[string]any)
	if !found {
		return Tally{}
	}
	capacity, stated, _ := unstructured.NestedInt64(fields, "capacity")
	if !stated {
		capacity = defaultCapacity
	}
	count, _, _ := unstructured.NestedInt64(fields, "count")
	if values, isList := fields["values"].([]any); isList {
		count = int64(len(values))
	}
	count, capacity = max(count, 0), max(capacity, 0)
	return Tally{
		Found: true, Count: min(count, balancer.Unlimited), Free: min(max(capacity-count, 0), balancer.Unlimited), Capacity: min(capacity, balancer.Unlimited),
	}
}

// keyed gives a query that also reads a key a watch of its own, so that changing counts wake
// nobody else. That watch keeps to the namespace, where the key was asked for.
func (r Reader) keyed(t *Scalable, q watch.Query) watch.Query {
	if unit := r.Key.Unit(); unit != "" {
		q.Purpose, q.Namespace = q.Purpose+" "+unit, t.namespace
	}
	return q
}

// Unfit says why new game servers of a Fleet would add no free capacity. It is empty if they would.
func Unfit(fleet string, template Tally, key agones.Key) v1alpha1.Cause {
	switch {
	case key.Name == "" || template.Free > 0:
		return v1alpha1.Cause{}
	case template.Found:
		return v1alpha1.Cause{Reason: v1alpha1.ReasonNoCapacity, Message: fmt.Sprintf(
			"the %s of Fleet %s starts full, at %d of %d, so a new server adds no free capacity", key, fleet, template.Count, template.Capacity)}
	}
	return v1alpha1.Cause{Reason: v1alpha1.ReasonKeyNotFound, Message: fmt.Sprintf("Fleet %s has no %s in spec.template.spec.%s, which sizing.key names", fleet, key, key.Field())}
}

// Capacity adds up the tallies of a Fleet's game servers. It is nil if the sizing has no unit.
func (t *Scalable) Capacity(s balancer.Sizing) *balancer.Capacity {
	if s.Unit == "" {
		return nil
	}
	c := &balancer.Capacity{}
	if template := t.Object.Template; template.Free > 0 {
		c.Size, c.Fresh = template.Capacity, template.Free
	}
	for _, server := range t.Members {
		if server.Gone {
			continue
		}
		count, free := server.Tally.Count, server.Tally.Free
		if c.Count += count; server.Occupied && (!server.Reserved || !s.ReservedIsSpare) {
			c.InUse += count
		}
		switch {
		case t.leaving[server.Name], server.Reserved && !s.ReservedIsSpare:
		case server.Occupied:
			c.Vacant += free
		case server.Ready:
			c.Idle, c.Ready = append(c.Idle, free), append(c.Ready, free)
		default:
			c.Idle = append(c.Idle, free)
		}
	}
	slices.Sort(c.Idle)
	slices.Sort(c.Ready)
	return c
}
