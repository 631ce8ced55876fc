package policy

import (
	"cmp"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/kube/pace"
	"github.com/evenkeel/evenkeel/internal/order"
	"github.com/evenkeel/evenkeel/internal/pool/overlay"
	"github.com/evenkeel/evenkeel/internal/spec"
)

// A Deployment can fail a trial for reasons of its own, and most of those look like the template's: its pods fit
// no node, or never get ready. So none tries for longer than a round, and the next ones come from other namespaces.

const (
	// mostTrying is enough that one Deployment's own trouble seldom holds a trial up.
	mostTrying = 3
	// tryingShare keeps the trial in a small fleet to one Deployment in so many.
	tryingShare = 4
	// mostPassedOver is the schema's limit. Only the first mostHasty give way before their round ends, since a trouble that common is the cluster's.
	mostPassedOver, mostHasty = 30, 10
	// longestRound lets even a pod that loads a large model start.
	longestRound = time.Hour
)

// fits reports whether it could be given the template.
func (m *Member) fits() bool { return m.Skip.Reason == "" && m.Unfit.Reason == "" }

// canTry reports whether it could start a pod now to try a pool.
func (m *Member) canTry() bool { return m.fits() && !m.refused && m.movable() && !m.unmoved() }

// roundEnds is zero while no round is going on.
func (f *fleet) roundEnds(t *v1alpha1.Trial) time.Time {
	if t.Since.IsZero() {
		return time.Time{}
	}
	return t.Since.Add(max(f.round(), pace.BackOff(min(f.round(), longestRound), int(t.Rounds), longestRound)))
}

// changeOver gives a trial the Deployments that are to try it now, and returns those.
func (f *fleet) changeOver(t *v1alpha1.Trial) []*Member {
	window, _ := spec.WindowAt(f.plain(), f.now)
	over := false
	switch ends := f.roundEnds(t); {
	case f.paused(), !window.Open, !slices.ContainsFunc(f.members, (*Member).canTry):
		t.Since = metav1.MicroTime{}
	case ends.IsZero():
		t.Since = metav1.NewMicroTime(f.now)
	case !f.now.Before(ends):
		t.Since, t.Rounds, over = metav1.NewMicroTime(f.now), t.Rounds+1, true
	}
	for _, m := range f.members {
		if tries(t, m) && m.ownTrouble() != "" && !slices.Contains(t.Excused, m.Namespace) && len(t.Excused) < mostPassedOver {
			t.Excused = append(t.Excused, m.Namespace)
		}
	}
	trying := f.volunteers(t, over)
	var keys []string
	for _, m := range trying {
		keys = append(keys, m.Key())
	}
	if slices.Sort(keys); !slices.Equal(keys, t.Deployments) {
		t.PassedOver = append(t.PassedOver, slices.DeleteFunc(t.Deployments, func(key string) bool { return slices.Contains(keys, key) })...)
		if t.Deployments, t.PassedOver = keys, t.PassedOver[max(len(t.PassedOver)-mostPassedOver, 0):]; !over {
			t.Obstacle = ""
		}
	}
	return trying
}

// givesWay reports whether one that is trying is to let another have a go before its round ends.
func (f *fleet) givesWay(t *v1alpha1.Trial, m *Member) bool {
	if len(t.PassedOver) >= mostHasty || !m.has(closed(m.template, t.UntriedPools)) {
		return false
	}
	// A trial is not called stalled on the word of one namespace.
	alone := !slices.ContainsFunc(slices.Concat(t.PassedOver, t.Deployments), func(key string) bool { return namespaceOf(key) != m.Namespace })
	return m.ownTrouble() != "" || alone && m.obstacle(t.UntriedPools) != "" && f.triesElsewhere(t, m.Namespace)
}

func namespaceOf(key string) string {
	namespace, _, _ := strings.Cut(key, "/")
	return namespace
}

// volunteers picks those that are to try the template. One that does stays until it is spent, unless it can tell nothing and another could.
func (f *fleet) volunteers(t *v1alpha1.Trial, roundOver bool) (picked []*Member) {
	type candidate struct {
		*Member
		stays bool
		// recency is the higher, the later it has had its chance. lot spreads them, since neighbours by name may share a trouble.
		recency int
		lot     string
	}
	var candidates []candidate
	chances := map[string]int{}
	for _, key := range t.PassedOver {
		chances[namespaceOf(key)]++
	}
	for _, m := range f.members {
		if !m.fits() || m.refused && f.now.Before(m.failure.RetryAt) || f.paused() && !tries(t, m) {
			continue
		}
		c := candidate{m, tries(t, m) && !roundOver && !f.givesWay(t, m), slices.Index(t.PassedOver, m.Key()), overlay.Digest(m.Key())}
		if tries(t, m) && !c.stays {
			c.recency = mostPassedOver
			chances[m.Namespace]++
		}
		candidates = append(candidates, c)
	}
	for range min(mostTrying, f.mostTurns(), (len(f.members)+tryingShare-1)/tryingShare, len(candidates)) {
		best := slices.MinFunc(candidates, func(a, b candidate) int {
			return cmp.Or(
				order.Last(a.refused, b.refused), order.First(a.canTry(), b.canTry()),
				order.Last(witnessed(t, a.Member), witnessed(t, b.Member)), order.First(a.stays, b.stays),
				cmp.Compare(chances[a.Namespace], chances[b.Namespace]), cmp.Compare(a.recency, b.recency),
				order.Last(a.Own != "", b.Own != ""), order.Last(a.Balancer == nil, b.Balancer == nil), order.First(a.Sound, b.Sound), strings.Compare(a.lot, b.lot))
		})
		chances[best.Namespace]++
		picked, candidates = append(picked, best.Member), slices.DeleteFunc(candidates, func(c candidate) bool { return c.Member == best.Member })
	}
	return picked
}
