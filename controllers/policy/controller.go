// Package policy says when the BalancerPolicies get a pass, which is one for all of them, and makes its writes.
package policy

import (
	"context"
	"errors"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/controllers/shared"
	"github.com/evenkeel/evenkeel/internal/kube"
	"github.com/evenkeel/evenkeel/internal/kube/pace"
	"github.com/evenkeel/evenkeel/internal/kube/watch"
	"github.com/evenkeel/evenkeel/internal/policy"
)

// recountPeriod is how old the counts of replicas, and their cost, may get. In a large cluster some HPA changes them every second.
const recountPeriod = 10 * time.Second

type controller struct {
	shared.Cluster
	own string
	// failures and written are kept between passes, which never overlap. written is when a status last was.
	failures map[string]policy.Failure
	written  time.Time
}

// Setup adds the controller to a manager. own is the namespace that the controller runs in.
func Setup(mgr manager.Manager, cluster shared.Cluster, own string) error {
	c := &controller{Cluster: cluster, own: own, failures: map[string]policy.Failure{}}
	return cluster.OverAll(mgr, "policy", c.pass)
}

func (c *controller) pass(ctx context.Context, _ client.ObjectKey, session *watch.Session) (time.Time, error) {
	picks, err := policy.Reader{Reader: c.Reader(session), Own: c.own}.Picks(ctx)
	if err != nil {
		// What cannot be read has not gone. A watch that fails logs why, and wakes the session when it works again.
		return time.Time{}, nil
	}
	var balancers v1alpha1.BalancerList
	if err := c.Client.List(ctx, &balancers, client.UnsafeDisableDeepCopy); err != nil {
		return time.Time{}, err
	}
	// The status holds microseconds, and must compare equal when nothing has changed.
	now := time.Now().Truncate(time.Microsecond)
	plan := policy.Make(policy.Input{Now: now, Policies: picks, Balancers: balancers.Items, Failures: c.failures})

	wake, writes := plan.Wake, plan.Writes
	for _, o := range plan.Policies {
		due, unrecorded := c.record(ctx, o, now)
		if wake = pace.Earliest(wake, due); unrecorded == nil {
			writes = append(writes, o.Writes...)
		} else if kube.Raced(unrecorded) {
			// The plan rests on an old policy. The watch brings the new one.
			return wake, nil
		}
		err = errors.Join(err, unrecorded)
	}
	return pace.Earliest(wake, c.apply(ctx, writes)), err
}

// record writes a status that has changed, or says when it will.
func (c *controller) record(ctx context.Context, o policy.Outcome, now time.Time) (due time.Time, err error) {
	was := &o.Policy.Status
	if equality.Semantic.DeepEqual(was, &o.Status) {
		return due, nil
	}
	if due = pace.Ahead(c.written.Add(recountPeriod), now); !due.IsZero() && equality.Semantic.DeepEqual(uncounted(*was), uncounted(o.Status)) {
		return due, nil
	}
	updated := o.Policy.DeepCopy()
	updated.Status, c.written = *o.Status.DeepCopy(), now
	before, after := meta.FindStatusCondition(was.Conditions, v1alpha1.ConditionReady), meta.FindStatusCondition(o.Status.Conditions, v1alpha1.ConditionReady)
	if err := c.Client.Status().Update(ctx, updated); err != nil {
		return time.Time{}, err
	}
	if before == nil || before.Reason != after.Reason {
		log.FromContext(ctx).Info(after.Message, "balancerPolicy", o.Policy.Name, "reason", after.Reason)
	}
	// A team may have no right to read the policy.
	for _, m := range o.NewlySkipped() {
		deployment := &corev1.ObjectReference{APIVersion: "apps/v1", Kind: "Deployment", Namespace: m.Namespace, Name: m.Name, UID: m.UID}
		c.Recorder.Eventf(deployment, nil, corev1.EventTypeNormal, "Skipped", "Balance", "BalancerPolicy %s skips it as %s: %.300s", o.Policy.Name, m.Skip.Reason, m.Skip.Message)
	}
	return time.Time{}, nil
}

func uncounted(s v1alpha1.BalancerPolicyStatus) v1alpha1.BalancerPolicyStatus {
	s.Placement, s.Cost, s.Incidents, s.Pools = "", nil, nil, slices.Clone(s.Pools)
	for i := range s.Pools {
		s.Pools[i].AvailableReplicas = 0
	}
	return s
}
