package target

import (
	"strconv"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/evenkeel/evenkeel/balancer"
)

// A StatefulSet removes its highest ordinals, whatever their health. Its status
// counts a terminating pod as ready, so any ready count is checked against the pods.
var statefulSet = adapter{
	direct: true, acknowledges: true, owns: true,
	trim: func(u *unstructured.Unstructured, o *Object) {
		o.Selector, o.FirstOrdinal = podSelector(u), number(u, "spec", "ordinals", "start")
		o.Serial = text(u, "spec", "podManagementPolicy") == string(appsv1.OrderedReadyPodManagement)
	},
	members: podsWhileReady,
	read:    readStatefulSet,
	look: func(o Object, list Lister, now time.Time) (int64, error) {
		pods, err := list(Pods)
		return byOrdinal(matured(ownedBy(o.UID, pods), o, now), o.FirstOrdinal, o.Spec).staying, err
	},
	replicas: func(o Object, list Lister) ([]Member, error) {
		pods, err := list(Pods)
		return ownedBy(o.UID, pods), err
	},
}

func podsWhileReady(o Object) *Members {
	if o.Ready == 0 || o.Selector == "" {
		return nil
	}
	return Pods
}

func readStatefulSet(o Object, pods []Member) balancer.Reading {
	r, n := reported(o), byOrdinal(ownedBy(o.UID, pods), o.FirstOrdinal, o.Spec)
	r.Available, r.Leaving = max(min(o.Available, n.staying+n.above-r.Warming), 0), n.above
	r.Free, r.Serial = n.costless(o), o.Serial
	return r
}

// ordinals sorts the ready pods of a kind that numbers them.
type ordinals struct {
	// staying are within the size, and above beyond it. Neither counts the terminating.
	staying, above, terminating int64
	// top is the least size that keeps all the staying.
	top int64
}

func byOrdinal(pods []Member, first, size int64) (n ordinals) {
	for _, pod := range pods {
		ordinal, err := strconv.ParseInt(pod.Name[strings.LastIndex(pod.Name, "-")+1:], 10, 64)
		switch place := ordinal - first; {
		case err != nil || !pod.Ready:
		case pod.Gone:
			n.terminating++
		case place < 0 || place >= size:
			n.above++
		default:
			n.staying, n.top = n.staying+1, max(n.top, place+1)
		}
	}
	return n
}

// costless is the ordinals above the highest ready pod. One that the status counts and the list lacks may hold any.
func (n ordinals) costless(o Object) int64 {
	if o.Ready > n.staying+n.above+n.terminating {
		return 0
	}
	return max(o.Spec-n.top, 0)
}
