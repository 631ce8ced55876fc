package policy

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/config/crd"
	"github.com/evenkeel/evenkeel/internal/kube"
	"github.com/evenkeel/evenkeel/internal/nodes"
	"github.com/evenkeel/evenkeel/internal/spec"
	"github.com/evenkeel/evenkeel/internal/status"
)

var epoch = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

// settled is a policy past its trial, and Deployments with these one-letter names whose Balancers are at their goal.
func settled(names string, turns int32) Input {
	p := &v1alpha1.BalancerPolicy{ObjectMeta: metav1.ObjectMeta{Name: "all", UID: "1"}, Spec: v1alpha1.BalancerPolicySpec{MaxConcurrentMoves: &turns}}
	p.Spec.Template.Spec.Targets = []v1alpha1.Target{{Name: "spot", Overlay: &v1alpha1.Overlay{}}}
	p.Status.Memory.Proven = p.Spec.Template.Spec.DeepCopy()
	in := Input{Now: epoch, Policies: []Picks{{Policy: p}}}
	for _, name := range strings.Split(names, "") {
		in.Policies[0].Workloads = append(in.Policies[0].Workloads, Workload{Namespace: "n", Name: name, Steady: true, Sound: true})
	}
	for _, w := range Make(in).Policies[0].Writes {
		w.After.Status.Workload, w.After.Status.Targets = &v1alpha1.WorkloadStatus{}, []v1alpha1.TargetStatus{{Name: "spot"}}
		w.After.Status.Conditions = []metav1.Condition{{Type: v1alpha1.ConditionReady, Status: metav1.ConditionTrue}}
		in.Balancers = append(in.Balancers, *w.After)
	}
	return in
}

// ask has a Balancer say what turn it needs, as its pass would.
func ask(b *v1alpha1.Balancer) {
	b.Status.NeededTurn = status.NeededTurn(b, &b.Status)
}

func TestAStatusFromAnEarlierReleaseAsksForItsTurnToo(t *testing.T) {
	in := settled("abc", 2)
	in.Policies[0].Policy.Status.Turns = []v1alpha1.Turn{{Deployment: "n/a", Reason: v1alpha1.TurnMove, Since: metav1.NewMicroTime(epoch)}}
	in.Balancers[0].Status.Progress, in.Balancers[1].Status.DeferredReplicas = &v1alpha1.Progress{Moving: true}, 1
	for i := range in.Balancers {
		in.Balancers[i].Status.NeededTurn = nil
	}
	if s := Make(in).Policies[0].Status; turnOf(s.Turns, "n/a") == nil || turnOf(s.Turns, "n/b") == nil || s.ReadyDeployments != 1 {
		t.Errorf("want a to keep its turn, b to get one, and c alone to be ready, have %+v", s)
	}
}

func TestTurns(t *testing.T) {
	// A Balancer is . at its goal, w waiting, m moving, s stalled, r rolling out, b blocked, B blocked just now, u with a probe up, or R returning.
	// It is a with a pod on spot, l waiting to move there, L moving there, or n waiting with a pod in no pool.
	states := map[rune]func(*v1alpha1.BalancerStatus){
		'.': func(*v1alpha1.BalancerStatus) {},
		'w': func(s *v1alpha1.BalancerStatus) { s.DeferredReplicas = 1 },
		'a': func(s *v1alpha1.BalancerStatus) { s.Targets[0].AvailableReplicas = 1 },
		'l': func(s *v1alpha1.BalancerStatus) { s.DeferredReplicas, s.Targets[0].GoalReplicas = 1, 1 },
		'L': func(s *v1alpha1.BalancerStatus) {
			s.Progress, s.Targets[0].GoalReplicas = &v1alpha1.Progress{Moving: true}, 1
		},
		'n': func(s *v1alpha1.BalancerStatus) {
			s.DeferredReplicas, s.Targets[0].GoalReplicas = 1, 1
			s.Targets = append(s.Targets, v1alpha1.TargetStatus{Name: spec.ImpliedPrefix + "a", AvailableReplicas: 1})
		},
		'm': func(s *v1alpha1.BalancerStatus) { s.Progress = &v1alpha1.Progress{Moving: true} },
		's': func(s *v1alpha1.BalancerStatus) {
			s.Progress, s.Conditions = &v1alpha1.Progress{Moving: true}, append(s.Conditions, metav1.Condition{Type: v1alpha1.ConditionStalled, Status: metav1.ConditionTrue, Message: "stalled"})
		},
		'r': func(s *v1alpha1.BalancerStatus) { s.DeferredReplicas, s.Workload.Hold = 1, v1alpha1.HoldRollout },
		'b': func(s *v1alpha1.BalancerStatus) { s.Targets[0].Blocked = &v1alpha1.Blocked{Needed: true} },
		'B': func(s *v1alpha1.BalancerStatus) {
			s.Targets[0].Blocked = &v1alpha1.Blocked{Needed: true, Since: metav1.NewMicroTime(epoch.Add(time.Second))}
		},
		'u': func(s *v1alpha1.BalancerStatus) {
			s.Targets[0].Blocked = &v1alpha1.Blocked{Needed: true, ProbeUpSince: &metav1.MicroTime{}}
		},
		'R': func(s *v1alpha1.BalancerStatus) {
			s.Targets[0].AvailableReplicas, s.Targets[0].Blocked = 1, &v1alpha1.Blocked{Needed: true, Phase: v1alpha1.ProbeReturning}
		},
	}
	// Each round has the states, how long after the last it is, and the turns that follow: Move, Probe or Return.
	type round struct {
		states string
		after  time.Duration
		turns  string
	}
	for name, c := range map[string]struct {
		most   int32
		rounds []round
	}{
		"they go round":                       {2, []round{{"wwww", 0, "MM.."}, {"m.ww", 0, "M.M."}, {"wwmw", time.Hour, "M.M."}, {".w.w", 0, ".M.M"}}},
		"a fallback takes no turn":            {2, []round{{"mm", 0, ".."}}},
		"a rollout gives its turn up":         {1, []round{{"ww", 0, "M."}, {"rw", 0, ".M"}}},
		"a stalled move gives way":            {1, []round{{"ww", 0, "M."}, {"sw", time.Second, "M."}, {"sw", time.Minute, ".M"}}},
		"unless nobody waits":                 {1, []round{{"w.", 0, "M."}, {"s.", time.Hour, "M."}}},
		"a few probe, and change over":        {9, []round{{"bbbbb", 0, "PPP.."}, {"bbbbb", time.Minute, "PPP.."}, {"ubbbb", 2 * time.Minute, "P..PP"}}},
		"a probe gives way to a move":         {1, []round{{"b.", 0, "P."}, {"bw", time.Minute, ".M"}}},
		"one probe brings the others back":    {4, []round{{"bbbbb", 0, "PPP.."}, {"Rbbbb", 0, "RRRR."}, {".mmmb", 0, ".MMMR"}}},
		"a move to a pool that is out probes": {9, []round{{"lllll", 0, "MMMMM"}, {"bbbll", time.Minute, "PPP.."}, {"bbbll", 3 * time.Minute, "P..PP"}, {"bbbLL", time.Second, ".P.PP"}}},
		"and waits for a probe to hold":       {9, []round{{"bbbll", 0, "PPP.."}, {"ubbll", 0, "PPP.."}, {"Rbbll", 0, "RRRMM"}}},
		"unless the pool works for another":   {9, []round{{"bbbla", 0, "PPPM."}}},
		"or the pods are in no pool":          {9, []round{{"bbbln", 0, "PPP.M"}}},
		"a return that fails ends the rush":   {5, []round{{"bbbbb", 0, "PPP.."}, {"Rbbbb", 0, "RRRRR"}, {".Bbbb", time.Minute, ".PPP."}}},
	} {
		status := settled("a", 1).Policies[0].Policy.Status
		now := epoch
		for n, r := range c.rounds {
			in := settled("abcde"[:len(r.states)], c.most)
			now = now.Add(r.after)
			in.Now, in.Policies[0].Policy.Status = now, status
			for i, state := range r.states {
				states[state](&in.Balancers[i].Status)
				ask(&in.Balancers[i])
			}
			status = Make(in).Policies[0].Status
			have := []byte(strings.Repeat(".", len(r.states)))
			for _, turn := range status.Turns {
				have[turn.Deployment[len("n/")]-'a'] = turn.Reason[0]
			}
			if string(have) != r.turns {
				t.Errorf("%s, round %d: want %s, have %s", name, n, r.turns, have)
			}
		}
	}
}

func TestOnePodVouchesForPoolsThatDifferOnlyInTheirZone(t *testing.T) {
	// A pool is TYPE-ZONE. The zones a and b have nodes.
	template := func(pools string) *v1alpha1.TemplateSpec {
		template := &v1alpha1.TemplateSpec{Policy: &v1alpha1.Policy{PolicyName: v1alpha1.PolicyCheapest}}
		for name := range strings.FieldsSeq(pools) {
			kind, zone, _ := strings.Cut(name, "-")
			template.Targets = append(template.Targets, v1alpha1.Target{Name: name, Price: "1", Overlay: &v1alpha1.Overlay{
				NodeSelector: map[string]string{"type": kind, corev1.LabelTopologyZone: zone},
			}})
		}
		return template
	}
	for name, c := range map[string]struct{ proven, pools, running, untried string }{
		"no pod yet":               {"dear-a", "spot-a spot-b", "", "spot-a spot-b"},
		"a zone with no spot":      {"dear-a", "spot-a spot-b", "spot-a", ""},
		"a typo in a zone":         {"dear-a", "spot-a spot-bb", "spot-a", "spot-bb"},
		"a typo beside the zone":   {"dear-a", "spot-a sopt-b", "spot-a", "sopt-b"},
		"the pool to fall back to": {"spot-a", "spot-a dear-a", "", "dear-a"},
		"a further zone":           {"spot-a", "spot-a spot-b", "", ""},
	} {
		in := settled("a", 1)
		p := in.Policies[0].Policy
		p.Spec.Template.Spec, p.Status.Memory.Proven = *template(c.pools), template(c.proven)
		in.Policies[0].SeesNodes, in.Policies[0].Nodes = true, []nodes.Node{node("type=spot," + corev1.LabelTopologyZone + "=a"), node(corev1.LabelTopologyZone + "=b")}
		in.Balancers[0].Status.Targets = []v1alpha1.TargetStatus{{Name: c.running, AvailableReplicas: 1}}
		in.Balancers[0].Status.Targets[0].Memory.Overlay = overlays(&p.Spec.Template.Spec)[c.running].Digest
		if trial := Make(in).Policies[0].Status.Trial; trial == nil || strings.Join(trial.UntriedPools, " ") != c.untried {
			t.Errorf("%s: want a trial that waits for %q, have %+v", name, c.untried, trial)
		}
	}
}

func TestWhoseABalancerIs(t *testing.T) {
	unpick := func(in *Input) { in.Policies[0].Workloads = nil }
	unmark := func(in *Input) { in.Balancers[0].Status.BalancerPolicy = "" }
	for name, c := range map[string]struct {
		changes []func(*Input)
		want    string
	}{
		"at rest":                 {nil, ""},
		"no longer picked":        {[]func(*Input){unpick}, "delete"},
		"its policy has gone":     {[]func(*Input){func(in *Input) { in.Policies = nil }}, "delete"},
		"orphaned":                {[]func(*Input){func(in *Input) { in.Policies, in.Balancers[0].OwnerReferences = nil, nil }}, "release"},
		"its policy is going":     {[]func(*Input){unpick, func(in *Input) { in.Policies[0].Policy.DeletionTimestamp = &metav1.Time{} }}, ""},
		"its policy is invalid":   {[]func(*Input){unpick, func(in *Input) { in.Policies[0].Policy.Spec.WorkloadSelector.MatchLabels = map[string]string{"": ""} }}, ""},
		"forged":                  {[]func(*Input){unmark, func(in *Input) { in.Balancers[0].Spec.Replicas = new(int32(1)) }}, ""},
		"restored":                {[]func(*Input){unmark, func(in *Input) { in.Balancers[0].OwnerReferences = nil }}, "update"},
		"restored, with no label": {[]func(*Input){unmark, func(in *Input) { in.Balancers[0].Labels = nil }}, ""},
		"restored in mid-trial": {[]func(*Input){unmark, func(in *Input) {
			in.Balancers[0].Spec.Targets = closed(in.Policies[0].Policy.Spec.Template.Spec, []string{"spot"}).Targets
		}}, "update"},
		"restored by an apply": {[]func(*Input){func(in *Input) {
			in.Balancers[0].Annotations = map[string]string{corev1.LastAppliedConfigAnnotation: `{"metadata": {"labels": {"balancer.x-k8s.io/policy": "all"}}, "spec": {"targets": [{"name": "spot"}]}}`}
		}}, "update"},
		"forged, and not picked":  {[]func(*Input){unmark, unpick}, ""},
		"created before a crash":  {[]func(*Input){unmark, func(in *Input) { in.Policies[0].Policy.Status.Memory.Making = []string{"n/a"} }}, "update"},
		"stripped of its marks":   {[]func(*Input){func(in *Input) { in.Balancers[0].OwnerReferences, in.Balancers[0].Labels = nil, nil }}, "update"},
		"with a label of another": {[]func(*Input){func(in *Input) { in.Balancers[0].Labels["team"] = "shop" }}, ""},
		"applied over": {[]func(*Input){func(in *Input) {
			in.Balancers[0].Annotations = map[string]string{corev1.LastAppliedConfigAnnotation: `{"spec": {"targets": [{"name": "mine"}]}}`}
		}}, "release"},
		"unfit for a template on trial": {[]func(*Input){func(in *Input) {
			in.Policies[0].Policy.Spec.Template.Spec.Evacuation, in.Policies[0].Workloads[0].Unfit.Reason = &v1alpha1.Evacuation{}, skipPicksNodes
		}}, ""},
	} {
		in := settled("a", 1)
		for _, change := range c.changes {
			change(&in)
		}
		p, have := Make(in), ""
		for _, o := range p.Policies {
			p.Writes = append(p.Writes, o.Writes...)
		}
		for _, w := range p.Writes {
			switch {
			case w.After == nil:
				have += "delete"
			case w.After.Status.BalancerPolicy == "" && len(w.After.OwnerReferences)+len(w.After.Labels) == 0:
				have += "release"
			default:
				have += "update"
			}
		}
		if have != c.want {
			t.Errorf("%s: want %q, have %q", name, c.want, have)
		}
	}
}

func TestSystemNamespacesArePickedOnlyByName(t *testing.T) {
	var all []Namespace
	var workloads []Workload
	for _, name := range []string{"kube-system", "own", "shop"} {
		all, workloads = append(all, Namespace{Name: name, Labels: kube.Packed(map[string]string{corev1.LabelMetadataName: name})}), append(workloads, Workload{Namespace: name})
	}
	for text, want := range map[string]string{
		"": "[shop]", "%s": "[shop]", "%s notin (shop)": "[]", "%s=kube-system": "[kube-system]", "%s in (own, shop)": "[own shop]",
	} {
		selector, err := metav1.ParseToLabelSelector(strings.ReplaceAll(text, "%s", corev1.LabelMetadataName))
		if err != nil {
			t.Fatal(err)
		}
		picks, err := Reader{Own: "own"}.Pick(t.Context(), &v1alpha1.BalancerPolicy{Spec: v1alpha1.BalancerPolicySpec{NamespaceSelector: selector}}, workloads, all)
		var have []string
		for _, w := range picks.Workloads {
			have = append(have, w.Namespace)
		}
		if fmt.Sprint(have) != want || err != nil {
			t.Errorf("%q: want %s, have %v, %v", text, want, have, err)
		}
	}
}

func TestATemplateHasABalancersRules(t *testing.T) {
	specOf := func(text []byte) apiextensionsv1.JSONSchemaProps {
		var d apiextensionsv1.CustomResourceDefinition
		if err := yaml.Unmarshal(text, &d); err != nil {
			t.Fatal(err)
		}
		return d.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["spec"]
	}
	own, template := specOf(crd.Balancer), specOf(crd.BalancerPolicy).Properties["template"].Properties["spec"]
	for _, rule := range own.XValidations {
		_, applies := template.Properties[strings.Split(rule.FieldPath, ".")[1]]
		if applies && !slices.ContainsFunc(template.XValidations, func(r apiextensionsv1.ValidationRule) bool { return r.String() == rule.String() }) {
			t.Errorf("the template lacks the rule that says: %s", rule.Message)
		}
	}
}
