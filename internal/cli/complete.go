package cli

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/printable"
	"github.com/evenkeel/evenkeel/internal/spec"
)

// completer is the program that kubectl runs to complete the plugin's arguments. A link to the plugin serves.
const completer = "kubectl_complete-balancer"

// complete offers Balancers for the first of n arguments, and that Balancer's targets and groups for the second.
func (a *app) complete(n int) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		if len(args) >= n {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		ctx, cancel := context.WithTimeout(cmd.Context(), 5*time.Second)
		defer cancel()
		var list v1alpha1.BalancerList
		c, namespace, err := a.connect()
		if err != nil || c.List(ctx, &list, client.InNamespace(namespace)) != nil {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		var names []string
		for _, b := range list.Items {
			if len(args) == 0 {
				names = append(names, b.Name)
			} else if b.Name == args[0] {
				names = targetNames(&b)
				for _, r := range spec.Rules(&b) {
					if r.Name != "" {
						names = append(names, r.Name)
					}
				}
			}
		}
		return slices.DeleteFunc(names, func(name string) bool {
			return !strings.HasPrefix(name, typed) || printable.Text(name) != name
		}), cobra.ShellCompDirectiveNoFileComp
	}
}

func targetNames(b *v1alpha1.Balancer) (names []string) {
	for _, t := range b.Spec.Targets {
		names = append(names, t.Name)
	}
	return names
}
