// Package incident keeps the record of when replicas were short, and why.
package incident

import (
	"cmp"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/convert"
)

// The causes.
const (
	NodeLost      = "NodeLost"
	NodeLeaving   = "NodeLeaving"
	TargetBlocked = "TargetBlocked"
	Stalled       = "Stalled"
	ReplicasLost  = "ReplicasLost"
)

// causes has first those that explain the later ones.
var causes = []string{NodeLost, NodeLeaving, TargetBlocked, Stalled, ReplicasLost, ""}

const (
	// Lesser incidents are frequent on spot, and must not push the others out.
	mostGrave, mostLesser = 5, 3
	// relapse makes one incident of a replica that crashes again and again, or of nodes that go one by one.
	relapse = time.Minute
	// together is how far apart the incidents of several Balancers may begin, and be one. The pods of a node that gave notice go within that.
	together = 2 * time.Minute
	// lag is how much later than another a Balancer may see the same thing.
	lag = 10 * time.Second
)

// Reading is how a Balancer stands at one time.
type Reading struct {
	Now time.Time
	// Available is how many replicas are, and Before how many were at the last reading.
	Total, Available, Before int32
	// Reclaimed is set while some are on nodes that are being taken away. Failing is set while some cannot start.
	Reclaimed, Failing bool
	// Cause explains a shortage. It is empty if nothing does, or if the shortage is planned.
	Cause v1alpha1.Cause
}

// Explain gives the reading a cause, unless it has one that explains as much.
func (r *Reading) Explain(reason, message string) {
	if depth(reason) < depth(r.Cause.Reason) {
		r.Cause = v1alpha1.Cause{Reason: reason, Message: message}
	}
}

func depth(reason string) int { return slices.Index(causes, reason) }

// Follow is a Balancer's incidents after a reading. They change only when the counts or the cause do.
func Follow(before []v1alpha1.Incident, r Reading) []v1alpha1.Incident {
	now, all := metav1.NewTime(r.Now.Truncate(time.Second)), slices.Clone(before)
	// Replicas that are newly demanded are not short while they start as usual, unless others are: an HPA may be answering that loss.
	wanted := min(r.Total, max(r.Available, r.Before))
	if r.Failing || Short(before) > 0 {
		wanted = r.Total
	}
	short, n := max(wanted-r.Available, 0), len(all)
	lasts := short > 0 || r.Reclaimed
	switch {
	case n > 0 && all[n-1].Ongoing:
	case !lasts, r.Cause.Reason == "":
		return before
	case n == 0 || now.Sub(all[n-1].Until.Time) > relapse:
		all = append(all, v1alpha1.Incident{Start: now, Until: now, WantedReplicas: wanted, FewestAvailable: wanted})
	}
	i := &all[len(all)-1]
	if depth(r.Cause.Reason) < depth(i.Cause.Reason) {
		i.Cause = r.Cause
	}
	if short > mostShort(*i) {
		i.WantedReplicas, i.FewestAvailable = wanted, r.Available
	}
	if short != i.ShortReplicas || lasts != i.Ongoing {
		*i = At(*i, now.Time)
		i.Until, i.ShortReplicas, i.Ongoing = now, short, lasts
	}
	return latest(all, func(i v1alpha1.Incident) bool { return mostShort(i) > 0 })
}

// Short is how many replicas are short now.
func Short(all []v1alpha1.Incident) int32 {
	if len(all) == 0 {
		return 0
	}
	return all[len(all)-1].ShortReplicas
}

// At counts an incident that goes on up to some time.
func At(i v1alpha1.Incident, now time.Time) v1alpha1.Incident {
	if i.Ongoing && now.After(i.Until.Time) {
		i.ReplicaSecondsShort, i.Until = i.ReplicaSecondsShort+int64(i.ShortReplicas)*(now.Unix()-i.Until.Unix()), metav1.NewTime(now)
	}
	return i
}

// Now counts one that goes on up to the present.
func Now(all []v1alpha1.Incident) (counted []v1alpha1.Incident) {
	for _, i := range all {
		counted = append(counted, At(i, time.Now().Truncate(time.Second)))
	}
	return counted
}

// Sum adds up the incidents of several Balancers.
func Sum(balancers [][]v1alpha1.Incident) (sums []v1alpha1.Incident) {
	type part struct {
		v1alpha1.Incident
		balancer int
	}
	var parts []part
	for n, all := range balancers {
		for _, i := range all {
			parts = append(parts, part{i, n})
		}
	}
	slices.SortStableFunc(parts, func(a, b part) int { return a.Start.Compare(b.Start.Time) })
	for len(parts) > 0 {
		// lowest has each Balancer's incident with the most replicas short.
		sum, telling, lowest := v1alpha1.Incident{Start: parts[0].Start, Until: parts[0].Start}, parts[0].Incident, map[int]v1alpha1.Incident{}
		for ; len(parts) > 0 && joins(sum, parts[0].Incident); parts = parts[1:] {
			p := parts[0]
			if cmp.Or(depth(telling.Cause.Reason)-depth(p.Cause.Reason), cmp.Compare(p.ReplicaSecondsShort, telling.ReplicaSecondsShort)) > 0 {
				telling = p.Incident
			}
			if sum = add(sum, p.Incident); mostShort(p.Incident) >= mostShort(lowest[p.balancer]) {
				lowest[p.balancer] = p.Incident
			}
		}
		for _, i := range lowest {
			sum.WantedReplicas, sum.FewestAvailable = plus(sum.WantedReplicas, i.WantedReplicas), plus(sum.FewestAvailable, i.FewestAvailable)
		}
		sum.Cause, sum.Deployments = telling.Cause, int32(len(lowest))
		sums = append(sums, sum)
	}
	return latest(sums, func(i v1alpha1.Incident) bool { return i.Deployments > 1 && mostShort(i) > 0 })
}

// joins reports whether an incident is part of a sum that began no later.
func joins(sum, i v1alpha1.Incident) bool {
	return i.Start.Sub(sum.Start.Time) <= together && (sum.Ongoing || i.Start.Sub(sum.Until.Time) <= lag)
}

func mostShort(i v1alpha1.Incident) int32 { return i.WantedReplicas - i.FewestAvailable }

func plus(a, b int32) int32 { return convert.Int32(int64(a) + int64(b)) }

// add sums the times and the shortages of two incidents.
func add(sum, i v1alpha1.Incident) v1alpha1.Incident {
	until := sum.Until
	if until.Before(&i.Until) {
		until = i.Until
	}
	sum, i = At(sum, until.Time), At(i, until.Time)
	sum.Until, sum.Ongoing = until, sum.Ongoing || i.Ongoing
	sum.ShortReplicas, sum.ReplicaSecondsShort = plus(sum.ShortReplicas, i.ShortReplicas), sum.ReplicaSecondsShort+i.ReplicaSecondsShort
	return sum
}

// latest keeps the last few that are grave, and the last few that are not.
func latest(all []v1alpha1.Incident, grave func(v1alpha1.Incident) bool) (kept []v1alpha1.Incident) {
	room := map[bool]int{true: mostGrave, false: mostLesser}
	for _, i := range slices.Backward(all) {
		if room[grave(i)]--; room[grave(i)] >= 0 {
			kept = append(kept, i)
		}
	}
	slices.Reverse(kept)
	return kept
}
