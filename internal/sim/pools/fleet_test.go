package pools_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/policy"
	"github.com/evenkeel/evenkeel/internal/spec"
)

// typo is a kind of node that there will never be.
const typo = "typo"

// fleet is several worlds, each a namespace, under one BalancerPolicy.
type fleet struct {
	random *rand.Rand
	worlds []*world
	// author only draws templates.
	author *world
	policy *v1alpha1.BalancerPolicy
	// cached is the Balancers as the policy's controller last saw them. It and its writes are unreliable while shaky is set.
	cached []v1alpha1.Balancer
	shaky  bool
	// unchecked has every template taken as proven.
	unchecked bool
	// zonal has the pools differ only in their zone.
	zonal      bool
	overrides  map[*world]string
	writes     int
	transcript *strings.Builder
}

func randomFleet(seed uint64, transcript *strings.Builder) *fleet {
	r := rand.New(rand.NewPCG(seed, 1))
	f := &fleet{random: r, author: randomWorld(r.Uint64()), zonal: seed%3 == 0, overrides: map[*world]string{}, transcript: transcript}
	f.author.stored.Spec.Replicas = nil
	f.policy = &v1alpha1.BalancerPolicy{ObjectMeta: metav1.ObjectMeta{Name: "all", UID: "all"}, Spec: v1alpha1.BalancerPolicySpec{MaxConcurrentMoves: new(1 + r.Int32N(4))}}
	f.redraft(pick(r, false, false, true))
	for i := range 2 + r.IntN(4) {
		w := randomWorld(r.Uint64())
		w.once, w.size, w.stored = false, max(w.size/2, 1), &v1alpha1.Balancer{ObjectMeta: metav1.ObjectMeta{Namespace: fmt.Sprint("n", i), Name: "web"}}
		w.kinds[typo], w.kinds["c"], w.troubled = &nodeKind{}, &nodeKind{"c/0", plenty}, true
		if w.generation++; i == 0 {
			// Only a Deployment whose pods may move can take a trial to its end.
			w.surge = max(w.surge, 1)
		}
		if transcript != nil {
			w.transcript, w.prefix = transcript, w.stored.Namespace+" "
		}
		f.worlds = append(f.worlds, w)
	}
	return f
}

// redraft gives the policy a new template, in which one pool may have a typo.
func (f *fleet) redraft(mistyped bool) {
	f.author.replan()
	drawn := f.author.stored.Spec.DeepCopy()
	if t := &drawn.Targets[f.random.IntN(len(drawn.Targets))]; mistyped {
		t.Overlay.NodeSelector["kind"], t.MaxReplicas = typo, nil
	}
	for _, t := range drawn.Targets {
		if f.zonal {
			t.Overlay.NodeSelector = map[string]string{corev1.LabelTopologyZone: t.Overlay.NodeSelector["kind"]}
		}
	}
	f.policy.Spec.Template.Spec = v1alpha1.TemplateSpec{Targets: drawn.Targets, Policy: drawn.Policy, Evacuation: drawn.Evacuation}
	f.policy.Generation++
	f.note("template %s", spec.Encode(f.policy.Spec.Template.Spec))
}

func (f *fleet) note(format string, args ...any) {
	if f.transcript != nil {
		fmt.Fprintf(f.transcript, format+"\n", args...)
	}
}

func (f *fleet) upset() {
	r := f.random
	w, name := pick(r, f.worlds...), pick(r, names...)
	switch r.IntN(14) {
	case 0, 1:
		f.redraft(r.IntN(2) == 0)
	case 2, 3:
		f.note("lose %s", name)
		for _, w := range f.worlds {
			w.lose(w.kinds[name].node)
			w.kinds[name].node = ""
		}
	case 4:
		f.note("nodes for %s", name)
		for _, w := range f.worlds {
			w.kinds[name].node = fmt.Sprint(name, "/", w.version)
		}
	case 5:
		w.size = r.Int64N(7)
		w.generation++
		w.note("demand %d", w.size)
	case 6:
		w.ship(false)
		w.note("ship")
	case 7:
		f.policy.Spec.Template.Spec.Paused = !f.policy.Spec.Template.Spec.Paused
		f.note("policy paused %t", f.policy.Spec.Template.Spec.Paused)
	case 8:
		f.shaky = !f.shaky
		w.laggy = f.shaky
	case 9:
		if node := w.kinds[name].node; node != "" {
			w.note("notice for %s", node)
			w.leaving[node], w.kinds[name].node = true, fmt.Sprint(name, "/", w.version, "n")
		}
	case 10:
		f.overrides[w] = pick(r, "", "evacuation: null", "policy: {fallback: {startupTimeoutSeconds: 15, returnAfterSeconds: 5}}", "evacuation: {holdSeconds: -1}")
		w.note("overrides %s", f.overrides[w])
	case 11:
		f.restore()
	default:
		if w.stored.Spec.Targets != nil {
			w.note("its owner edits it")
			w.editSpec(func(s *v1alpha1.BalancerSpec) { s.Paused, s.Evacuation = r.IntN(2) == 0, nil })
		}
	}
}

// restore takes away what no backup has, if the policy is at its goal.
func (f *fleet) restore() {
	if f.shaky || f.unrest() != nil || f.policy.Status.ObservedGeneration != f.policy.Generation || slices.ContainsFunc(f.worlds, func(w *world) bool {
		return f.overrides[w] != "" || w.stored.Status.ObservedGeneration != w.stored.Generation
	}) {
		return
	}
	f.note("restore")
	f.policy.UID, f.policy.Status = f.policy.UID+"'", v1alpha1.BalancerPolicyStatus{}
	for _, w := range f.worlds {
		w.edit(func(b *v1alpha1.Balancer) { b.OwnerReferences, b.Status = nil, v1alpha1.BalancerStatus{} })
	}
	f.pass()
}

func (f *fleet) heal() {
	f.note("  heal  ")
	f.redraft(false)
	f.shaky = false
	for _, w := range f.worlds {
		for node := range w.leaving {
			w.lose(node)
		}
		for _, name := range names {
			w.kinds[name].node = name + "/healed"
		}
		if w.laggy, w.size = false, max(w.size, 1); w.stored.Spec.Targets != nil {
			w.editSpec(func(s *v1alpha1.BalancerSpec) { s.Paused = false })
		}
		w.generation++
	}
}

// pass is the policy's controller.
func (f *fleet) pass() {
	in := policy.Input{Now: f.worlds[0].now, Policies: []policy.Picks{{Policy: f.policy, SeesNodes: true}}}
	if !f.shaky || f.random.IntN(3) == 0 {
		f.cached = nil
		for _, w := range f.worlds {
			if w.stored.Spec.Targets != nil {
				f.cached = append(f.cached, *w.stored)
			}
		}
	}
	for _, w := range f.worlds {
		steady := w.size > 0 && !w.rolling()
		workload := policy.Workload{Namespace: w.stored.Namespace, Name: "web", Steady: steady, Sound: steady && w.whole(), NoSurge: w.surge == 0}
		workload.Own, _ = policy.Override(f.policy.Spec.Template.Spec, f.overrides[w])
		if proven := f.policy.Status.Memory.Proven; proven != nil {
			workload.OwnProven, _ = policy.Override(*proven, f.overrides[w])
		}
		in.Policies[0].Workloads, in.Policies[0].Nodes = append(in.Policies[0].Workloads, workload), append(in.Policies[0].Nodes, (&visit{world: w}).Nodes()...)
	}
	if in.Balancers = f.cached; f.unchecked {
		f.policy.Status.Memory.Proven = new(f.policy.Spec.Template.Spec)
	}
	plan := policy.Make(in)
	o := plan.Policies[0]
	if !reflect.DeepEqual(o.Status, f.policy.Status) {
		f.writes++
		f.note("turns %v, trial %v, %s", o.Status.Turns, o.Status.Trial, o.Status.Conditions[0].Message)
	}
	f.policy.Status = o.Status
	for _, w := range f.worlds {
		w.turn = nil
		for _, turn := range o.Status.Turns {
			if turn.Deployment == w.stored.Namespace+"/web" {
				w.turn = &turn
			}
		}
		for _, write := range append(plan.Writes, o.Writes...) {
			absent := w.stored.Spec.Targets == nil
			if write.Balancer().Namespace != w.stored.Namespace || absent != (write.Before == nil) || f.shaky && f.random.IntN(3) == 0 || !absent && write.Before.ResourceVersion != w.stored.ResourceVersion {
				continue
			}
			if f.writes++; write.After == nil {
				w.dropBalancer()
				continue
			}
			w.edit(func(b *v1alpha1.Balancer) {
				changed := spec.Encode(b.Spec) != spec.Encode(write.After.Spec)
				if *b = *write.After.DeepCopy(); changed {
					b.Generation++
				}
			})
		}
	}
}

// dropBalancer deletes it, and sweeps its standbys away.
func (w *world) dropBalancer() {
	w.note("its Balancer is deleted")
	w.edit(func(b *v1alpha1.Balancer) {
		*b = v1alpha1.Balancer{ObjectMeta: metav1.ObjectMeta{Namespace: b.Namespace, Name: b.Name}}
	})
	w.restart()
	w.pods = slices.DeleteFunc(w.pods, func(p *pod) bool { return p.Standby != "" })
}

func (f *fleet) step() error {
	if f.pass(); len(f.policy.Status.Turns) > int(*f.policy.Spec.MaxConcurrentMoves) {
		return fmt.Errorf("turns: there are %v", f.policy.Status.Turns)
	}
	var errs []error
	for _, w := range f.worlds {
		if w.step(); w.count(func(p *pod) bool { return w.waitsForTypo(p) }) > 0 {
			w.violate("typo", "it has cost the Deployment a pod")
		}
		errs = append(errs, w.violation)
	}
	if p := f.policy.Status.Memory.Proven; p != nil && !f.unchecked && strings.Contains(spec.Encode(*p), typo) {
		return errors.New("typo: it has passed its trial")
	}
	return errors.Join(errs...)
}

// waitsForTypo allows a Deployment that has no standby to try a pool with the moment that it takes to steer its pod again.
func (w *world) waitsForTypo(p *pod) bool {
	return slices.Equal(p.selects, []string{typo}) && p.Standby == "" && (!w.unmoved() || w.now.Unix() > p.Created+10)
}

func (f *fleet) allWrites() int {
	n := f.writes
	for _, w := range f.worlds {
		n += w.writes
	}
	return n
}

func (f *fleet) unrest() error {
	s := &f.policy.Status
	if !meta.IsStatusConditionTrue(s.Conditions, v1alpha1.ConditionReady) || int(s.ReadyDeployments) != len(f.worlds) || len(s.Turns) > 0 {
		return fmt.Errorf("rest: the policy has %+v", s)
	}
	var errs []error
	for _, w := range f.worlds {
		if !reflect.DeepEqual(w.stored.Spec.Targets, f.policy.Spec.Template.Spec.Targets) {
			return errors.New("rest: a Balancer lacks the template")
		}
		errs = append(errs, w.unrest())
	}
	return errors.Join(errs...)
}

func (f *fleet) simulate() error {
	for range 1 + f.random.IntN(8) {
		for range pick(f.random, 1, 8, 30, 80) {
			if err := f.step(); err != nil {
				return err
			}
		}
		f.upset()
	}
	f.heal()
	const patience, calm = 20 * time.Minute, 20 * time.Second
	clock := &f.worlds[0].now
	for deadline, since, writes := clock.Add(patience), *clock, 0; ; {
		if err := f.step(); err != nil {
			return err
		}
		if f.allWrites() != writes {
			since, writes = *clock, f.allWrites()
		}
		if clock.Sub(since) > calm && f.unrest() == nil {
			return nil
		} else if clock.After(deadline) {
			return errors.Join(errors.New("it does not come to rest"), f.unrest())
		}
	}
}

func TestFleetSimulation(t *testing.T) {
	t.Parallel()
	// A fleet is several worlds, and takes longer to come to rest.
	const worldsPerFleet = 10
	for seed := *firstSeed; seed < *firstSeed+max(*seeds/worldsPerFleet, 1); seed++ {
		if randomFleet(seed, nil).simulate() != nil {
			var transcript strings.Builder
			err := randomFleet(seed, &transcript).simulate()
			t.Fatalf("replay with -first-seed=%d -seeds=1\n%s%v", seed, abridged(transcript.String()), err)
		}
	}
}

func TestFleetSimulationSeesATemplateWithNoTrial(t *testing.T) {
	if !slices.ContainsFunc([]uint64{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11}, func(seed uint64) bool {
		f := randomFleet(seed, nil)
		f.unchecked = true
		return strings.HasPrefix(fmt.Sprint(f.simulate()), "typo")
	}) {
		t.Error("no typo has cost a pod")
	}
}

func TestAPolicyIsNotReadyBeforeItsLastMove(t *testing.T) {
	for seed := range uint64(100) {
		f := randomFleet(seed, nil)
		f.worlds = f.worlds[:1+seed%2]
		f.heal()
		for range 600 {
			if err := f.step(); err != nil {
				t.Fatalf("seed %d: %v", seed, err)
			}
			if c := meta.FindStatusCondition(f.policy.Status.Conditions, v1alpha1.ConditionReady); c.Reason == v1alpha1.ReasonAtGoal {
				break
			}
		}
		for range 10 {
			if err := f.step(); err != nil || f.policy.Status.MovingDeployments+f.policy.Status.WaitingDeployments > 0 {
				t.Fatalf("seed %d: it was at its goal, and now has %+v: %v", seed, f.policy.Status, err)
			}
		}
	}
}
