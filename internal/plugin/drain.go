package plugin

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/balancer"
	"github.com/evenkeel/evenkeel/internal/spec"
)

// drainedAnnotation holds, as JSON, the bounds that each drained target had.
const drainedAnnotation = "balancer.x-k8s.io/drained"

type bounds struct {
	Min *int64 `json:"minReplicas,omitempty"`
	Max *int64 `json:"maxReplicas,omitempty"`
}

func (a *app) drain() *cobra.Command {
	var force bool
	cmd := a.editor("drain NAME TARGET", "Move every replica off a target or a group, and remember its bounds",
		eachMember(func(b *v1alpha1.Balancer, target string) (string, error) { return drainTarget(b, target, force) }))
	cmd.Flags().BoolVar(&force, "force", false, "Drain even if the other targets lack room, which lowers the total")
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
	if drained(target) {
		return name + " already has maxReplicas 0", nil
	}
	before, earlier := total(b), bounds{Max: target.MaxReplicas}
	if ptr.Deref(target.MinReplicas, 0) > 0 {
		earlier.Min, target.MinReplicas = target.MinReplicas, new(int64(0))
	}
	target.MaxReplicas, saved[name] = new(int64(0)), earlier
	if d := total(b); !force && d.Total < min(before.Total, d.Sized) {
		return "", fmt.Errorf("draining %s would cut the total from %d to %d at once: raise another target's maxReplicas or add it to the policy, or pass --force", name, before.Total, d.Total)
	}
	return fmt.Sprintf("draining %s, which had %s", name, earlier), remember(b, saved)
}

func undrain(b *v1alpha1.Balancer, name string) (string, error) {
	target, saved, err := recall(b, name)
	if err != nil {
		return "", err
	}
	earlier, known := saved[name]
	delete(saved, name)
	switch {
	case !drained(target):
		return fmt.Sprintf("%s is not drained, and keeps %s", name, bounds{Min: target.MinReplicas, Max: target.MaxReplicas}), remember(b, saved)
	case !known:
		return "", fmt.Errorf("the maxReplicas of 0 on %s was not set by drain, so no earlier maximum is known: edit spec.targets", name)
	}
	target.MaxReplicas = earlier.Max
	if earlier.Min != nil {
		target.MinReplicas = earlier.Min
	}
	return fmt.Sprintf("%s has %s again", name, earlier), remember(b, saved)
}

func drained(target *v1alpha1.Target) bool { return ptr.Deref(target.MaxReplicas, 1) == 0 }

// total sizes a Balancer for its present demand.
func total(b *v1alpha1.Balancer) balancer.Decision {
	if len(spec.Validate(b)) > 0 {
		return balancer.Decision{}
	}
	s := spec.Snapshot(b)
	if b.Spec.Replicas == nil || s.Sizing.Allocations {
		spec.SizeAsReported(b, &s)
	}
	return balancer.Decide(s, time.Now())
}

// recall finds a target, and the bounds saved for all drained ones.
func recall(b *v1alpha1.Balancer, name string) (*v1alpha1.Target, map[string]bounds, error) {
	var saved map[string]bounds
	if text, ok := b.Annotations[drainedAnnotation]; ok {
		if err := json.Unmarshal([]byte(text), &saved); err != nil {
			return nil, nil, fmt.Errorf("the annotation %s cannot be read, so mend or remove it: %w", drainedAnnotation, err)
		}
	}
	if saved == nil {
		saved = map[string]bounds{}
	}
	target, err := findTarget(b, name)
	return target, saved, err
}

func remember(b *v1alpha1.Balancer, saved map[string]bounds) error {
	maps.DeleteFunc(saved, func(name string, _ bounds) bool { return !slices.Contains(targetNames(b), name) })
	if len(saved) == 0 {
		delete(b.Annotations, drainedAnnotation)
		return nil
	}
	text, err := json.Marshal(saved)
	metav1.SetMetaDataAnnotation(&b.ObjectMeta, drainedAnnotation, string(text))
	return err
}

func (b bounds) String() string {
	text := "no maximum"
	if b.Max != nil {
		text = fmt.Sprintf("maxReplicas %d", *b.Max)
	}
	if b.Min != nil {
		text = fmt.Sprintf("minReplicas %d and %s", *b.Min, text)
	}
	return text
}
