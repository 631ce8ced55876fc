package evict

import (
	"cmp"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/kube/pace"
	"github.com/evenkeel/evenkeel/internal/nodes"
)

const (
	// keepLapsed is longer than a descheduler usually rests between two runs.
	keepLapsed = time.Hour
	// keepUnseen outlasts the pause between two tries of any drain, so that the next try does not begin a new hold.
	keepUnseen = time.Minute
)

// Evacuee is a replica that has to go.
type Evacuee struct {
	Pod
	Notice nodes.Notice
	// Serves is set if it is ready, and its node is still there.
	Serves bool
	// Entry is the index of its eviction, or -1 if none has been asked for. Until is then when its hold ends.
	Entry int
	Until time.Time
	// Released is set if the status already lets it go.
	Released bool
	// Irreplaceable is set if it can get no replacement, whatever the decision asks for.
	Irreplaceable bool
	// Heirless is set if none of the replacements that are available could take its place.
	Heirless bool
	// Removed is set if its ReplicaSet is about to remove it. It has then spent its replacement, and need not be evicted.
	Removed bool
	// Stops is set if it is evicted once it has a replacement, though nobody has asked. It would otherwise die with its node.
	Stops bool
}

// Judge says whether a pod has to go, given its node's notice. Unless evictions are held, a dormant notice counts at once.
func Judge(b *v1alpha1.Balancer, pod Pod, notice nodes.Notice, grace nodes.Grace, held bool, now time.Time) (Evacuee, bool) {
	e := Evacuee{Pod: pod, Notice: notice, Entry: Find(b.Status.Evictions, pod)}
	if e.Entry >= 0 && b.Status.Evictions[e.Entry].Pod != "" && !inTurn(b.Status.Evictions[e.Entry], now) {
		// It waits for its turn, or has had it. Only its node's notice can send it away.
		e.Entry = -1
	}
	if e.Entry >= 0 {
		entry := b.Status.Evictions[e.Entry]
		e.Until, e.Released = pace.Earliest(entry.Until.Time, notice.Deadline(entry.Since.Time, grace)), slices.Contains(entry.Released, pod.Name)
		switch {
		case notice.Reason != "" && (entry.Pod == "" || !notice.Dormant):
			return e, true
		case inTurn(entry, now):
			e.Notice = nodes.Notice{Reason: Asked}
			return e, true
		}
	}
	return e, notice.Reason != "" && (!notice.Dormant || notice.Karpenter && !held)
}

// Asked is the reason of a pod that has to go from a node that stays.
const Asked = "eviction asked for"

// Compare puts first the evacuee that should have the next replacement. One that has been released may be going at this moment.
func Compare(a, b *Evacuee) int {
	rank := func(e *Evacuee) int {
		return slices.Index([]bool{e.Released, e.Entry >= 0, e.Notice.Reclaim, true}, true)
	}
	return cmp.Or(rank(a)-rank(b), a.Until.Compare(b.Until), strings.Compare(a.Name, b.Name))
}

// late is 1 for an evacuee that is passed over when the replacements are shared out.
func late(e *Evacuee) int {
	if e.Heirless {
		return 1
	}
	return 0
}

// Situation is what a pass knows of a Balancer's evacuees.
type Situation struct {
	Evacuees []Evacuee
	// Lacking, Coming and Queued are the decision's.
	Lacking, Coming int64
	Queued          bool
	// Turns is how many pods on nodes that stay are replaced at once, and Hold how long each may take.
	Turns int64
	Hold  time.Duration
	// Longest, if set, is the most that one waits in all, with its time in the queue.
	Longest time.Duration
	// Partial is set if some target could not be read, so that there may be more evacuees.
	Partial bool
}

// Settlement is what becomes of the evictions.
type Settlement struct {
	Entries []v1alpha1.Eviction
	// RanOut has the entries whose time is over while pods still wait.
	RanOut []v1alpha1.Eviction
	// Due has the pods whose replacements are available, and whose eviction may not be asked for again, or at all. The pass evicts them.
	Due  []Pod
	Wake time.Time
}

// Settle holds one pod for each replacement that is on its way or has yet to have its turn, and releases the others.
func Settle(entries []v1alpha1.Eviction, s Situation, now time.Time) (result Settlement) {
	next, present := make([]v1alpha1.Eviction, len(entries)), make([]bool, len(entries))
	for i, e := range entries {
		next[i] = v1alpha1.Eviction{Node: e.Node, Pod: e.Pod, UID: e.UID, Since: e.Since, Until: e.Until, Held: new(int32)}
	}
	var asked, stopping []*Evacuee
	replaced, ended := -s.Lacking, metav1.NewTime(now.Truncate(time.Second))
	for i := range s.Evacuees {
		e := &s.Evacuees[i]
		if e.Serves && !e.Removed {
			replaced++
		}
		if e.Entry < 0 && e.Stops && e.Serves && !e.Removed && !e.Heirless {
			stopping = append(stopping, e)
		}
		if e.Entry >= 0 {
			present[e.Entry], next[e.Entry].Until = true, metav1.NewTime(pace.Earliest(next[e.Entry].Until.Time, e.Until))
			switch entry := &next[e.Entry]; {
			case e.Removed:
			case e.Serves:
				asked = append(asked, e)
			case entry.Pod != "" && now.Before(entry.Until.Time):
				entry.Until = ended
			}
		}
	}
	slices.SortFunc(asked, func(a, b *Evacuee) int { return cmp.Or(late(a)-late(b), Compare(a, b)) })
	// Those whose time is over go whatever is decided here, so they count against the replacements that are available.
	for n, e := range asked {
		entry, left := &next[e.Entry], int64(len(asked)-n)
		switch hasReplacement := int64(n) < replaced; {
		case !now.Before(entry.Until.Time):
		case !hasReplacement && (left <= s.Coming || s.Queued) && !e.Irreplaceable, len(entry.Released) == mostReleased:
			*entry.Held++
		case entry.Pod != "" && !hasReplacement:
			entry.Until = ended
		default:
			if entry.Released = append(entry.Released, e.Name); entry.Pod != "" || e.Stops && hasReplacement {
				result.Due = append(result.Due, e.Pod)
			}
		}
	}
	slices.SortFunc(stopping, Compare)
	for _, e := range stopping[:min(max(replaced-int64(len(asked)), 0), int64(len(stopping)))] {
		result.Due = append(result.Due, e.Pod)
	}

	for i, e := range next {
		was, expires := entries[i], e.Until.Add(keepUnseen)
		if was.Held != nil && *was.Held > 0 && !now.Before(was.Until.Time) {
			result.RanOut = append(result.RanOut, was)
		}
		switch {
		case Lapsed(e, now):
			expires = e.Until.Add(keepLapsed)
		case present[i]:
			expires = time.Time{}
		case was.Held != nil && !s.Partial:
			continue
		case now.Before(e.Until.Time):
			// A watch may have yet to show its pods.
			e = was
		default:
			e.Held = nil
		}
		if expires.IsZero() || now.Before(expires) {
			result.Entries, result.Wake = append(result.Entries, e), pace.Earliest(result.Wake, pace.Ahead(e.Until.Time, now), expires)
		}
	}
	if !s.Partial && advance(result.Entries, s, now) {
		result.Wake = now
	}
	return result
}
