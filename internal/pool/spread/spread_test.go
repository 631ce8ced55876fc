package spread_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/evenkeel/evenkeel/internal/nodes"
	"github.com/evenkeel/evenkeel/internal/pool/spread"
)

const zone, host = corev1.LabelTopologyZone, corev1.LabelHostname

// node is in the zone that its name begins with.
func node(name string) nodes.Node {
	return nodes.Trim(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{zone: name[:1], host: name}}})
}

func nodesNamed(names ...string) (all []nodes.Node) {
	for _, name := range names {
		all = append(all, node(name))
	}
	return all
}

// ground has one node in each of the zones a, b, c and so on, with so many pods.
func ground(rule spread.Rule, counts ...int) spread.Ground {
	var all []nodes.Node
	var pods []string
	for i, n := range counts {
		name := fmt.Sprintf("%c", 'a'+i)
		all, pods = append(all, node(name)), append(pods, slices.Repeat([]string{name}, n)...)
	}
	return spread.Rules{Nodes: []string{""}, Spreads: []spread.Rule{rule}}.Survey(all, nil, "", func(spread.Rule) []string { return pods })
}

func TestLimits(t *testing.T) {
	byZone := spread.Rule{Key: zone, MaxSkew: 1}
	for name, test := range map[string]struct {
		ground spread.Ground
		from   []string
		stay   bool
		want   spread.Limit
	}{
		"even zones keep a pod in its own": {ground(byZone, 3, 3, 3), []string{"a"}, false, spread.Limit{Key: zone, Domains: []string{"a"}}},
		"or in that of any that may go":    {ground(byZone, 3, 3, 3), []string{"a", "c"}, false, spread.Limit{Key: zone, Domains: []string{"a", "c"}}},
		"the fullest zone can give one up": {ground(byZone, 4, 3, 3), []string{"a"}, false, spread.Limit{Key: zone, Domains: []string{"a", "b", "c"}}},
		"but not while another waits":      {ground(byZone, 4, 3, 3), []string{"a"}, true, spread.Limit{Key: zone, Domains: []string{"a"}}},
		"one replica can go anywhere":      {ground(byZone, 1, 0), []string{"a"}, false, spread.Limit{Key: zone, Except: true, Domains: []string{}}},
		"a new zone will do":               {ground(byZone, 1, 1), []string{"a"}, false, spread.Limit{Key: zone, Except: true, Domains: []string{"b"}}},
		"too few zones allow one pod each": {ground(spread.Rule{Key: zone, MaxSkew: 1, MinDomains: 4}, 2, 1), []string{"a"}, false, spread.Limit{Key: zone, Except: true, Domains: []string{"b"}}},
		"nodes are capped":                 {ground(spread.Rule{Key: host, MaxSkew: 1}, 2, 2, 2), []string{"a"}, true, spread.Limit{Key: host, Most: 2}},
	} {
		if diff := cmp.Diff([]spread.Limit{test.want}, test.ground.Limits(nodesNamed(test.from...), test.stay)); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestNoAllowedMoveBreaksASpread(t *testing.T) {
	for seed := range uint64(500) {
		r := rand.New(rand.NewPCG(seed, 0))
		rule, counts := spread.Rule{Key: zone, MaxSkew: 1 + r.IntN(3)}, make([]int, 1+r.IntN(4))
		for i := range counts {
			counts[i] = r.IntN(5)
		}
		g := ground(rule, counts...)
		for range 30 {
			from, to := r.IntN(len(counts)), r.IntN(len(counts))
			if counts[from] == 0 {
				continue
			}
			a, b := node(fmt.Sprintf("%c", 'a'+from)), node(fmt.Sprintf("%c", 'a'+to))
			skew, allowed := g.Skew(a, b)
			if limit := g.Limits([]nodes.Node{a}, false)[0]; limit.Allows(b) != allowed || from == to && !allowed {
				t.Fatalf("seed %d: from %d to %d of %v is allowed: %t, but the limit is %+v", seed, from, to, counts, allowed, limit)
			} else if !allowed {
				continue
			}
			before := slices.Max(counts) - slices.Min(counts)
			counts[from]--
			counts[to]++
			g.Move(a, b)
			if after := slices.Max(counts) - slices.Min(counts); after != skew || after > max(before, rule.MaxSkew) {
				t.Fatalf("seed %d: a skew of %d has become %v, which was taken for %d", seed, before, counts, skew)
			}
		}
	}
}

func rulesOf(t *testing.T, podSpec string) spread.Rules {
	t.Helper()
	set := &unstructured.Unstructured{}
	if err := yaml.Unmarshal([]byte(`{apiVersion: apps/v1, kind: ReplicaSet, metadata: {name: web, namespace: shop}, spec: {
  selector: {matchLabels: {app: web, track: stable, pod-template-hash: x}},
  template: {metadata: {labels: {app: web, track: stable, pod-template-hash: x}}, spec: `+podSpec+`}}}`), set); err != nil {
		t.Fatal(err)
	}
	return spread.Pack(set).Rules()
}

func TestPack(t *testing.T) {
	spreads := func(when, selector string) string {
		return `{topologySpreadConstraints: [{topologyKey: z, maxSkew: 1, whenUnsatisfiable: ` + when + `, labelSelector: {matchLabels: ` + selector + `}]}`
	}
	apart := func(key string) string {
		return `{affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: ` + key + `, labelSelector: {matchLabels: {app: web}}}]}}}`
	}
	anywhere := []string{""}
	for podSpec, want := range map[string]spread.Rules{
		`{nodeSelector: {os: linux}}`:                                    {},
		spreads("ScheduleAnyway", "{app: web}}"):                         {},
		spreads("DoNotSchedule", "{app: db}}"):                           {},
		spreads("DoNotSchedule", "{app: web, track: stable}}"):           {Nodes: anywhere, Spreads: []spread.Rule{{Key: "z", MaxSkew: 1}}},
		spreads("DoNotSchedule", "{app: web}}"):                          {Nodes: anywhere, Spreads: []spread.Rule{{Key: "z", MaxSkew: 1, Shared: "app=web"}}},
		spreads("DoNotSchedule", "{app: web}}, matchLabelKeys: [track]"): {Nodes: anywhere, Spreads: []spread.Rule{{Key: "z", MaxSkew: 1, Cohort: "track=stable"}}},
		apart("z"):  {Nodes: anywhere, Apart: []string{"z"}},
		apart(host): {},
	} {
		if diff := cmp.Diff(want, rulesOf(t, podSpec)); diff != "" {
			t.Errorf("%s: %s", podSpec, diff)
		}
	}
}

func TestReachable(t *testing.T) {
	all, everyNode := nodesNamed("a1", "a2", "b1"), func(nodes.Node) bool { return true }
	for name, test := range map[string]struct {
		selects, key string
		pooled       func(nodes.Node) bool
		want         bool
	}{
		"no selection":            {"", zone, everyNode, true},
		"some node of each zone":  {host + "!=a2", zone, everyNode, true},
		"a zone left out":         {zone + "=a", zone, everyNode, false},
		"a node left out":         {host + "!=a2", host, everyNode, false},
		"a zone that has no pool": {"", zone, func(n nodes.Node) bool { return n.Name != "b1" }, false},
	} {
		rules := spread.Rules{Nodes: []string{test.selects}, Spreads: []spread.Rule{{Key: test.key, MaxSkew: 1}}}
		if rules.Reachable(all, test.pooled, "") != test.want {
			t.Errorf("%s: want %t", name, test.want)
		}
	}
}
