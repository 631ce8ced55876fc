package policy

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/utils/ptr"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/convert"
	"github.com/evenkeel/evenkeel/internal/pool/overlay"
	"github.com/evenkeel/evenkeel/internal/printable"
	"github.com/evenkeel/evenkeel/internal/spec"
	"github.com/evenkeel/evenkeel/internal/status"
	"github.com/evenkeel/evenkeel/internal/status/health"
)

// With fallback, a move to a pool that can never have nodes ends as well as any. And the pool to fall back to is
// not used until it is needed. So a new template goes to a few Deployments with its new pools closed, and each of
// those is given one pod. When all have run one, and one of the Deployments has made its move, the rest get it.

const (
	// mostTrying is enough that one Deployment's own trouble holds no trial up.
	mostTrying = 3
	// tryingShare keeps the trial in a small fleet to one Deployment in so many.
	tryingShare = 4
)

func digest(t v1alpha1.TemplateSpec) string {
	t.Paused = false
	return overlay.Digest(spec.Encode(t))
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

// unmoved reports whether a template would only steer its new pods.
func (m *Member) unmoved(t v1alpha1.TemplateSpec) bool {
	return m.NoSurge && (t.Policy == nil || t.Policy.Easing == nil)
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

func zoneOf(o *v1alpha1.Overlay) string {
	return ptr.Deref(o, v1alpha1.Overlay{}).NodeSelector[corev1.LabelTopologyZone]
}

// kindOf is the same for overlays that one pod can vouch for. A zone that has a node is no typo, so it is left
// out: among several zones, some has no spot capacity much of the time, and the trial would wait for that.
func (f *fleet) kindOf(pool overlay.Pool) string {
	o := pool.DeepCopy()
	if slices.Contains(f.zones, zoneOf(o)) {
		delete(o.NodeSelector, corev1.LabelTopologyZone)
	}
	return overlay.Encode(o)
}

// stillUntried leaves out the pools whose kind has run a pod by now, under this template or the proven one.
func (f *fleet) stillUntried(untried []string, pools map[string]overlay.Pool) []string {
	tried := map[string]bool{}
	for _, pool := range overlays(f.Status.Memory.Proven) {
		tried[f.kindOf(pool)] = true
	}
	for name, pool := range pools {
		if !slices.Contains(untried, name) || slices.ContainsFunc(f.members, func(m *Member) bool { return m.runs(name, pool.Digest) }) {
			tried[f.kindOf(pool)] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(untried), func(name string) bool { return tried[f.kindOf(pools[name])] })
}

// trial takes the template's trial further. It is nil once that has passed. The template is the last that did.
func (f *fleet) trial() (*v1alpha1.Trial, *v1alpha1.TemplateSpec) {
	template, proven := f.Spec.Template.Spec, f.Status.Memory.Proven
	template.Paused = false
	wanted := digest(template)
	if proven != nil && digest(*proven) == wanted {
		return nil, proven
	}
	t, pools := ptr.Deref(f.Status.Trial, v1alpha1.Trial{}), overlays(&template)
	if t.Template != wanted {
		t = v1alpha1.Trial{Template: wanted, UntriedPools: slices.Sorted(maps.Keys(pools))}
	}
	untried := f.stillUntried(t.UntriedPools, pools)
	if len(untried) < len(t.UntriedPools) {
		t.UntriedPools, t.Obstacle = untried, ""
	}
	if len(untried) == 0 && slices.ContainsFunc(f.members, func(m *Member) bool { return (m.telling() || f.onlyUnmoved()) && m.finished(template) }) {
		return nil, &template
	}
	trying := f.volunteers(&t)
	if keys := keysOf(trying); !slices.Equal(keys, t.Deployments) {
		t.Deployments, t.Obstacle = keys, ""
	}
	// It stays stalled between two tries.
	t.Obstacle = printable.Clip(cmp.Or(t.Obstacle, obstacleOf(&t, trying, closed(template, untried))), status.MostText)
	return &t, proven
}

// current reports whether the Balancer's status describes its spec.
func (m *Member) current() bool {
	return m.Balancer != nil && m.Balancer.Status.ObservedGeneration == m.Balancer.Generation
}

// has reports whether its Balancer is known to have a template, and not to be paused.
func (m *Member) has(t v1alpha1.TemplateSpec) bool {
	return m.current() && spec.Encode(m.Balancer.Spec) == spec.Encode(spec.FromTemplate(m.Namespace, m.Name, t).Spec)
}

func (m *Member) runs(pool, digest string) bool {
	if !m.current() {
		return false
	}
	t := convert.Previous(m.Balancer, pool)
	return t.Memory.Overlay == digest && t.AvailableReplicas > 0
}

func (m *Member) finished(t v1alpha1.TemplateSpec) bool {
	return m.has(t) && m.Balancer.Status.DeferredReplicas == 0 && meta.IsStatusConditionTrue(m.Balancer.Status.Conditions, v1alpha1.ConditionReady)
}

// onlyUnmoved reports whether no Deployment that could take the template would ever be moved by it.
func (f *fleet) onlyUnmoved() bool {
	return !slices.ContainsFunc(f.members, func(m *Member) bool { return m.Skip.Reason == "" && !m.unmoved(f.Spec.Template.Spec) })
}

// telling reports whether it has a pod that could move now.
func (m *Member) telling() bool {
	if m.Balancer == nil || !m.Steady {
		return m.Steady
	}
	var pinned int32
	for _, t := range m.Balancer.Status.Targets {
		pinned += t.OccupiedReplicas
	}
	return !m.paused() && (pinned == 0 || pinned < m.Balancer.Status.DesiredReplicas)
}

// volunteers picks those that are to try the template. One that does stays, unless it can tell nothing and another could.
func (f *fleet) volunteers(t *v1alpha1.Trial) []*Member {
	fit := slices.DeleteFunc(slices.Clone(f.members), func(m *Member) bool {
		return m.Skip.Reason != "" || m.Unfit.Reason != "" || f.now.Before(m.refusal.RetryAt) || f.paused() && !tries(t, m)
	})
	n := min(mostTrying, f.mostTurns(), (len(f.members)+tryingShare-1)/tryingShare, len(fit))
	rank := map[*Member]string{}
	for _, m := range fit {
		// The digest spreads them over the namespaces, which may have troubles of their own.
		rank[m] = fmt.Sprint(m.refusal.Message != "", !m.telling() || m.unmoved(f.Spec.Template.Spec), !tries(t, m), m.Balancer == nil, !m.Sound, overlay.Digest(m.Key()))
	}
	slices.SortFunc(fit, func(a, b *Member) int { return strings.Compare(rank[a], rank[b]) })
	return fit[:n]
}

func keysOf(members []*Member) (keys []string) {
	for _, m := range members {
		keys = append(keys, m.Key())
	}
	slices.Sort(keys)
	return keys
}

// obstacleOf is what holds one of them up, if all that could tell are held up.
func obstacleOf(t *v1alpha1.Trial, trying []*Member, template v1alpha1.TemplateSpec) (why string) {
	for _, m := range trying {
		if !m.telling() {
			continue
		}
		own := m.obstacle(t.UntriedPools)
		if own == "" || !m.has(template) {
			return ""
		}
		why = cmp.Or(why, m.Key()+": "+own)
	}
	return why
}

// obstacle says why its pods do not get to where they should be, or to some pools. It is "" if nothing is known to keep them.
func (m *Member) obstacle(pools []string) string {
	if !m.current() {
		return ""
	}
	for _, name := range pools {
		switch t := convert.Previous(m.Balancer, name); {
		case t.DrainedBy != "":
			return "PoolDrain " + t.DrainedBy + " empties the pool " + name
		case t.Blocked != nil && t.Cause != nil:
			return "no pod starts in the pool " + name + ": " + t.Cause.Message
		case t.Blocked != nil:
			return "no pod starts in the pool " + name
		}
	}
	if state, why := health.Of(&m.Balancer.Status, false); state.Compare(health.Fallback) < 0 {
		return why
	}
	return ""
}
