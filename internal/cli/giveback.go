package cli

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/spec"
)

func (a *app) giveBack() *cobra.Command {
	var wait bool
	var timeout time.Duration
	cmd := &cobra.Command{
		Use:               "release NAME",
		Short:             "Move every replica back into the Balancer's own Deployment, and remove the copies",
		Args:              operands(1),
		ValidArgsFunction: a.complete(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if timeout < 0 {
				return errors.New("--timeout must not be negative")
			}
			c, namespace, err := a.connect()
			if err != nil {
				return err
			}
			ctx, key := cmd.Context(), client.ObjectKey{Namespace: namespace, Name: args[0]}
			var self, workload v1alpha1.TargetReference
			did, err := edit(ctx, c, key, "", func(b *v1alpha1.Balancer, _ string) (string, error) {
				did, err := giveBack(b)
				if err == nil {
					self, workload = spec.Self(b), spec.Deployment(b.Spec.WorkloadRef.Name)
				}
				return did, err
			})
			if err != nil {
				return err
			}
			if err := a.say(fmt.Sprintf("balancer/%s: %s", key.Name, did)); err != nil || !wait {
				return err
			}
			if err := a.watch(ctx, c, key, givenBack, timeout); err != nil {
				return err
			}
			commands, err := a.repointing(ctx, namespace, self, workload)
			if err != nil {
				a.complain("Warning", "any autoscaler of the Balancer must be pointed at the Deployment, and none could be listed: "+err.Error())
			}
			err = a.say(fmt.Sprintf("Deployment %s runs every replica, and the copies are gone. To finish:", workload.Name))
			for _, command := range append(commands, fmt.Sprintf("kubectl -n %s delete balancer %s", namespace, self.Name)) {
				err = errors.Join(err, a.say("  "+command))
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&wait, "wait", true, "Follow the move until the copies are gone; it goes on either way")
	cmd.Flags().DurationVar(&timeout, "timeout", 0, "Fail after waiting this long, such as 10m; 0 is no limit")
	return cmd
}

// giveBack leaves the workload as the only target with room. The controller empties and deletes the copies that have no target.
func giveBack(b *v1alpha1.Balancer) (string, error) {
	switch w := b.Status.Workload; {
	case b.Spec.WorkloadRef == nil:
		return "", fmt.Errorf("balancer %q has no workloadRef, so there is no Deployment to give back to; deleting it leaves its targets as they are", b.Name)
	case b.Spec.Paused:
		return "", fmt.Errorf("balancer %q is paused, so nothing would move; resume it first", b.Name)
	case w != nil && w.Version != w.WorkingVersion && b.Status.DesiredReplicas > 0 && len(w.Copies) > 0:
		return "", fmt.Errorf("no pool has finished rolling out the template of Deployment %s, which its own pods would run; wait for that, or roll it back", b.Spec.WorkloadRef.Name)
	}
	home := v1alpha1.Target{Name: b.Spec.WorkloadRef.Name, ScaleTargetRef: spec.Deployment(b.Spec.WorkloadRef.Name)}
	var others []v1alpha1.Target
	for _, t := range b.Spec.Targets {
		switch {
		case t.Overlay != nil:
		case spec.Identity(t.ScaleTargetRef) == spec.Identity(home.ScaleTargetRef):
			home.Name = t.Name
		default:
			t.MinReplicas, t.MaxReplicas, t.MinPercent, t.MaxPercent = nil, new(int64(0)), nil, nil
			others = append(others, t)
		}
	}
	for slices.ContainsFunc(others, func(t v1alpha1.Target) bool { return t.Name == home.Name }) {
		home.Name += "-own"
	}
	b.Spec.Targets = append([]v1alpha1.Target{home}, others...)
	if b.Spec.Policy == nil {
		b.Spec.Policy = &v1alpha1.Policy{}
	}
	policy := b.Spec.Policy
	policy.PolicyName, policy.Priorities, policy.Proportions = v1alpha1.PolicyPriority, &v1alpha1.Priorities{TargetOrder: []string{home.Name}}, nil
	policy.Groups = nil
	return "moving every replica back into Deployment " + b.Spec.WorkloadRef.Name, nil
}

func givenBack(b *v1alpha1.Balancer) (done bool, err error) {
	if slices.ContainsFunc(b.Spec.Targets, func(t v1alpha1.Target) bool { return t.Overlay != nil }) {
		return true, fmt.Errorf("balancer %q has its overlays again; if a GitOps tool puts them back, make the change in Git", b.Name)
	}
	done, err = verdict(b)
	return done && (err != nil || len(spec.Retired(b)) == 0), err
}
