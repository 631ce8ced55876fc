package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
)

// A connection is the answer to one list, and to the watch that follows it before it drops.
type connection struct {
	err    error
	listed *v1alpha1.Balancer
	events []watch.Event
}

// script plays connections in turn, and the last one for ever.
type script struct {
	client.WithWatch
	now  connection
	next []connection
}

func (s *script) List(_ context.Context, list client.ObjectList, _ ...client.ListOption) error {
	if len(s.next) > 0 {
		s.now, s.next = s.next[0], s.next[1:]
	}
	if s.now.listed != nil {
		list.(*v1alpha1.BalancerList).Items = []v1alpha1.Balancer{*s.now.listed}
	}
	return s.now.err
}

func (s *script) Watch(context.Context, client.ObjectList, ...client.ListOption) (watch.Interface, error) {
	events := make(chan watch.Event, len(s.now.events))
	for _, event := range s.now.events {
		events <- event
	}
	close(events)
	return watch.NewProxyWatcher(events), nil
}

func TestWait(t *testing.T) {
	at := func(observed int64, holds string) *v1alpha1.Balancer {
		b := &v1alpha1.Balancer{ObjectMeta: metav1.ObjectMeta{Name: "web", UID: "first", Generation: 2}}
		b.Status.ObservedGeneration = observed
		b.Status.Conditions = []metav1.Condition{{Type: holds, Status: metav1.ConditionTrue, Message: "b has no room"}}
		return b
	}
	moving, ready, replaced := at(2, v1alpha1.ConditionReconciling), at(2, v1alpha1.ConditionReady), at(2, v1alpha1.ConditionReady)
	replaced.UID = "second"
	down, forbidden := errors.New("connection refused"), apierrors.NewForbidden(schema.GroupResource{Resource: "balancers"}, "web", errors.New("no rule"))
	for name, c := range map[string]struct {
		script []connection
		want   string
	}{
		"ready":                {[]connection{{listed: moving, events: []watch.Event{{Type: watch.Modified, Object: ready}}}}, "<nil>"},
		"stalled":              {[]connection{{listed: at(2, v1alpha1.ConditionStalled)}}, "is stalled: b has no room"},
		"an old Ready":         {[]connection{{listed: at(1, v1alpha1.ConditionReady)}}, "not Ready within 1m0s"},
		"an old Stalled":       {[]connection{{listed: at(1, v1alpha1.ConditionStalled)}, {listed: ready}}, "<nil>"},
		"an expired watch":     {[]connection{{listed: moving, events: []watch.Event{{Type: watch.Error, Object: &metav1.Status{}}}}, {listed: ready}}, "<nil>"},
		"a server restart":     {[]connection{{listed: moving}, {err: down}, {err: down}, {err: forbidden}, {listed: ready}}, "<nil>"},
		"no server":            {[]connection{{err: down}}, "connection refused"},
		"access withdrawn":     {[]connection{{listed: moving}, {err: forbidden}}, "forbidden"},
		"no such Balancer":     {[]connection{{}}, `"web" not found`},
		"deleted":              {[]connection{{listed: moving, events: []watch.Event{{Type: watch.Deleted, Object: moving}}}}, "was deleted"},
		"deleted while away":   {[]connection{{listed: moving}, {}}, "was deleted"},
		"recreated while away": {[]connection{{listed: moving}, {listed: replaced}}, "was deleted"},
	} {
		synctest.Test(t, func(t *testing.T) {
			var out strings.Builder
			a := &app{IOStreams: genericiooptions.IOStreams{Out: &out, ErrOut: &out}}
			err := a.showBalancer(t.Context(), &script{next: c.script}, client.ObjectKey{Name: "web"}, statusOptions{wait: true, timeout: time.Minute})
			if !strings.Contains(fmt.Sprint(err), c.want) || strings.Count(out.String(), "Warning") > 1 {
				t.Errorf("%s: want %q and at most one warning, have %v after:\n%s", name, c.want, err, &out)
			}
		})
	}
}
