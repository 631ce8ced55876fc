package plan

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/cli/manifest"
	"github.com/evenkeel/evenkeel/internal/convert"
	"github.com/evenkeel/evenkeel/internal/kube"
	"github.com/evenkeel/evenkeel/internal/policy"
	"github.com/evenkeel/evenkeel/internal/printable"
	"github.com/evenkeel/evenkeel/internal/status/health"
)

// memberEffort is enough to see where a Deployment of a few pools ends up.
const memberEffort = 200_000

// Fleet is what a BalancerPolicy would do.
type Fleet struct {
	BalancerPolicy string          `json:"balancerPolicy"`
	Notes          []string        `json:"notes,omitempty"`
	Takes          []Taken         `json:"takes"`
	Skips          []v1alpha1.Skip `json:"skips"`
	// Drops names the Deployments that have one of its Balancers, and would lose it.
	Drops    []string `json:"drops"`
	Pods     int64    `json:"pods"`
	Restarts int64    `json:"restarts"`
}

// Taken is a Deployment that would have one of its Balancers.
type Taken struct {
	Deployment string `json:"deployment"`
	Pods       int64  `json:"pods"`
	Restarts   int64  `json:"restarts"`
	Placement  string `json:"placement"`
	// Misfits are the pools in which no node could run its pods.
	Misfits []Misfit `json:"misfits,omitempty"`
	Stays   []Stay   `json:"stays,omitempty"`
}

// Fleets plans each policy of a file, beside the cluster's others. own is the controller's namespace.
func (l *Live) Fleets(ctx context.Context, file *manifest.File, own string, s Suppositions) (fleets []Fleet, err error) {
	in, err := l.policyInput(ctx, file, policy.Reader{Reader: l.Reader, Own: own})
	if err != nil {
		return nil, Unreadable(err)
	}
	for _, o := range policy.Make(in).Policies {
		if !slices.ContainsFunc(file.Policies, func(p *v1alpha1.BalancerPolicy) bool { return p.Name == o.Policy.Name }) {
			continue
		}
		f, err := l.fleet(ctx, file, o, s)
		if err != nil {
			return nil, err
		}
		wanted := map[string]bool{}
		for _, m := range o.Members {
			wanted[m.Key()] = m.Wanted != nil
		}
		for i := range in.Balancers {
			if b := &in.Balancers[i]; b.Status.BalancerPolicy == o.Policy.Name && !wanted[b.Namespace+"/"+b.Name] {
				f.Drops = append(f.Drops, b.Namespace+"/"+b.Name)
			}
		}
		fleets = append(fleets, f)
	}
	return fleets, nil
}

// policyInput is the cluster as it would be with the file applied, and each template past its trial.
func (l *Live) policyInput(ctx context.Context, file *manifest.File, r policy.Reader) (in policy.Input, err error) {
	var stored v1alpha1.BalancerList
	if err := l.Client.List(ctx, &stored); client.IgnoreNotFound(err) != nil {
		return in, err
	}
	in.Now, in.Balancers = time.Now(), stored.Items
	for _, b := range file.Balancers {
		in.Balancers = append(slices.DeleteFunc(in.Balancers, func(s v1alpha1.Balancer) bool { return s.Namespace == b.Namespace && s.Name == b.Name }), *b.Balancer)
	}
	policies, err := r.Policies(ctx)
	if err != nil {
		return in, err
	}
	for _, p := range file.Policies {
		p.Status.Memory.Proven = &p.Spec.Template.Spec
		policies = append(slices.DeleteFunc(policies, func(s *v1alpha1.BalancerPolicy) bool { return s.Name == p.Name }), p)
	}
	namespaces, err := r.Namespaces(ctx)
	if err != nil {
		return in, err
	}
	for _, u := range file.Deployments() {
		if name := u.GetNamespace(); !slices.ContainsFunc(namespaces, func(n policy.Namespace) bool { return n.Name == name }) {
			namespaces = append(namespaces, policy.Namespace{Name: name, Labels: kube.Packed(labels.Set{corev1.LabelMetadataName: name})})
		}
	}
	for i, n := range namespaces {
		namespaces[i].Labels = kube.Packed(labels.Merge(n.Labels.Set(), file.NamespaceLabels(n.Name)))
	}
	for _, p := range policies {
		workloads, err := r.Workloads(ctx, p)
		if err != nil {
			return in, err
		}
		picks, err := r.Pick(ctx, p, withApplied(workloads, p, file), namespaces)
		if err != nil {
			return in, err
		}
		in.Policies = append(in.Policies, picks)
	}
	return in, nil
}

// withApplied puts the file's Deployments in the place of the cluster's.
func withApplied(workloads []policy.Workload, p *v1alpha1.BalancerPolicy, file *manifest.File) []policy.Workload {
	for _, u := range file.Deployments() {
		workloads = slices.DeleteFunc(workloads, func(w policy.Workload) bool { return w.Namespace == u.GetNamespace() && w.Name == u.GetName() })
	}
	return append(workloads, policy.Matching(p, file.Deployments()...)...)
}

func (l *Live) fleet(ctx context.Context, file *manifest.File, o policy.Outcome, s Suppositions) (Fleet, error) {
	f, members := Fleet{BalancerPolicy: o.Policy.Name, Takes: []Taken{}, Skips: []v1alpha1.Skip{}, Drops: []string{}}, []manifest.Balancer{}
	for _, m := range o.Members {
		if m.Wanted != nil && m.BadOverrides != "" {
			f.Notes = append(f.Notes, fmt.Sprintf("The overrides of %s are ignored: %s.", m.Key(), m.BadOverrides))
		}
		if m.Wanted == nil {
			f.Skips = append(f.Skips, v1alpha1.Skip{Deployment: m.Key(), Cause: m.Skip})
		} else {
			members = append(members, manifest.Balancer{Balancer: m.Wanted, SetsPaused: true})
		}
	}
	if len(members) == 0 {
		return f, nil
	}
	worlds, err := newWorlds(ctx, l, file, members)
	if err == nil {
		err = suppose(worlds, s)
	}
	if err != nil {
		return f, err
	}
	var moving int
	for _, w := range worlds {
		t := taken(ctx, w)
		f.Takes, f.Pods, f.Restarts, moving = append(f.Takes, t), f.Pods+t.Pods, f.Restarts+t.Restarts, moving+int(min(t.Restarts, 1))
		for _, note := range w.Unread {
			if !slices.Contains(f.Notes, note) {
				f.Notes = append(f.Notes, note)
			}
		}
	}
	f.Notes = append(f.Notes, obstacleNotes(f.Takes)...)
	if f.Notes = append(f.Notes, fmt.Sprintf("Deployments that move: %d, at most %d at a time.", moving, *o.Policy.Spec.MaxConcurrentMoves)); o.Policy.Spec.Template.Spec.Paused {
		f.Notes = append(f.Notes, "The policy is paused, so none does until it is resumed.")
	}
	f.Notes = append(f.Notes, "Up to 3 try a new template first. Each may restart one more pod for every new pool.")
	return f, nil
}

// obstacleNotes has a note for each cause of a misfit in each pool, and one for the pods that stay.
func obstacleNotes(takes []Taken) (notes []string) {
	var all []Misfit
	var staying []string
	whose := map[Misfit][]string{}
	for _, t := range takes {
		for _, m := range t.Misfits {
			if whose[m] = append(whose[m], t.Deployment); len(whose[m]) == 1 {
				all = append(all, m)
			}
		}
		if len(t.Stays) > 0 {
			staying = append(staying, fmt.Sprintf("%d of %s (%s)", len(t.Stays), t.Deployment, t.Stays[0].Why))
		}
	}
	for _, m := range all {
		notes = append(notes, m.note("the pods of "+strings.Join(printable.Abridged(whose[m]), ", ")))
	}
	if len(staying) > 0 {
		notes = append(notes, "Some pods would not be moved, and -o json names them: "+strings.Join(printable.Abridged(staying), ", ")+".")
	}
	return notes
}

// taken counts as restarts the pods that one pool loses and another gains.
func taken(ctx context.Context, w *World) Taken {
	w.Paused = false
	p, _ := run(ctx, *w, time.Now().Truncate(time.Second), memberEffort)
	var lost, gained int64
	var placed v1alpha1.BalancerStatus
	for _, t := range p.Targets {
		if len(p.Stays) > 0 {
			// The goal is out of reach.
			t.Goal = t.Available
		}
		lost, gained = lost+max(t.From-t.Goal, 0), gained+max(t.Goal-t.From, 0)
		placed.Targets = append(placed.Targets, v1alpha1.TargetStatus{Name: t.Name, RequestedReplicas: convert.Int32(t.Goal), AvailableReplicas: convert.Int32(t.Goal)})
	}
	return Taken{Deployment: w.Key, Pods: p.Total, Restarts: min(lost, gained), Placement: health.Placement(&placed), Misfits: w.Misfits, Stays: p.Stays}
}
