package policy

import (
	"cmp"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/utils/ptr"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/convert"
	"github.com/evenkeel/evenkeel/internal/pool/overlay"
	"github.com/evenkeel/evenkeel/internal/printable"
	"github.com/evenkeel/evenkeel/internal/spec"
	"github.com/evenkeel/evenkeel/internal/status"
)

// With fallback, a move to a pool that can never have nodes ends as well as any. And the pool to fall back to is
// not used until it is needed. So a new template goes to a few Deployments with its new pools closed, and each of
// those is given one pod. When all have run one, and one of the Deployments has made its move, the rest get it.

func digest(t v1alpha1.TemplateSpec) string {
	t.Paused = false
	return overlay.Digest(spec.Encode(t))
}

// proven reports whether a policy's template has passed its trial.
func proven(p *v1alpha1.BalancerPolicy) bool {
	passed := p.Status.Memory.Proven
	return passed != nil && digest(*passed) == digest(p.Spec.Template.Spec)
}

func tries(trial *v1alpha1.Trial, m *Member) bool {
	return trial != nil && slices.Contains(trial.Deployments, m.Key())
}

// closed is a template that gives some pools no pod.
func closed(t v1alpha1.TemplateSpec, pools []string) v1alpha1.TemplateSpec {
	t.Targets = slices.Clone(t.Targets)
	for i := range t.Targets {
		if pool := &t.Targets[i]; slices.Contains(pools, pool.Name) {
			pool.MinReplicas, pool.MinPercent, pool.MaxReplicas = nil, nil, new(int64(0))
		}
	}
	return t
}

// unmoved reports whether the template would only steer its new pods.
func (m *Member) unmoved() bool {
	return m.NoSurge && (m.template.Policy == nil || m.template.Policy.Easing == nil)
}

// forgiving reports whether a pod that a mistake in a template leaves with no node would soon start as its own template says.
func forgiving(t v1alpha1.TemplateSpec) bool {
	b := spec.FromTemplate("", "", t)
	return spec.Fallback(b) != nil && len(overlays(&t)) == len(t.Targets) && !slices.ContainsFunc(t.Targets, func(pool v1alpha1.Target) bool {
		return pool.MaxReplicas != nil || pool.MaxPercent != nil || pool.Overlay != nil && pool.Overlay.Patch != nil
	})
}

// overlays has each pool that a template may give a pod.
func overlays(t *v1alpha1.TemplateSpec) map[string]overlay.Pool {
	if t == nil {
		return nil
	}
	b, found := spec.FromTemplate("", "", *t), map[string]overlay.Pool{}
	s := convert.Snapshot(b)
	for i, listed := range t.Targets {
		pool := &s.Targets[i]
		placed := pool.Weight+pool.Base > 0 && (pool.Group == 0 || s.Groups[pool.Group-1].Weight+s.Groups[pool.Group-1].Base > 0)
		if pool.Max > 0 && (pool.Min+pool.MinPercent > 0 || placed && ptr.Deref(pool.MaxPercent, 1) > 0) {
			found[listed.Name] = spec.Pool(b, i)
		}
	}
	return found
}

// trial takes the template's trial further. It is nil once that has passed. The template is the last that did.
func (f *fleet) trial() (*v1alpha1.Trial, *v1alpha1.TemplateSpec) {
	template, passed := f.Spec.Template.Spec, f.Status.Memory.Proven
	if template.Paused = false; proven(f.BalancerPolicy) {
		return nil, passed
	}
	t, pools := f.Status.Trial.DeepCopy(), overlays(&template)
	if t == nil || t.Template != digest(template) {
		t = &v1alpha1.Trial{Template: digest(template), UntriedPools: slices.Sorted(maps.Keys(pools))}
	}
	if untried := f.stillUntried(t, pools); len(untried) < len(t.UntriedPools) {
		maps.DeleteFunc(t.Witnesses, func(pool, _ string) bool { return !slices.Contains(untried, pool) })
		t = &v1alpha1.Trial{Template: t.Template, Deployments: t.Deployments, UntriedPools: untried, Witnesses: t.Witnesses, Excused: t.Excused}
	}
	if onlyUnmoved := f.onlyUnmoved(); len(t.UntriedPools) == 0 && slices.ContainsFunc(f.members, func(m *Member) bool { return (m.movable() || onlyUnmoved) && m.finished() }) {
		return nil, &template
	}
	trying := f.changeOver(t)
	// It stays stalled between two tries.
	t.Obstacle = printable.Clip(cmp.Or(t.Obstacle, f.obstacleOf(t, trying, pools)), status.MostText)
	return t, passed
}

// current reports whether the Balancer's status describes its spec.
func (m *Member) current() bool {
	return m.Balancer != nil && m.Balancer.Status.ObservedGeneration == m.Balancer.Generation
}

// has reports whether its Balancer is known to have a template, and not to be paused.
func (m *Member) has(t v1alpha1.TemplateSpec) bool {
	return m.current() && !m.Balancer.Spec.Paused && m.follows(t)
}

// finished reports whether it has made its move. What it has done in a turn to try pools says nothing of that.
func (m *Member) finished() bool {
	return m.has(m.template) && !m.tried() && m.Balancer.Status.DeferredReplicas == 0 && meta.IsStatusConditionTrue(m.Balancer.Status.Conditions, v1alpha1.ConditionReady)
}

// tried reports whether its Balancer's status describes a turn to try pools.
func (m *Member) tried() bool {
	return m.Balancer.Status.Workload != nil && m.Balancer.Status.Workload.OnTrial
}

// onlyUnmoved reports whether no Deployment that could take the template would ever be moved by it.
func (f *fleet) onlyUnmoved() bool {
	return !slices.ContainsFunc(f.members, func(m *Member) bool { return m.Skip.Reason == "" && !m.unmoved() })
}

// movable reports whether it has a pod that could move now.
func (m *Member) movable() bool {
	if m.Balancer == nil || !m.Steady {
		return m.Steady
	}
	var pinned int32
	for _, t := range m.Balancer.Status.Targets {
		pinned += t.OccupiedReplicas
	}
	return !m.paused() && (pinned == 0 || pinned < m.Balancer.Status.DesiredReplicas)
}

// obstacleOf is what holds one of them up, if all that could show something are held up.
func (f *fleet) obstacleOf(t *v1alpha1.Trial, trying []*Member, pools map[string]overlay.Pool) (why string) {
	for _, m := range trying {
		if !m.movable() || witnessed(t, m) {
			continue
		}
		own := cmp.Or(m.ownTrouble(), m.obstacle(t.UntriedPools))
		for _, name := range t.UntriedPools {
			if own == "" && m.runs(name, pools[name]) && f.supportFor(pools[name]) == contradicted {
				own = "no node matches the pool " + name
			}
		}
		if own == "" || !m.has(closed(m.template, t.UntriedPools)) {
			return ""
		}
		why = cmp.Or(why, m.Key()+": "+own)
	}
	return why
}
