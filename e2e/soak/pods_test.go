package soak

import (
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/evenkeel/evenkeel/e2e/internal/observe"
)

type podState struct {
	pool                                string
	available, standby, nodeless, spans bool
}

// workloadLedger follows one Deployment's pods, until their deletion begins.
type workloadLedger struct {
	steady bool
	pods   map[string]podState
	// called has the standbys that have existed while one of the Deployment's own pods had no node.
	called     map[string]bool
	handIns    int
	violations []string
}

func newWorkloadLedger(steady bool) *workloadLedger {
	return &workloadLedger{steady: steady, pods: map[string]podState{}, called: map[string]bool{}}
}

func (l *workloadLedger) count(match func(podState) bool) (n int) {
	for _, state := range l.pods {
		if match(state) {
			n++
		}
	}
	return n
}

// podStored is told whether the API server has just died. A ReplicaSet may then delete one pod too many, whoever asked for the first.
func (l *workloadLedger) podStored(pod *corev1.Pod, gone, shaken bool) {
	was, lived := l.pods[pod.Name]
	is := podState{
		pool: pod.Labels[poolLabel], available: observe.Available(pod), standby: pod.Labels[standbyLabel] != "",
		nodeless: pod.Spec.NodeName == "", spans: pod.Annotations[anyPool] != "",
	}
	violate := func(what string) {
		l.violations = append(l.violations, fmt.Sprintf("%s %s at %s, leaving %+v", pod.Name, what, time.Now().Format(time.TimeOnly), l.pods))
	}
	if gone || pod.DeletionTimestamp != nil {
		delete(l.pods, pod.Name)
		delete(l.called, pod.Name)
		excused := shaken && !was.standby && l.count(func(p podState) bool { return !p.standby }) < steadySize
		if l.steady && was.available && !excused && l.count(func(p podState) bool { return p.available }) < steadySize {
			violate("was removed below the floor")
		}
		if pod.Annotations[doNotDisrupt] == protectedFor.String() && was.available && !was.standby && !excused && time.Since(pod.Status.StartTime.Time) < protectedFor {
			violate("was removed while it was protected")
		}
		return
	}
	switch l.pods[pod.Name] = is; {
	case was.standby && !is.standby:
		// A scout takes the place of a pod that has no node as soon as it has one itself.
		rescues := was.spans && !is.nodeless && l.called[pod.Name]
		if l.handIns++; !is.available && !rescues {
			violate("was handed in before it was available")
		}
	case l.steady && !lived && l.count(func(p podState) bool { return p.standby }) > steadySurge:
		violate("was created above the ceiling")
	}
	if l.count(func(p podState) bool { return p.nodeless && !p.standby }) > 0 {
		for name, state := range l.pods {
			l.called[name] = l.called[name] || state.standby
		}
	}
}

func TestOnlyAScoutWithANodeIsHandedInEarly(t *testing.T) {
	for name, test := range map[string]struct {
		ownNode, node, span string
		allowed             bool
	}{
		"a scout, for a pod with no node": {node: "n", span: "left,right", allowed: true},
		"a scout, for a pod with a node":  {ownNode: "n", node: "n", span: "left,right"},
		"a scout that has no node":        {span: "left,right"},
		"an ordinary standby":             {node: "n"},
	} {
		t.Run(name, func(t *testing.T) {
			l := newWorkloadLedger(false)
			l.podStored(&corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "own"}, Spec: corev1.PodSpec{NodeName: test.ownNode}}, false, false)
			pod := &corev1.Pod{
				ObjectMeta: metav1.ObjectMeta{Name: "extra", Labels: map[string]string{standbyLabel: "true"}, Annotations: map[string]string{anyPool: test.span}},
				Spec:       corev1.PodSpec{NodeName: test.node},
			}
			l.podStored(pod, false, false)
			pod.Labels, pod.Annotations = nil, nil
			l.podStored(pod, false, false)
			if found := strings.Join(l.violations, "; "); strings.Contains(found, "before it was available") == test.allowed {
				t.Errorf("found %q", found)
			}
		})
	}
}
