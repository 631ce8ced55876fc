package pool

import (
	"maps"
	"slices"
	"time"
)

// A kubelet that rejects every pod looks empty to the scheduler, which therefore sends it the next one too.
// The failed pods stay, so they are all the memory that is needed to keep new pods off such a node.

const (
	// leastRejections is more than one, since a pod can lose a race for a node's last room.
	leastRejections = 2
	// shunFor is how long after its last rejection a node gets another try.
	shunFor = 2 * time.Minute
	// mostAvoided keeps a pod small.
	mostAvoided = 32
)

// shunned has, by node, until when new pods avoid it.
type shunned map[string]time.Time

// rejecting finds the nodes that have lately rejected a Deployment's pods.
func rejecting(pods []Pod, now time.Time) (s shunned) {
	var lately map[string][]int64
	for i := range pods {
		if p := &pods[i]; p.Rejected && now.Before(time.Unix(p.Created, 0).Add(shunFor)) {
			if lately == nil {
				lately, s = map[string][]int64{}, shunned{}
			}
			lately[p.Node] = append(lately[p.Node], p.Created)
		}
	}
	for node, times := range lately {
		if slices.Sort(times); len(times) >= leastRejections {
			s[node] = time.Unix(times[len(times)-leastRejections], 0).Add(shunFor)
		}
	}
	return s
}

func (s shunned) nodes() []string { return slices.Sorted(maps.Keys(s))[:min(len(s), mostAvoided)] }
