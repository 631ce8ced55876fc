package claims

import (
	"cmp"
	"slices"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/agones"
	"github.com/evenkeel/evenkeel/internal/convert"
	"github.com/evenkeel/evenkeel/internal/spec"
)

// offers lists the Ready servers that claims may take, the best first. One on a leaving node comes last. One on a
// node that is being reclaimed is left out: its match would be cut short, and its replacement is on its way.
func offers(b *v1alpha1.Balancer, fleets []fleet) (all []agones.Offer) {
	// A session pins its server, so take one from a Fleet that is being drained last.
	rank := func(f fleet) int64 {
		if s := convert.Previous(b, f.Name); s.State == v1alpha1.TargetDraining || s.DrainedBy != "" {
			return 1
		}
		return -spec.Preference(b, f.Name)
	}
	for _, f := range slices.SortedStableFunc(slices.Values(fleets), func(a, b fleet) int { return cmp.Compare(rank(a), rank(b)) }) {
		for _, server := range f.servers {
			if !server.Ready || server.Occupied || server.Risk == agones.Reclaimed {
				continue
			}
			if f.mislabelled {
				server.Risk = agones.Leaving
			}
			all = append(all, agones.Offer{Fleet: f.ScaleTargetRef.Name, Risk: server.Risk})
		}
	}
	slices.SortStableFunc(all, func(a, b agones.Offer) int { return cmp.Compare(a.Risk, b.Risk) })
	return all[:min(len(all), mostAllocations)]
}
