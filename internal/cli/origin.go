package cli

import (
	"context"
	"fmt"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evenkeel/evenkeel/internal/cli/origin"
	"github.com/evenkeel/evenkeel/internal/cli/render"
	"github.com/evenkeel/evenkeel/internal/status/health"
)

type finding func(origin.Finder, context.Context, client.ObjectKey) (*origin.Origin, error)

// originSummary is an origin and its Balancer.
type originSummary struct {
	*origin.Origin
	Balancer *health.Summary `json:"balancer,omitempty"`
}

// showKind takes a kind as kubectl does, with or without its group.
func (a *app) showKind(ctx context.Context, c client.WithWatch, kind string, key client.ObjectKey, o statusOptions) error {
	switch resource, _, _ := strings.Cut(strings.ToLower(kind), "."); resource {
	case "balancer", "balancers":
		return a.showBalancer(ctx, c, key, o)
	case "deployment", "deployments", "deploy":
		return a.showOrigin(ctx, c, origin.Finder.Deployment, key, o)
	case "pod", "pods", "po":
		return a.showOrigin(ctx, c, origin.Finder.Pod, key, o)
	}
	return fmt.Errorf("status takes a balancer, a policy, a deployment or a pod, and not %q", kind)
}

// showOrigin follows the Balancer that it finds, if it is to follow anything.
func (a *app) showOrigin(ctx context.Context, c client.WithWatch, find finding, key client.ObjectKey, o statusOptions) error {
	reader, err := a.policyReader(ctx)
	if err != nil {
		return err
	}
	found, err := find(origin.Finder{Client: c, Reader: reader}, ctx, key)
	switch follows := o.wait || o.watch; {
	case err != nil:
		return err
	case follows && found.Balancer == nil:
		return fmt.Errorf("there is no Balancer to follow: %s %q is placed %s", strings.ToLower(found.Kind), key.Name, found.Placed)
	case follows:
		return a.showBalancer(ctx, c, client.ObjectKeyFromObject(found.Balancer), o)
	case o.output == "":
		return render.Print(a.Out, func(t render.Terminal) []render.Line { return t.Origin(found) })
	}
	summary := originSummary{Origin: found}
	if found.Balancer != nil {
		summary.Balancer = new(health.Summarize(found.Balancer))
	}
	return writeJSON(a.Out, summary)
}
