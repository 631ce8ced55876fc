package evict

import (
	"context"
	"errors"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/nodes"
)

// oneOfEach is a cluster with one Balancer, one pod and one node.
type oneOfEach struct {
	balancer                v1alpha1.Balancer
	pod                     Subject
	node                    corev1.Node
	setOwner                types.UID
	request                 Request
	podErr, setErr, noteErr error
	now                     time.Time
}

func (c *oneOfEach) Balancers(context.Context, string) ([]v1alpha1.Balancer, error) {
	return []v1alpha1.Balancer{c.balancer}, nil
}
func (c *oneOfEach) Pod(context.Context, string, string) (Subject, error) { return c.pod, c.podErr }
func (c *oneOfEach) Node(context.Context, string) (nodes.Node, error) {
	return nodes.Trim(&c.node), nil
}
func (c *oneOfEach) Now() time.Time { return c.now }

func (c *oneOfEach) SetOwner(context.Context, string, metav1.OwnerReference) (types.UID, error) {
	if c.setErr != nil {
		return "", c.setErr
	}
	return c.setOwner, nil
}

func (c *oneOfEach) Note(_ context.Context, _ *v1alpha1.Balancer, change func(*v1alpha1.Balancer) bool) (*v1alpha1.Balancer, error) {
	if c.noteErr == nil {
		change(&c.balancer)
	}
	return &c.balancer, c.noteErr
}

func TestAsk(t *testing.T) {
	type change func(*oneOfEach)
	var (
		down           = errors.New("no answer")
		held    change = func(c *oneOfEach) { c.balancer.Status.Evictions = []v1alpha1.Eviction{entry("", new(int32(1)))} }
		late    change = func(c *oneOfEach) { c.now = noon.Add(5 * time.Minute) }
		noPod   change = func(c *oneOfEach) { c.podErr = down }
		noSet   change = func(c *oneOfEach) { c.setErr = down }
		noNote  change = func(c *oneOfEach) { c.noteErr, c.pod.Node = down, "another" }
		foreign change = func(c *oneOfEach) { c.setOwner = "another" }
	)
	halted := func(reason string) change {
		return func(c *oneOfEach) {
			c.balancer.Status.Conditions[0].Status, c.balancer.Status.Conditions[0].Reason = metav1.ConditionFalse, reason
		}
	}
	troubled := func(reason string) change {
		return func(c *oneOfEach) {
			c.balancer.Status.Workload = nil
			c.balancer.Status.Targets = []v1alpha1.TargetStatus{{State: v1alpha1.TargetUnknown, Reason: reason, Memory: v1alpha1.TargetMemory{UID: "web"}}}
		}
	}
	asked := func(queued bool) change {
		return func(c *oneOfEach) {
			c.balancer.Status.Evictions = []v1alpha1.Eviction{entry("a", nil)}
			c.balancer.Status.Evictions[0].Queued = queued
		}
	}
	const whole = 5 * time.Minute
	for name, test := range map[string]struct {
		changes []change
		// waits is for how long at most, or 0 if the eviction goes ahead.
		waits time.Duration
	}{
		"a replica":                                         {nil, whole},
		"a standby":                                         {[]change{foreign, func(c *oneOfEach) { c.pod.Controller = metav1.OwnerReference{Kind: "Deployment", UID: "web"} }}, whole},
		"a pod that only looks like a replica":              {[]change{foreign}, 0},
		"a dry run":                                         {[]change{held, func(c *oneOfEach) { c.request.DryRun = true }}, 0},
		"Evenkeel's own":                                    {[]change{held, func(c *oneOfEach) { c.request.Own = true }}, 0},
		"a pod that is gone":                                {[]change{held, func(c *oneOfEach) { c.podErr = apierrors.NewNotFound(corev1.Resource("pods"), "a") }}, 0},
		"an unreadable pod":                                 {[]change{held, noPod}, whole},
		"an unreadable pod that is released":                {[]change{held, noPod, func(c *oneOfEach) { c.balancer.Status.Evictions[0].Released = []string{"a"} }}, 0},
		"an unreadable pod after the hold":                  {[]change{held, noPod, late}, 0},
		"an unreadable pod with no hold":                    {[]change{noPod}, 0},
		"an unreadable ReplicaSet":                          {[]change{noSet}, whole},
		"that of some other pod":                            {[]change{held, noSet, func(c *oneOfEach) { c.pod.Labels = nil }}, 0},
		"an unreadable Balancer":                            {[]change{held, noNote}, whole},
		"an unreadable Balancer with no hold":               {[]change{noNote}, 0},
		"an unreadable workload":                            {[]change{halted(v1alpha1.ReasonWorkloadUnreadable)}, whole},
		"one that has long been unreadable":                 {[]change{halted(v1alpha1.ReasonWorkloadUnreadable), late}, 0},
		"an invalid spec":                                   {[]change{held, halted(v1alpha1.ReasonInvalidSpec)}, 0},
		"an unreadable target":                              {[]change{held, troubled(v1alpha1.ReasonUnreadable)}, whole},
		"the only target, unreadable":                       {[]change{held, troubled(v1alpha1.ReasonUnreadable), halted(v1alpha1.ReasonNoTarget)}, whole},
		"a target that another scales":                      {[]change{held, troubled(v1alpha1.ReasonConflict)}, 0},
		"a drain after a descheduler's eviction has lapsed": {[]change{asked(false), late}, whole},
		"the descheduler's next run":                        {[]change{asked(false), late, func(c *oneOfEach) { c.node.Spec.Unschedulable = false }}, 0},
		"a drain of a pod that has long been queued": {[]change{asked(true), func(c *oneOfEach) {
			c.now, c.node.Labels = noon.Add(2*time.Minute), labels.Set{"eks.amazonaws.com/capacityType": "SPOT"}
		}}, 85 * time.Second},
		"a reclaim": {[]change{func(c *oneOfEach) {
			c.node.Spec.Taints = []corev1.Taint{{Key: "aws-node-termination-handler/spot-itn"}}
		}}, 90 * time.Second},
	} {
		c := &oneOfEach{
			now: noon, setOwner: "web", request: Request{Name: "a"}, node: corev1.Node{Spec: corev1.NodeSpec{Unschedulable: true}},
			pod: Subject{
				Pod: Pod{Name: "a", Node: "n"}, Serves: true, Grace: nodes.Grace{Full: 30, Least: 15}, Labels: labels.Set{"app": "web"},
				Controller: metav1.OwnerReference{Kind: "ReplicaSet", Name: "web-1", UID: "set"},
			},
			balancer: v1alpha1.Balancer{
				Spec: v1alpha1.BalancerSpec{WorkloadRef: &v1alpha1.WorkloadReference{Name: "web"}, Evacuation: &v1alpha1.Evacuation{}},
				Status: v1alpha1.BalancerStatus{
					Workload: &v1alpha1.WorkloadStatus{UID: "web"}, Selector: "app=web",
					Conditions: []metav1.Condition{{Type: v1alpha1.ConditionBalancing, Status: metav1.ConditionTrue, LastTransitionTime: metav1.NewTime(noon)}},
				},
			},
		}
		for _, change := range test.changes {
			change(c)
		}
		if a := Ask(t.Context(), c, c.request); a.Left != test.waits || (a.Refusal != "") != (test.waits > 0) {
			t.Errorf("%s: have %q for %s, want a wait of %s", name, a.Refusal, a.Left, test.waits)
		}
	}
}
