package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/convert"
	"github.com/evenkeel/evenkeel/internal/policy"
	"github.com/evenkeel/evenkeel/internal/spec"
)

// A change edits a Balancer and says what it did. target is empty for a command that takes none.
type change func(b *v1alpha1.Balancer, target string) (string, error)

// editor makes a command, with the operands in its usage line, that applies a change.
func (a *app) editor(use, short string, apply change) *cobra.Command {
	n := len(strings.Fields(use)) - 1
	return &cobra.Command{
		Use: use, Short: short, Args: operands(n), ValidArgsFunction: a.complete(n),
		RunE: func(cmd *cobra.Command, args []string) error {
			c, namespace, err := a.connect()
			if err != nil {
				return err
			}
			ctx, target := cmd.Context(), strings.Join(args[1:], "")
			if name, is := policyName(args[0]); is {
				did, err := editPolicy(ctx, c, name, target, apply)
				if err != nil {
					return err
				}
				return a.say(fmt.Sprintf("balancerpolicy/%s: %s", name, did))
			}
			did, err := edit(ctx, c, client.ObjectKey{Namespace: namespace, Name: args[0]}, target, apply)
			if isPolicy(ctx, c, args[0], err) {
				return fmt.Errorf("%w; for the BalancerPolicy of that name, write policy/%s", err, args[0])
			} else if err != nil {
				return err
			}
			return a.say(fmt.Sprintf("balancer/%s: %s", args[0], did))
		},
	}
}

// patch writes only over the version that it read, and starts again if there is a newer one.
func patch[T client.Object](ctx context.Context, c client.Client, key client.ObjectKey, empty T, alter func(before, after T) error) error {
	// During a move the controller writes the status many times a second.
	patience := wait.Backoff{Steps: 30, Duration: 20 * time.Millisecond, Factor: 1.1, Jitter: 1}
	return retry.RetryOnConflict(patience, func() error {
		before := empty.DeepCopyObject().(T)
		if err := c.Get(ctx, key, before); err != nil {
			return err
		}
		after := before.DeepCopyObject().(T)
		if err := alter(before, after); err != nil || equality.Semantic.DeepEqual(before, after) {
			return err
		}
		return c.Patch(ctx, after, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}), client.FieldOwner(fieldManager))
	})
}

func edit(ctx context.Context, c client.Client, key client.ObjectKey, target string, apply change) (did string, err error) {
	err = patch(ctx, c, key, &v1alpha1.Balancer{}, func(before, after *v1alpha1.Balancer) error {
		if did, err = apply(after, target); err != nil || equality.Semantic.DeepEqual(before, after) {
			return err
		}
		maker := before.Status.BalancerPolicy
		switch {
		case maker != "" && target != "":
			return fmt.Errorf("%w, change policy/%s, or use drain-pool", policy.SpecPutBack(maker, key.Name), maker)
		case before.Annotations[policy.PauseAnnotation] != "" && !after.Spec.Paused:
			return policy.PausePutBack(maker)
		case before.Spec.Paused && after.Spec.Paused && target != "":
			did += "; nothing moves until the Balancer is resumed"
		}
		return nil
	})
	return did, err
}

// editPolicy applies a change to a policy's template.
func editPolicy(ctx context.Context, c client.Client, name, target string, apply change) (did string, err error) {
	err = patch(ctx, c, client.ObjectKey{Name: name}, &v1alpha1.BalancerPolicy{}, func(_, p *v1alpha1.BalancerPolicy) error {
		b := spec.FromTemplate("", name, p.Spec.Template.Spec)
		if did, err = apply(b, target); err == nil && len(b.Annotations) > 0 {
			return errors.New("a policy does not remember bounds; use drain-pool and undrain-pool")
		}
		p.Spec.Template.Spec.Paused = b.Spec.Paused
		return err
	})
	return did, err
}

func (a *app) pause() *cobra.Command {
	return a.editor("pause NAME", "Stop the moves of a Balancer or of policy/NAME; changes in demand and fallback are still served", setPaused(true, "paused", "already paused"))
}

func (a *app) resume() *cobra.Command {
	return a.editor("resume NAME", "Let a paused Balancer or policy/NAME move again", setPaused(false, "resumed", "not paused"))
}

func setPaused(paused bool, changed, unchanged string) change {
	return func(b *v1alpha1.Balancer, _ string) (string, error) {
		if paused {
			// The pause becomes its owner's, and outlasts the policy's.
			delete(b.Annotations, policy.PauseAnnotation)
		}
		if b.Spec.Paused == paused {
			return unchanged, nil
		}
		b.Spec.Paused = paused
		return changed, nil
	}
}

func (a *app) prefer() *cobra.Command {
	return a.editor("prefer NAME TARGET", "Put a target or a group first in its priority policy, which moves replicas to it", prefer)
}

func prefer(b *v1alpha1.Balancer, name string) (string, error) {
	rules := spec.Rules(b)
	target, err := findTarget(b, name)
	if err != nil && !slices.ContainsFunc(rules, func(r spec.Rule) bool { return r.Name != "" && r.Name == name }) {
		return "", err
	}
	var rule spec.Rule
	owner, path, order := fmt.Sprintf("balancer %q", b.Name), "spec.policy", "the order"
	if i := slices.IndexFunc(rules, func(r spec.Rule) bool { return r.Name == spec.GroupOf(b, name) }); i > 0 {
		rule = rules[i]
		owner, path, order = fmt.Sprintf("group %q", rule.Name), fmt.Sprintf("spec.policy.groups[%d]", i-1), "the order in "+rule.Name
	} else if i == 0 {
		rule = rules[0]
	}
	switch {
	case rule.PolicyName == v1alpha1.PolicyProportional:
		return "", fmt.Errorf("%s has a proportional policy, which has no order: change %s.proportions.targetProportions, or drain a target", owner, path)
	case spec.Cheapest(b):
		return "", fmt.Errorf("%s goes by price, and has no order: change a price, or drain a target", owner)
	case rule.Priorities == nil:
		return "", fmt.Errorf("%s has no priority policy, so there is no order to change", owner)
	}
	others := slices.DeleteFunc(rule.Priorities.TargetOrder, func(other string) bool { return other == name })
	rule.Priorities.TargetOrder = append([]string{name}, others...)
	did := order + " is " + strings.Join(rule.Priorities.TargetOrder, ", ")
	if target != nil && spec.Emptied(target) || convert.Previous(b, name).DrainedBy != "" {
		did += fmt.Sprintf("; %s gets nothing while it is drained", name)
	}
	if state, _ := spec.WindowAt(b, time.Now()); !state.Open {
		did += "; the move waits for a window"
	}
	return did, nil
}

func findTarget(b *v1alpha1.Balancer, name string) (*v1alpha1.Target, error) {
	names := targetNames(b)
	if i := slices.Index(names, name); i >= 0 {
		return &b.Spec.Targets[i], nil
	}
	return nil, fmt.Errorf("balancer %q has no target %q; its targets are %s", b.Name, name, strings.Join(names, ", "))
}
