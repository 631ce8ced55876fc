package cli

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/cli/plan"
	"github.com/evenkeel/evenkeel/internal/cli/render"
	"github.com/evenkeel/evenkeel/internal/drain"
)

func (a *app) drainPool() *cobra.Command {
	var selector string
	var length time.Duration
	var dryRun bool
	cmd := &cobra.Command{
		Use:   "drain-pool NAME",
		Short: "Empty the target or group of this name in every Balancer, with a PoolDrain",
		Example: `  # What would it touch?
  kubectl balancer drain-pool zone-a --dry-run

  # Two hours, and only one team's Balancers. Without --namespace it covers every namespace.
  kubectl balancer drain-pool zone-a -l team=shop --for 2h`,
		Args:              operands(1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			if cmd.Flags().Changed("for") && (length < time.Second || length.Seconds() > math.MaxInt32) {
				return errors.New("--for must be from 1s to 68 years; leave it out for a drain that lasts until undrain-pool")
			}
			d, err := newPoolDrain(args[0], *a.flags.Namespace, selector)
			if err != nil {
				return err
			}
			return a.startDrain(cmd.Context(), d, length, dryRun)
		},
	}
	cmd.Flags().StringVarP(&selector, "selector", "l", "", "Only the Balancers with these labels, such as team=shop")
	cmd.Flags().DurationVar(&length, "for", 0, "End the drain after this long, such as 2h; left out, it lasts until undrain-pool")
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "Say what it would touch, and change nothing")
	return cmd
}

// newPoolDrain gives a drain the pool's name. One that is narrowed, or whose pool's name does not suit an object, gets a digest too.
func newPoolDrain(pool, namespace, selector string) (*v1alpha1.PoolDrain, error) {
	d := &v1alpha1.PoolDrain{Spec: v1alpha1.PoolDrainSpec{Names: []string{pool}}}
	var err error
	if d.Spec.BalancerSelector, err = parseSelector(selector); err != nil {
		return nil, fmt.Errorf("--selector: %w", err)
	}
	if namespace != "" {
		d.Spec.NamespaceSelector = &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: namespace}}
	}
	if d.Name = pool; len(validation.IsDNS1123Label(pool)) > 0 {
		d.Name = "pool"
	}
	if d.Name != pool || namespace != "" || d.Spec.BalancerSelector != nil {
		scope := fmt.Sprintf("%q %q %q", pool, namespace, metav1.FormatLabelSelector(d.Spec.BalancerSelector))
		d.Name += fmt.Sprintf("-%.4x", sha256.Sum256([]byte(scope)))
	}
	return d, drain.Validate(d).ToAggregate()
}

var operators = map[selection.Operator]metav1.LabelSelectorOperator{
	selection.Equals: metav1.LabelSelectorOpIn, selection.DoubleEquals: metav1.LabelSelectorOpIn, selection.In: metav1.LabelSelectorOpIn,
	selection.NotEquals: metav1.LabelSelectorOpNotIn, selection.NotIn: metav1.LabelSelectorOpNotIn,
	selection.Exists: metav1.LabelSelectorOpExists, selection.DoesNotExist: metav1.LabelSelectorOpDoesNotExist,
}

// parseSelector also takes !=, which metav1.ParseToLabelSelector refuses. It returns nil for all.
func parseSelector(text string) (*metav1.LabelSelector, error) {
	requirements, err := labels.ParseToRequirements(text)
	if len(requirements) == 0 {
		return nil, err
	}
	selector := &metav1.LabelSelector{}
	for _, r := range requirements {
		operator, known := operators[r.Operator()]
		if !known {
			return nil, fmt.Errorf("%s: a PoolDrain cannot compare numbers", r.String())
		}
		selector.MatchExpressions = append(selector.MatchExpressions, metav1.LabelSelectorRequirement{Key: r.Key(), Operator: operator, Values: r.Values().List()})
	}
	return selector, nil
}

func (a *app) startDrain(ctx context.Context, d *v1alpha1.PoolDrain, length time.Duration, dryRun bool) error {
	c, _, err := a.connect()
	if err != nil {
		return err
	}
	balancers, err := a.balancers(ctx, *a.flags.Namespace, labels.Everything())
	if err != nil {
		return err
	}
	effects := plan.Effects(drain.Of(d), balancers, time.Now())
	if len(effects) == 0 {
		return fmt.Errorf("none of the selected Balancers has a target or a group %q, so nothing is drained", d.Spec.Names[0])
	}
	did := "would be created"
	if !dryRun {
		if did, err = putDrain(ctx, c, d, length); err != nil {
			return err
		}
	}
	end := "lasts until undrain-pool"
	if length > 0 {
		end = "ends after " + length.String()
	}
	return errors.Join(
		render.Print(a.Out, func(t render.Terminal) []render.Line { return t.Effects(effects) }),
		a.say(fmt.Sprintf("pooldrain/%s %s, and %s", d.Name, did, end)))
}

// putDrain creates a drain. If it is there already, only its end is changed.
func putDrain(ctx context.Context, c client.Client, d *v1alpha1.PoolDrain, length time.Duration) (did string, err error) {
	lasting := func(since time.Duration) *int32 {
		if length == 0 {
			return nil
		}
		return new(int32(min(math.Ceil((since + length).Seconds()), math.MaxInt32)))
	}
	d.Spec.DurationSeconds = lasting(0)
	if err := c.Create(ctx, d.DeepCopy(), client.FieldOwner(fieldManager)); !apierrors.IsAlreadyExists(err) {
		return "is created", err
	}
	var before v1alpha1.PoolDrain
	if err := c.Get(ctx, client.ObjectKeyFromObject(d), &before); err != nil {
		return "", err
	}
	after := before.DeepCopy()
	after.Spec.DurationSeconds = lasting(max(time.Since(before.CreationTimestamp.Time), 0))
	if d.Spec.DurationSeconds = after.Spec.DurationSeconds; !equality.Semantic.DeepEqual(d.Spec, after.Spec) {
		return "", fmt.Errorf("a PoolDrain %s exists, with other names or selectors; edit or delete it first", d.Name)
	}
	return "is renewed", c.Patch(ctx, after, client.MergeFrom(&before), client.FieldOwner(fieldManager))
}

func (a *app) undrainPool() *cobra.Command {
	return &cobra.Command{
		Use:               "undrain-pool NAME",
		Short:             "Delete every PoolDrain of just this target or group, so that its replicas come back",
		Args:              operands(1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			if *a.flags.Namespace != "" {
				return errors.New("--namespace: undrain-pool ends a pool's drains everywhere; to end one of several, use kubectl delete pooldrain")
			}
			return a.endDrains(cmd.Context(), args[0])
		},
	}
}

func (a *app) endDrains(ctx context.Context, pool string) error {
	c, _, err := a.connect()
	if err != nil {
		return err
	}
	var list v1alpha1.PoolDrainList
	if err := c.List(ctx, &list); err != nil {
		return err
	}
	var errs []error
	drains := slices.DeleteFunc(list.Items, func(d v1alpha1.PoolDrain) bool { return !slices.Contains(d.Spec.Names, pool) })
	for _, d := range drains {
		if len(d.Spec.Names) == 1 {
			if err := c.Delete(ctx, &d, client.Preconditions{UID: &d.UID}); client.IgnoreNotFound(err) != nil {
				return err
			}
			errs = append(errs, a.say("pooldrain/"+d.Name+" is deleted"))
		} else if !drain.Of(&d).Expired(time.Now()) {
			errs = append(errs, fmt.Errorf("PoolDrain %s still drains %s, and is left because it names several: edit or delete it", d.Name, strings.Join(d.Spec.Names, ", ")))
		}
	}
	if len(drains) == 0 {
		return fmt.Errorf("no PoolDrain names %q", pool)
	}
	return errors.Join(errs...)
}
