// Package drain says which targets a PoolDrain empties, and how far their Balancers have come.
package drain

import (
	"errors"
	"strconv"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/spec"
	"github.com/evenkeel/evenkeel/internal/validate"
)

// Drain is a PoolDrain's spec in a form that can be compared, so that a change of its status wakes no Balancer.
type Drain struct {
	Name string
	// Expires is zero for one that lasts until it is deleted.
	Expires time.Time
	// names has each name, quoted, on a line of its own. It is empty if the drain is invalid.
	names string
	// namespaces and balancers are selectors, which are empty for all.
	namespaces, balancers string
}

// Namespaces reports whether a selector matches the labels of a namespace.
type Namespaces func(selector, namespace string) (bool, error)

// Validate checks what the schema cannot: the selectors.
func Validate(d *v1alpha1.PoolDrain) field.ErrorList {
	path := field.NewPath("spec")
	return append(validate.LabelSelector(path.Child("balancerSelector"), d.Spec.BalancerSelector), validate.LabelSelector(path.Child("namespaceSelector"), d.Spec.NamespaceSelector)...)
}

// Of reads a PoolDrain. One that is invalid or is being deleted covers nothing.
func Of(object *v1alpha1.PoolDrain) Drain {
	d := Drain{Name: object.Name}
	if n := object.Spec.DurationSeconds; n != nil {
		d.Expires = object.CreationTimestamp.Add(spec.Seconds(*n)).UTC()
	}
	if object.DeletionTimestamp != nil || len(Validate(object)) > 0 {
		return d
	}
	var names strings.Builder
	for _, name := range object.Spec.Names {
		names.WriteString(line(name))
	}
	d.names, d.namespaces, d.balancers = names.String(), text(object.Spec.NamespaceSelector), text(object.Spec.BalancerSelector)
	return d
}

func line(name string) string { return "\n" + strconv.Quote(name) + "\n" }

func text(valid *metav1.LabelSelector) string {
	selector, _ := metav1.LabelSelectorAsSelector(valid)
	return selector.String()
}

// Expired reports whether the drain's time is over.
func (d Drain) Expired(now time.Time) bool { return !d.Expires.IsZero() && !now.Before(d.Expires) }

// Covers names the targets of a Balancer that the drain empties while it lasts.
func (d Drain) Covers(b *v1alpha1.Balancer, in Namespaces) (targets []string, err error) {
	named := func(name string) bool { return name != "" && strings.Contains(d.names, line(name)) }
	for _, t := range b.Spec.Targets {
		if named(t.Name) || named(spec.GroupOf(b, t.Name)) {
			targets = append(targets, t.Name)
		}
	}
	if len(targets) == 0 {
		return nil, nil
	}
	selected, err := Matches(d.balancers, b.Labels)
	if selected && d.namespaces != "" {
		selected, err = in(d.namespaces, b.Namespace)
	}
	if !selected {
		return nil, err
	}
	return targets, nil
}

// Matches reports whether a selector, as text, matches some labels.
func Matches(selector string, set labels.Set) (bool, error) {
	parsed, err := labels.Parse(selector)
	return err == nil && parsed.Matches(set), err
}

// InForce has, for each target of a Balancer that is to be emptied now, the first drain by name that covers it.
// With an error, it has those that are certain.
func InForce(drains []Drain, b *v1alpha1.Balancer, in Namespaces, now time.Time) (found map[string]Drain, err error) {
	for _, d := range drains {
		if d.Expired(now) {
			continue
		}
		targets, unknown := d.Covers(b, in)
		err = errors.Join(err, unknown)
		for _, name := range targets {
			if found == nil {
				found = map[string]Drain{}
			}
			if other, taken := found[name]; !taken || d.Name < other.Name {
				found[name] = d
			}
		}
	}
	return found, err
}
