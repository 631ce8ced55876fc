package policy

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/convert"
	"github.com/evenkeel/evenkeel/internal/spec"
)

// noPool stands for the pods that are in none.
const noPool = "(none)"

// mostPoolStatuses is the schema's limit.
const mostPoolStatuses = 201

// pools sums the Balancers' pools up, those of the template first, and notes which have come back.
func (f *fleet) pools() (pools []v1alpha1.PoolStatus) {
	places := map[string]int{}
	place := func(name string) *v1alpha1.PoolStatus {
		if _, known := places[name]; !known {
			places[name], pools = len(pools), append(pools, v1alpha1.PoolStatus{Name: name, BackSince: f.backSince(name)})
		}
		return &pools[places[name]]
	}
	for _, t := range f.Spec.Template.Spec.Targets {
		place(t.Name)
	}
	for _, m := range f.members {
		if m.Balancer == nil || m.Wanted == nil {
			continue
		}
		for _, t := range m.Balancer.Status.Targets {
			if spec.Implied(m.Wanted, t.Name) {
				t.Name = noPool
			}
			p := place(t.Name)
			if p.AvailableReplicas = convert.Int32(int64(p.AvailableReplicas) + int64(t.AvailableReplicas)); t.Blocked == nil {
				continue
			}
			if p.BlockedDeployments++; t.Blocked.Since.After(p.BackSince.Time) {
				p.BackSince = metav1.MicroTime{}
			}
		}
	}
	for i := range pools {
		if pools[i].BlockedDeployments == 0 {
			pools[i].BackSince = metav1.MicroTime{}
		}
	}
	return pools[:min(len(pools), mostPoolStatuses)]
}

// out has the pools that enough Balancers have blocked to do the probing, and in which no other has an available pod.
func (f *fleet) out(pools []v1alpha1.PoolStatus) map[string]bool {
	out := map[string]bool{}
	for _, p := range pools {
		out[p.Name] = p.BlockedDeployments >= mostProbing && p.BackSince.IsZero()
	}
	for _, m := range f.members {
		if m.Balancer == nil {
			continue
		}
		for _, t := range m.Balancer.Status.Targets {
			if t.Blocked == nil && t.AvailableReplicas > 0 {
				delete(out, t.Name)
			}
		}
	}
	return out
}

// backSince is now if a Balancer that was to probe a pool has found it to work, and otherwise as it was.
func (f *fleet) backSince(pool string) metav1.MicroTime {
	for _, turn := range f.Status.Turns {
		if turn.Reason != v1alpha1.TurnProbe || !slices.Contains(turn.Pools, pool) {
			continue
		}
		i := slices.IndexFunc(f.members, func(m *Member) bool { return m.Balancer != nil && m.Key() == turn.Deployment })
		if i < 0 {
			continue
		}
		if t := convert.Previous(f.members[i].Balancer, pool); t.AvailableReplicas > 0 && (t.Blocked == nil || t.Blocked.Phase == v1alpha1.ProbeReturning) {
			return metav1.NewMicroTime(f.now)
		}
	}
	if i := slices.IndexFunc(f.Status.Pools, func(p v1alpha1.PoolStatus) bool { return p.Name == pool }); i >= 0 {
		return f.Status.Pools[i].BackSince
	}
	return metav1.MicroTime{}
}
