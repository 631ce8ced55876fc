package policy

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/convert"
	"github.com/evenkeel/evenkeel/internal/nodes"
	"github.com/evenkeel/evenkeel/internal/pool/overlay"
)

// A tenant's pod can run in a pool where nobody else's could: it may have copied the pool's marks, tolerate every taint, or
// do without what a patch breaks. So one pod is enough only if a node bears the overlay out. Otherwise it takes two namespaces.

// support is what the nodes say of an overlay.
type support int

const (
	// contradicted has no node that it selects.
	contradicted support = iota
	// doubtful has a patch, or tolerates none of its nodes, or the nodes cannot be read.
	doubtful
	borneOut
)

// supportFor looks for a node that would take a pod which has nothing but the overlay.
func (f *fleet) supportFor(pool overlay.Pool) support {
	u, unfit := pool.Apply(&unstructured.Unstructured{Object: map[string]any{}}, labels.Everything())
	var pod corev1.Pod
	if !f.seesNodes || unfit != nil || runtime.DefaultUnstructuredConverter.FromUnstructured(u.Object, &pod) != nil {
		return doubtful
	}
	found, selectors := contradicted, overlay.Alternatives(u)
	for _, n := range f.nodes {
		switch {
		case !slices.ContainsFunc(selectors, n.Matches):
		case pool.Patch == nil && n.ToleratedBy(pod.Spec.Tolerations):
			return borneOut
		default:
			found = doubtful
		}
	}
	return found
}

// runs reports whether its Balancer counts an available pod in a pool.
func (m *Member) runs(name string, pool overlay.Pool) bool {
	if !m.current() {
		return false
	}
	t := convert.Previous(m.Balancer, name)
	return t.Memory.Overlay == pool.Digest && t.AvailableReplicas > 0
}

// hear reports whether a pool has been shown to work. It notes a namespace that is the first of two to show it.
func (f *fleet) hear(t *v1alpha1.Trial, name string, pool overlay.Pool) (works bool) {
	first := slices.IndexFunc(f.members, func(m *Member) bool { return m.runs(name, pool) })
	if first < 0 {
		return false
	}
	if s := f.supportFor(pool); s != doubtful {
		return s == borneOut
	}
	witness := cmp.Or(t.Witnesses[name], f.members[first].Namespace)
	t.Witnesses = labels.Merge(t.Witnesses, labels.Set{name: witness})
	return !f.triesElsewhere(t, witness) || slices.ContainsFunc(f.members, func(m *Member) bool { return m.Namespace != witness && m.runs(name, pool) })
}

// triesElsewhere reports whether some other namespace has a Deployment that could try a pool now.
func (f *fleet) triesElsewhere(t *v1alpha1.Trial, namespace string) bool {
	return slices.ContainsFunc(f.members, func(m *Member) bool {
		return m.Namespace != namespace && !slices.Contains(t.Excused, m.Namespace) && m.canTry()
	})
}

// leftToTry is the untried pools that its namespace has yet to run a pod in.
func (m *Member) leftToTry(t *v1alpha1.Trial) []string {
	return slices.DeleteFunc(slices.Clone(t.UntriedPools), func(pool string) bool { return t.Witnesses[pool] == m.Namespace })
}

// witnessed reports whether its namespace has shown all that it can.
func witnessed(t *v1alpha1.Trial, m *Member) bool {
	return len(t.UntriedPools) > 0 && len(m.leftToTry(t)) == 0
}

// kindOf is the same for overlays that one pod can vouch for. A zone that has a node is no typo, so it is left
// out: among several zones, some has no spot capacity much of the time, and the trial would wait for that.
func (f *fleet) kindOf(pool overlay.Pool) string {
	o := pool.DeepCopy()
	if slices.ContainsFunc(f.nodes, func(n nodes.Node) bool {
		zone, has := n.Label(corev1.LabelTopologyZone)
		return has && zone == o.NodeSelector[corev1.LabelTopologyZone]
	}) {
		delete(o.NodeSelector, corev1.LabelTopologyZone)
	}
	return overlay.Encode(o)
}

// stillUntried leaves out the pools whose kind has been shown to work by now, under this template or the proven one.
func (f *fleet) stillUntried(t *v1alpha1.Trial, pools map[string]overlay.Pool) []string {
	tried := map[string]bool{}
	for _, pool := range overlays(f.Status.Memory.Proven) {
		tried[f.kindOf(pool)] = true
	}
	for name, pool := range pools {
		if !slices.Contains(t.UntriedPools, name) || f.hear(t, name, pool) {
			tried[f.kindOf(pool)] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(t.UntriedPools), func(name string) bool { return tried[f.kindOf(pools[name])] })
}
