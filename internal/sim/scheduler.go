package sim

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/selection"

	"github.com/evenkeel/evenkeel/internal/nodes"
	"github.com/evenkeel/evenkeel/internal/pool"
	"github.com/evenkeel/evenkeel/internal/pool/overlay"
	"github.com/evenkeel/evenkeel/internal/pool/spread"
)

// No node is ever full. Where a pod's rules leave it none, a new one is launched, in a zone in which its pool has nodes.

// Site is a cluster's nodes.
type Site struct {
	all       []nodes.Node
	byName    map[string]nodes.Node
	karpenter bool
}

// NewSite trims them.
func NewSite(all []corev1.Node) *Site {
	s := &Site{byName: map[string]nodes.Node{}}
	for i := range all {
		n := nodes.Trim(&all[i])
		s.all, s.byName[n.Name], s.karpenter = append(s.all, n), n, s.karpenter || n.Karpenters()
	}
	return s
}

// shape is a pod of one pool, and what it asks of a node.
type shape struct {
	blank       pool.Pod
	selectors   []labels.Selector
	tolerations []corev1.Toleration
}

func (d *Deployment) shape(home int) *shape {
	if d.shapes[home] == nil {
		u := overlay.TemplateOf(d.manifest)
		if o := d.overlay(home); o != nil {
			if overlaid, invalid := o.Apply(u, overlay.SelectorOf(d.manifest)); invalid == nil {
				u = overlaid
			}
		}
		u.Object["status"] = map[string]any{"startTime": d.Now.Format(time.RFC3339)}
		var typed corev1.Pod
		_ = runtime.DefaultUnstructuredConverter.FromUnstructured(u.Object, &typed) // the API server will say what is wrong with it
		d.shapes[home] = &shape{pool.ReadPod(u), overlay.Alternatives(u), typed.Spec.Tolerations}
	}
	return d.shapes[home]
}

func (s *shape) fits(n nodes.Node) bool {
	return slices.ContainsFunc(s.selectors, n.Matches) && n.ToleratedBy(s.tolerations) && n.Admits(s.blank.Tolerates) && !n.Doomed()
}

// Node looks one up.
func (d *Deployment) Node(_ context.Context, name string) (nodes.Node, error) {
	return d.node(name), nil
}

func (d *Deployment) node(name string) nodes.Node {
	if d.Site != nil {
		if n, found := d.Site.byName[name]; found {
			return n
		}
	}
	if i := slices.IndexFunc(d.launched, func(n nodes.Node) bool { return n.Name == name }); i >= 0 {
		return d.launched[i]
	}
	return nodes.Deleted(name)
}

// Nodes lists them all.
func (d *Deployment) Nodes() []nodes.Node { return slices.Concat(d.existing(), d.launched) }

// Karpenter reports whether that runs any of them.
func (d *Deployment) Karpenter(context.Context) bool { return d.Site != nil && d.Site.karpenter }

func (d *Deployment) existing() []nodes.Node {
	if d.Site == nil {
		return nil
	}
	return d.Site.all
}

// Start is the scheduler and the kubelets, in the pools that start pods. It reports whether any pod has changed.
func (d *Deployment) Start(starts func(home int) bool) (changed bool) {
	for _, p := range d.pods {
		if p.Node == "" {
			if name, home := d.schedule(p, starts); name != "" {
				p.Node, p.home, p.Unschedulable, p.StartTime = name, home, 0, d.second()
			} else if p.Unschedulable == 0 {
				p.Unschedulable, changed = d.second(), true
			}
		}
		if p.Node != "" && !p.Ready && starts(p.home) {
			p.Pending, p.Running, p.Ready, p.WasReady, p.ReadySince, changed = false, true, true, true, d.second(), true
		}
	}
	return changed
}

// schedule finds a pod a node in the first of its pools that has one, or returns "".
func (d *Deployment) schedule(p *pod, starts func(home int) bool) (name string, home int) {
	ground := d.ground(p)
	for _, home := range p.choices {
		if !starts(home) {
			continue
		}
		allows := func(n nodes.Node) bool {
			// A pod that is in no pool gets no node of a pool that can start none.
			for i, o := range d.layout.Overlays {
				if o != nil && home == d.layout.Rest() && !starts(i) && n.Matches(o.Reach()) {
					return false
				}
			}
			return d.shape(home).fits(n) && ground.allows(p, n)
		}
		if p.IsScout() {
			// No node is launched for a scout.
			name = ground.best(d.existing(), allows).Name
		} else if name = ground.best(d.Nodes(), allows).Name; name == "" {
			if n := ground.best(d.offers(home), allows); n.Name != "" {
				name, d.launched = n.Name, append(d.launched, n)
			}
		}
		if name != "" {
			return name, home
		}
	}
	return "", 0
}

// ground is the rules that keep a pod from the others, and the nodes that those run on. It is empty if there are no rules.
type ground struct {
	spread.Rules
	taken []nodes.Node
	// pods counts them by a topology key and its value.
	pods map[[2]string]int
}

func (d *Deployment) ground(p *pod) (g ground) {
	if d.Sets[0].Rules == "" {
		return g
	}
	g = ground{Rules: d.Sets[0].Rules.Rules(), pods: map[[2]string]int{}}
	for _, other := range d.pods {
		if other == p || other.Node == "" {
			continue
		}
		n := d.node(other.Node)
		g.taken = append(g.taken, n)
		for _, rule := range g.Spreads {
			g.pods[domain(n, rule.Key)]++
		}
	}
	return g
}

func domain(n nodes.Node, key string) [2]string {
	value, _ := n.Label(key)
	return [2]string{key, value}
}

func (g ground) allows(p *pod, n nodes.Node) bool {
	return !slices.Contains(strings.Fields(p.Avoids), n.Name) &&
		!slices.ContainsFunc(p.limits, func(l spread.Limit) bool { return !l.Allows(n) || l.Most > 0 && g.pods[domain(n, l.Key)] >= l.Most }) &&
		(len(g.Apart) == 0 || !slices.ContainsFunc(g.taken, func(other nodes.Node) bool { return g.Clash(n, other) }))
}

// best is the allowed node whose domains have the fewest pods. It is empty if there is none.
func (g ground) best(among []nodes.Node, allows func(nodes.Node) bool) (best nodes.Node) {
	var fewest int
	for _, n := range among {
		var pods int
		for _, rule := range g.Spreads {
			pods += g.pods[domain(n, rule.Key)]
		}
		if (best.Name == "" || pods < fewest) && allows(n) {
			best, fewest = n, pods
		}
	}
	return best
}

// offers has a new node for each that a pool has. Under Karpenter, or for a pool that has none, it has one for each of the cluster's.
func (d *Deployment) offers(home int) (offers []nodes.Node) {
	like := slices.DeleteFunc(slices.Clone(d.existing()), func(n nodes.Node) bool { return !d.shape(home).fits(n) })
	if len(like) == 0 || d.Site.karpenter {
		like = d.existing()
	}
	if len(like) == 0 {
		like = []nodes.Node{{}}
	}
	for _, n := range like {
		offers = append(offers, d.newNode(home, n))
	}
	return offers
}

// newNode has the labels that a pool's pods ask for and, as far as those allow, the domains of another node.
func (d *Deployment) newNode(home int, like nodes.Node, taints ...corev1.Taint) nodes.Node {
	// No real node has a space in its name.
	name, set, rules := fmt.Sprint("new ", len(d.launched)), labels.Set{}, d.Sets[0].Rules.Rules()
	keys := append([]string{corev1.LabelTopologyZone}, rules.Apart...)
	for _, rule := range rules.Spreads {
		keys = append(keys, rule.Key)
	}
	for _, key := range keys {
		if value, has := like.Label(key); has {
			set[key] = value
		}
	}
	set[corev1.LabelHostname] = fmt.Sprint("new-", len(d.launched))
	wanted, _ := d.shape(home).selectors[0].Requirements()
	for _, r := range wanted {
		if !r.Matches(set) {
			satisfy(set, r)
		}
	}
	return nodes.Trim(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: set}, Spec: corev1.NodeSpec{Taints: taints}})
}

func satisfy(set labels.Set, r labels.Requirement) {
	values := append(r.ValuesUnsorted(), "any")
	bound, _ := strconv.Atoi(values[0]) // only Gt and Lt have a number
	switch r.Operator() {
	case selection.NotIn, selection.DoesNotExist:
		delete(set, r.Key())
	case selection.GreaterThan:
		set[r.Key()] = strconv.Itoa(bound + 1)
	case selection.LessThan:
		set[r.Key()] = strconv.Itoa(bound - 1)
	default:
		set[r.Key()] = values[0]
	}
}

// Reclaim puts a pool's pods on nodes that are being taken away, with no deadline.
func (d *Deployment) Reclaim(home int) {
	doomed := map[string]string{}
	for _, p := range d.pods {
		if p.home != home || p.Node == "" {
			continue
		}
		if doomed[p.Node] == "" {
			n := d.newNode(home, d.node(p.Node), corev1.Taint{Key: corev1.TaintNodeOutOfService, Effect: corev1.TaintEffectNoSchedule})
			doomed[p.Node], d.launched = n.Name, append(d.launched, n)
		}
		p.Node = doomed[p.Node]
	}
}

// EndNodes takes away the pods on the nodes that are marked to go, and reports whether there were any.
func (d *Deployment) EndNodes() bool {
	before := len(d.pods)
	d.pods = slices.DeleteFunc(d.pods, func(p *pod) bool { return p.Node != "" && d.node(p.Node).Doomed() })
	return len(d.pods) < before
}
