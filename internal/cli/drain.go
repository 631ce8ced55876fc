package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/utils/ptr"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/convert"
	"github.com/evenkeel/evenkeel/internal/spec"
)

func (a *app) drain() *cobra.Command {
	var force bool
	cmd := a.editor("drain NAME TARGET", "Move every replica off a target or a group, and remember its bounds",
		eachMember(func(b *v1alpha1.Balancer, target string) (string, error) { return drainTarget(b, target, force) }))
	cmd.Flags().BoolVar(&force, "force", false, "Drain even the last target, which stops every replica")
	return cmd
}

func (a *app) undrain() *cobra.Command {
	return a.editor("undrain NAME TARGET", "Give a drained target or group its earlier bounds back", eachMember(undrain))
}

// eachMember lets a change to a target take the name of a group too.
func eachMember(apply change) change {
	return func(b *v1alpha1.Balancer, name string) (string, error) {
		members := slices.DeleteFunc(targetNames(b), func(target string) bool { return name == "" || spec.GroupOf(b, target) != name })
		if len(members) == 0 {
			return apply(b, name)
		}
		said := make([]string, len(members))
		for i, member := range members {
			var err error
			if said[i], err = apply(b, member); err != nil {
				return "", err
			}
		}
		return strings.Join(said, "; "), nil
	}
}

func drainTarget(b *v1alpha1.Balancer, name string, force bool) (string, error) {
	target, saved, err := recall(b, name)
	if err != nil {
		return "", err
	}
	if spec.Emptied(target) {
		return name + " already has maxReplicas 0", nil
	}
	before, earlier := convert.Sized(b), spec.Bounds{Max: target.MaxReplicas}
	if ptr.Deref(target.MinReplicas, 0) > 0 {
		earlier.Min, target.MinReplicas = target.MinReplicas, new(int64(0))
	}
	target.MaxReplicas, saved[name] = new(int64(0)), earlier
	said, d := fmt.Sprintf("draining %s, which had %s", name, earlier), convert.Sized(b)
	if last := !slices.ContainsFunc(b.Spec.Targets, func(t v1alpha1.Target) bool { return !spec.Emptied(&t) }); last && !force && d.Total < before.Total {
		return "", fmt.Errorf("draining %s would cut the total from %d to %d at once, since every maxReplicas would be 0: undrain another target, or pass --force", name, before.Total, d.Total)
	} else if d.Kept > 0 {
		said += fmt.Sprintf(". No other target has room for %d replicas, so those stay until one has", d.Kept)
	}
	return said, spec.SaveBounds(b, saved)
}

func undrain(b *v1alpha1.Balancer, name string) (string, error) {
	target, saved, err := recall(b, name)
	if err != nil {
		return "", err
	}
	earlier, known := saved[name]
	delete(saved, name)
	switch {
	case !spec.Emptied(target):
		return fmt.Sprintf("%s is not drained, and keeps %s", name, spec.Bounds{Min: target.MinReplicas, Max: target.MaxReplicas}), spec.SaveBounds(b, saved)
	case !known:
		return "", fmt.Errorf("the maxReplicas of 0 on %s was not set by drain, so no earlier maximum is known: edit spec.targets", name)
	}
	target.MaxReplicas = earlier.Max
	if earlier.Min != nil {
		target.MinReplicas = earlier.Min
	}
	return fmt.Sprintf("%s has %s again", name, earlier), spec.SaveBounds(b, saved)
}

// recall finds a target, and the bounds saved for all drained ones.
func recall(b *v1alpha1.Balancer, name string) (*v1alpha1.Target, map[string]spec.Bounds, error) {
	saved, err := spec.SavedBounds(b)
	if err != nil {
		return nil, nil, err
	}
	spec.DropStale(b, saved)
	target, err := findTarget(b, name)
	return target, saved, err
}
