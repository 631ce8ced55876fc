package twins

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"

	"github.com/evenkeel/evenkeel/e2e/internal/fixture"
)

// pod is what the comparison needs to know of one.
type pod struct {
	uid                 types.UID
	name, node, version string
	// pool is the one that its label names.
	pool  string
	cores int
	// replica is true if a ReplicaSet owns the pod. Any other pod of the workload is Evenkeel's own.
	replica                           bool
	ready, exiting, preempted, failed bool
	guarded                           bool
	fault                             fixture.Fault
}

func (p pod) same(other pod) bool { return p.uid == other.uid }
func (p pod) alive() bool         { return p.uid != "" && !p.exiting }
func (p pod) available() bool     { return p.alive() && p.ready }
func (p pod) placed() bool        { return p.alive() && p.node != "" }
func (p pod) pending() bool       { return p.alive() && p.node == "" }

// frame is a copy at one moment. Each differs from the one before by one pod, or by something that the test did.
type frame struct {
	at      time.Time
	desired int
	version string
	nodes   []node
	// away has those among them whose Node objects are deleted for now.
	away []node
	// pods are the workload's, oldest first, and others belong to other workloads. Failed pods are in neither.
	pods, others []pod
	// was and is are the workload's pod that changed. Either is empty if it did not exist.
	was, is pod
	// draining has the pods that a drain is trying to evict.
	draining []pod
	// busy has the pods that were given a deletion cost for the latest scale-in.
	busy                      []pod
	controllerLost, readsFail bool
}

func (f frame) count(is func(pod) bool) (n int) {
	for _, p := range f.pods {
		if is(p) {
			n++
		}
	}
	return n
}

func (f frame) available() int { return f.count(pod.available) }

// node finds one that has not been lost.
func (f frame) node(name string) (node, bool) {
	if i := slices.IndexFunc(f.nodes, func(n node) bool { return n.name == name }); i >= 0 {
		return f.nodes[i], true
	}
	return node{}, false
}

// on counts the living pods on some nodes.
func (f frame) on(nodes selection) int {
	return f.count(func(p pod) bool {
		n, found := f.node(p.node)
		return found && p.alive() && nodes.picks(n)
	})
}

// rolling reports whether a pod of an earlier release is left.
func (f frame) rolling() bool {
	return f.count(func(p pod) bool { return p.replica && p.version != f.version }) > 0
}

// history is a copy's frames, oldest first. It only grows, so a reader may keep it.
type history []frame

func (h history) last() frame { return h[len(h)-1] }

// at is the frame that held at a moment.
func (h history) at(moment time.Time) frame {
	i, exact := slices.BinarySearchFunc(h, moment, func(f frame, t time.Time) int { return f.at.Compare(t) })
	if !exact {
		i = max(i-1, 0)
	}
	return h[i]
}

// between lists the frames that held at some time between two moments.
func (h history) between(from, to time.Time) history {
	first := h.at(from).at
	return slices.DeleteFunc(slices.Clone(h), func(f frame) bool { return f.at.Before(first) || f.at.After(to) })
}

type recorder struct {
	mu     sync.Mutex
	frames history
}

// record adds a frame. The change must replace the frame's slices, and not write to them.
func (r *recorder) record(change func(*frame)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	f := r.frames.last()
	f.at, f.was, f.is = time.Now(), pod{}, pod{}
	change(&f)
	r.frames = append(r.frames, f)
}

func (r *recorder) history() history {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clip(r.frames)
}

func (r *recorder) now() frame { return r.history().last() }

// await reports whether the copy got there in time.
func (r *recorder) await(ctx context.Context, limit time.Duration, there func(frame) bool) bool {
	for began := time.Now(); !there(r.now()); {
		if time.Since(began) > limit || !sleep(ctx, 50*time.Millisecond) {
			return false
		}
	}
	return true
}

// watchPods feeds every copy's recorder from one watch, which resumes where it broke off and so misses no change.
func watchPods(ctx context.Context) error {
	pods := shared.Clientset.CoreV1().Pods(metav1.NamespaceAll)
	list, err := pods.List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	stream, err := watchtools.NewRetryWatcherWithContext(ctx, list.ResourceVersion, &cache.ListWatch{WatchFuncWithContext: pods.Watch})
	if err != nil {
		return err
	}
	go func() {
		for event := range stream.ResultChan() {
			if object, isPod := event.Object.(*corev1.Pod); isPod {
				if s := sides.find(object.Namespace); s != nil {
					s.see(object, event.Type == watch.Deleted)
				}
			}
		}
		if ctx.Err() == nil {
			panic(errors.New("the watch on pods has ended, so nothing can be compared"))
		}
	}()
	return nil
}

func (s *side) see(object *corev1.Pod, deleted bool) {
	owner := metav1.GetControllerOf(object)
	p := pod{
		uid: object.UID, name: object.Name, node: strings.TrimPrefix(object.Spec.NodeName, s.name+"-"), version: object.Labels[versionLabel],
		cores: int(object.Spec.Containers[0].Resources.Requests.Cpu().Value()), replica: owner != nil && owner.Kind == "ReplicaSet",
		failed: object.Status.Phase == corev1.PodFailed, guarded: object.Labels[guardedLabel] != "", fault: fixture.FaultOf(object), pool: object.Labels[poolLabel],
	}
	before := s.now()
	writtenOff := before.count(func(q pod) bool { return q.same(p) && q.exiting }) > 0
	p.exiting = deleted || p.failed || object.DeletionTimestamp != nil || writtenOff
	for _, c := range object.Status.Conditions {
		p.ready = p.ready || c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
		p.preempted = p.preempted || c.Type == corev1.DisruptionTarget && c.Reason == corev1.PodReasonPreemptionByScheduler
	}
	gone := deleted || p.failed
	if object.Labels["app"] != app {
		// A pod that preempts has its node from the start, since the scheduler keeps the room for it.
		if host := object.Spec.NodeSelector[corev1.LabelHostname]; host != "" {
			p.node = strings.TrimPrefix(host, s.name+"-")
		}
		s.record(func(f *frame) { f.others, _ = replace(f.others, p, gone) })
	} else if known := slices.ContainsFunc(before.pods, p.same); gone && known || !gone && !slices.Contains(before.pods, p) {
		s.record(func(f *frame) {
			f.pods, f.was = replace(f.pods, p, gone)
			f.is = p
		})
	}
}

func replace(pods []pod, p pod, gone bool) (updated []pod, was pod) {
	updated = slices.Clone(pods)
	i := slices.IndexFunc(pods, p.same)
	switch {
	case i < 0 && gone:
		return updated, pod{}
	case i < 0:
		return append(updated, p), pod{}
	case gone:
		return slices.Delete(updated, i, i+1), pods[i]
	}
	updated[i] = p
	return updated, pods[i]
}
