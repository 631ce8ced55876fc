package cli

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/evenkeel/evenkeel/internal/cli/render"
	"github.com/evenkeel/evenkeel/internal/status/health"
)

func (a *app) list(ctx context.Context, o statusOptions) error {
	selector, err := labels.Parse(o.selector)
	if err != nil {
		return fmt.Errorf("--selector: %w", err)
	}
	namespace, where := "", "any namespace"
	if !o.everywhere {
		if namespace, _, err = a.flags.ToRawKubeConfigLoader().Namespace(); err != nil {
			return err
		}
		where = "namespace " + namespace
	}
	balancers, err := a.balancers(ctx, namespace, selector)
	if err != nil {
		return err
	}
	// As with kubectl get, an empty list is no error, and prints nothing that a script would count.
	switch list := health.ListOf(balancers, o.trouble); {
	case o.output != "":
		return writeJSON(a.Out, list)
	case len(balancers) == 0:
		a.complain("Note", "found no Balancer in "+where)
	case len(list.Items) == 0:
		a.complain("Note", fmt.Sprintf("no Balancer is in trouble, of %d found", len(balancers)))
	default:
		return render.Print(a.Out, func(t render.Terminal) []render.Line { return t.List(list, o.everywhere) })
	}
	return nil
}
