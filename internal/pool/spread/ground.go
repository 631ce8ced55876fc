package spread

import (
	"maps"
	"math"
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/evenkeel/evenkeel/internal/nodes"
)

// elsewhere stands for a domain that has no node yet. No label has it as its value.
const elsewhere = "?"

// Ground is how many pods each domain of each spread has. A pod with no node is on the zero Node.
type Ground []*tally

type tally struct {
	Rule
	pods map[string]int
	// domains is how many have each number of pods. With it, a cluster's size does not slow a question.
	domains map[int]int
}

// Survey counts the pods of each rule, which podsOf gives by the names of their nodes.
// The nodes that run the workload's pods always count, since an overlay can replace what the template selects.
func (r Rules) Survey(all []nodes.Node, running map[string]bool, tolerates string, podsOf func(Rule) []string) (g Ground) {
	selects := r.selects()
	selected := slices.DeleteFunc(slices.Clone(all), func(n nodes.Node) bool { return !running[n.Name] && !selects(n) })
	for _, rule := range r.Spreads {
		among := selected
		if rule.AllNodes {
			among = all
		}
		// A zone outlasts its nodes, since an autoscaler can launch another there.
		among = slices.DeleteFunc(r.counted(rule, among, tolerates), func(n nodes.Node) bool { return rule.perNode() && n.Doomed() })
		t, onNode := &tally{Rule: rule, pods: map[string]int{}, domains: map[int]int{}}, map[string]int{}
		for _, name := range podsOf(rule) {
			onNode[name]++
		}
		for _, n := range among {
			t.pods[t.domain(n)] += onNode[n.Name]
		}
		for _, n := range t.pods {
			t.domains[n]++
		}
		g = append(g, t)
	}
	return g
}

// Clone returns a ground that can change by itself.
func (g Ground) Clone() (clone Ground) {
	for _, t := range g {
		clone = append(clone, &tally{t.Rule, maps.Clone(t.pods), maps.Clone(t.domains)})
	}
	return clone
}

func (t *tally) domain(n nodes.Node) string {
	domain, _ := n.Label(t.Key)
	return domain
}

// after is the fewest and the most pods in a domain, once one has gone from a domain to another.
func (t *tally) after(from, to string) (fewest, most int) {
	domains, count := t.shifted(from, to)
	fewest = math.MaxInt
	for pods, n := range domains {
		if n > 0 {
			fewest, most = min(fewest, pods), max(most, pods)
		}
	}
	if count == 0 || count < t.MinDomains {
		fewest = 0
	}
	return fewest, most
}

// shifted is the tally's domains after such a move, and how many there are. Either end may be "", for none.
func (t *tally) shifted(from, to string) (domains map[int]int, count int) {
	domains, count = maps.Clone(t.domains), len(t.pods)
	if pods := t.pods[from]; pods > 0 {
		domains[pods]--
		domains[pods-1]++
	}
	if pods, known := t.pods[to]; known {
		domains[pods]--
		domains[pods+1]++
	} else if to != "" {
		domains[1]++
		count++
	}
	return domains, count
}

// skew is what a move leaves. It is allowed if the scheduler would make it with the old pod gone, and it breaks no spread that held.
func (t *tally) skew(from, to string) (skew int, allowed bool) {
	fewest, most := t.after("", "")
	before := most - fewest
	if from == to {
		return before, true
	}
	fewest, most = t.after(from, to)
	return most - fewest, to != "" && t.pods[to]+1-fewest <= t.MaxSkew && most-fewest <= max(t.MaxSkew, before)
}

// Skew sums the skews that are left once a pod on one node has taken the place of a pod on another, and says whether it may.
func (g Ground) Skew(from, to nodes.Node) (sum int, allowed bool) {
	for _, t := range g {
		skew, allowed := t.skew(t.domain(from), t.domain(to))
		if sum += skew; !allowed {
			return 0, false
		}
	}
	return sum, true
}

// Move counts such a change.
func (g Ground) Move(from, to nodes.Node) {
	for _, t := range g {
		if from, to := t.domain(from), t.domain(to); from != to {
			if t.domains, _ = t.shifted(from, to); t.pods[from] > 0 {
				t.pods[from]--
			}
			if to != "" {
				t.pods[to]++
			}
		}
	}
}

// Limit is what a standby has in place of one spread.
type Limit struct {
	Key string
	// Most, if set, is how many pods a node may then have.
	Most int
	// Domains are those in which it may start or, with Except, those in which it may not.
	Domains []string
	Except  bool
}

// Free reports whether the scheduler has a choice of domains, so that what the next standby may do depends on where this one lands.
func (l Limit) Free() bool { return l.Most == 0 && (l.Except || len(l.Domains) > 1) }

// Allows reports whether a standby with the limit could start on a node, as far as its domain goes.
func (l Limit) Allows(n nodes.Node) bool {
	domain, has := n.Label(l.Key)
	return has && (l.Most > 0 || slices.Contains(l.Domains, domain) != l.Except)
}

// Limits keeps a standby to where it can take the place of a pod on one of some nodes. With stay, that is such a pod's own domain.
func (g Ground) Limits(from []nodes.Node, stay bool) (limits []Limit) {
	for _, t := range g {
		origins := map[string]bool{}
		for _, n := range from {
			origins[t.domain(n)] = true
		}
		limits = append(limits, t.limit(slices.Sorted(maps.Keys(origins)), stay))
	}
	return limits
}

func (t *tally) limit(origins []string, stay bool) Limit {
	l := Limit{Key: t.Key}
	switch {
	case t.perNode():
		for _, from := range origins {
			fewest, _ := t.after(from, "")
			l.Most = max(l.Most, fewest+t.MaxSkew)
		}
		return l
	case stay && origins[0] != "":
		l.Domains = origins
		return l
	}
	allowed := func(to string) bool {
		return slices.ContainsFunc(origins, func(from string) bool { _, allowed := t.skew(from, to); return allowed })
	}
	// A pod may always stay in its own domain, also in one that the rule no longer counts.
	known := slices.AppendSeq(slices.Clone(origins), maps.Keys(t.pods))
	slices.Sort(known)
	l.Except = allowed(elsewhere)
	l.Domains = slices.DeleteFunc(slices.Compact(known), func(to string) bool { return to == "" || allowed(to) == l.Except })
	return l
}

// Beside lets a standby share a node with the pod that it replaces, if the limits leave it none of the nodes of its pool.
func (g Ground) Beside(limits []Limit, own nodes.Node, pool []nodes.Node) {
	for i, t := range g {
		if t.perNode() && !slices.ContainsFunc(pool, func(n nodes.Node) bool { return t.pods[t.domain(n)] < limits[i].Most }) {
			limits[i].Most = max(limits[i].Most, t.pods[t.domain(own)]+1)
		}
	}
}

// Together reports whether two nodes are in the same domains, but for those that are one node each.
func (g Ground) Together(a, b nodes.Node) bool {
	return !slices.ContainsFunc(g, func(t *tally) bool { return !t.perNode() && t.domain(a) != t.domain(b) })
}

// Within reports whether a node's domains are among those that a pod asks for with a selector.
func (g Ground) Within(selector string, n nodes.Node) bool {
	requirements, _ := labels.ParseToRequirements(selector) // none if it is malformed
	return !slices.ContainsFunc(requirements, func(r labels.Requirement) bool {
		return slices.ContainsFunc(g, func(t *tally) bool { return t.Key == r.Key() }) && !n.Matches(labels.NewSelector().Add(r))
	})
}
