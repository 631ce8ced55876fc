package claims

import (
	"cmp"
	"context"
	"slices"

	"golang.org/x/sync/errgroup"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/agones"
	"github.com/evenkeel/evenkeel/internal/convert"
	"github.com/evenkeel/evenkeel/internal/kube/loop"
	"github.com/evenkeel/evenkeel/internal/nodes"
	"github.com/evenkeel/evenkeel/internal/spec"
	"github.com/evenkeel/evenkeel/internal/target"
)

// offers lists the Ready servers that claims may take, the best first. One on a leaving node comes last. One on a
// node that is being reclaimed is left out: its match would be cut short, and its replacement is on its way.
func offers(ctx context.Context, reader target.Reader, b *v1alpha1.Balancer) (all []agones.Offer) {
	ctx, cancel := context.WithTimeout(ctx, loop.RequestLimit)
	defer cancel()
	// A session pins its server, so take one from a Fleet that is being drained last.
	rank := func(t v1alpha1.Target) int64 {
		if s := convert.Previous(b, t.Name); s.State == v1alpha1.TargetDraining || s.DrainedBy != "" {
			return 1
		}
		return -spec.Preference(b, t.Name)
	}
	riskOf := risks(ctx, reader, b)
	for _, t := range slices.SortedStableFunc(slices.Values(b.Spec.Targets), func(a, b v1alpha1.Target) int { return cmp.Compare(rank(a), rank(b)) }) {
		fleet, err := reader.Read(ctx, b.Namespace, t.ScaleTargetRef, 0)
		if err != nil {
			continue // the Balancer reports that
		}
		var marks errgroup.Group
		marks.SetLimit(mostAllocations)
		first := len(all)
		for _, server := range fleet.Members {
			if !server.Ready || server.Occupied || server.Gone {
				continue
			}
			risk := riskOf(server.Node)
			if risk != server.Risk {
				marks.Go(func() error {
					return client.IgnoreNotFound(agones.Mark(ctx, reader.Client, b.Namespace, server.Name, risk))
				})
			}
			if risk != agones.Reclaimed {
				all = append(all, agones.Offer{Fleet: t.ScaleTargetRef.Name, Risk: risk})
			}
		}
		if err := marks.Wait(); err != nil {
			log.FromContext(ctx).Error(err, "Could not label the game servers on leaving nodes, so their Fleet is used last", "fleet", t.ScaleTargetRef.Name)
			for i := range all[first:] {
				all[first+i].Risk = agones.Leaving
			}
		}
	}
	slices.SortStableFunc(all, func(a, b agones.Offer) int { return cmp.Compare(a.Risk, b.Risk) })
	return all[:min(len(all), mostAllocations)]
}

// risks goes by the nodes themselves, since the Balancer's status follows a notice a moment later.
func risks(ctx context.Context, reader target.Reader, b *v1alpha1.Balancer) func(node string) agones.Risk {
	safe := func(string) agones.Risk { return agones.Safe }
	if b.Spec.Evacuation == nil {
		return safe
	}
	view, err := nodes.NewView(ctx, reader.Session)
	if err != nil {
		return safe // the Balancer reports that
	}
	return func(name string) agones.Risk {
		// It fails only for a node that Karpenter has marked, which then has a notice all the same.
		node, _ := view.Node(ctx, name)
		switch notice := node.Notice(b.Spec.Evacuation); {
		case notice.Reclaim:
			return agones.Reclaimed
		case notice.Reason != "":
			return agones.Leaving
		}
		return agones.Safe
	}
}
