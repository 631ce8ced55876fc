package claims

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/agones"
	"github.com/evenkeel/evenkeel/internal/convert"
	"github.com/evenkeel/evenkeel/internal/kube/loop"
	"github.com/evenkeel/evenkeel/internal/nodes"
	"github.com/evenkeel/evenkeel/internal/spec"
	"github.com/evenkeel/evenkeel/internal/target"
)

// fleet is a target with its game servers, each at the risk that its node has now.
type fleet struct {
	v1alpha1.Target
	servers []target.Member
	// mislabelled is set if some of them could not be given that label.
	mislabelled bool
}

// mark labels the game servers on a Balancer's leaving nodes, so that a matchmaker can pass them over, and takes the label off
// when a notice is withdrawn. Allocated ones get it too, since players may join those. Ready ones come first.
func mark(ctx context.Context, reader target.Reader, b *v1alpha1.Balancer) (fleets []fleet, failure error) {
	ctx, cancel := context.WithTimeout(ctx, loop.RequestLimit)
	defer cancel()
	// The reader has no Key. With one it would share a counter Balancer's watch, and every change of a count would bring a pass at once.
	for _, t := range b.Spec.Targets {
		if !spec.IsFleet(t.ScaleTargetRef) {
			continue
		}
		// The Balancer reports servers that cannot be read.
		servers, err := reader.Servers(ctx, b.Namespace, t.ScaleTargetRef.Name)
		// A status can be old, so servers outrank its word that their Fleet is missing.
		if err == nil && (len(servers) > 0 || convert.Remembered(b, t).State != v1alpha1.TargetMissing) {
			fleets = append(fleets, fleet{Target: t, servers: slices.DeleteFunc(servers, func(s target.Member) bool { return s.Gone || s.Node == "" })})
		}
	}
	if len(fleets) == 0 {
		return nil, nil
	}
	riskOf := risks(ctx, reader, b)
	for _, occupied := range []bool{false, true} {
		for i := range fleets {
			f := &fleets[i]
			var marks errgroup.Group
			marks.SetLimit(mostAllocations)
			for j, server := range f.servers {
				if server.Occupied != occupied {
					continue
				}
				if risk := riskOf(server); risk != server.Risk {
					f.servers[j].Risk = risk
					marks.Go(func() error {
						return client.IgnoreNotFound(agones.Mark(ctx, reader.Client, b.Namespace, server.Name, risk))
					})
				}
			}
			if err := marks.Wait(); err != nil {
				f.mislabelled = true
				failure = errors.Join(failure, fmt.Errorf("in Fleet %s: %w", f.ScaleTargetRef.Name, err))
			}
		}
	}
	return fleets, failure
}

// risks goes by the nodes themselves, since the Balancer's status follows a notice a moment later.
func risks(ctx context.Context, reader target.Reader, b *v1alpha1.Balancer) func(target.Member) agones.Risk {
	if b.Spec.Evacuation == nil {
		return func(target.Member) agones.Risk { return agones.Safe }
	}
	view, err := nodes.NewView(ctx, reader.Session)
	if err != nil {
		// The Balancer reports that. No notice is known to be withdrawn.
		return func(server target.Member) agones.Risk { return server.Risk }
	}
	known := map[string]agones.Risk{}
	return func(server target.Member) agones.Risk {
		risk, seen := known[server.Node]
		if seen {
			return risk
		}
		// It fails only for a node that Karpenter has marked, which then has a notice all the same.
		node, _ := view.Node(ctx, server.Node)
		if notice := node.Notice(b.Spec.Evacuation); notice.Reclaim {
			risk = agones.Reclaimed
		} else if notice.Reason != "" {
			risk = agones.Leaving
		}
		known[server.Node] = risk
		return risk
	}
}
