package webhooks

import (
	"time"

	"k8s.io/apimachinery/pkg/util/cache"
)

// forgetAfter is well beyond the pause between two tries of a drain.
const forgetAfter = 2 * time.Minute

// patience bounds how long this process refuses the eviction of one pod. A hold's own clock is in its
// Balancer's status, and a team could start that again by deleting the Balancer and applying it anew.
type patience struct {
	longest time.Duration
	// since has, for each pod, when the present run of refusals began.
	since *cache.Expiring
}

// lasts is told of each answer for a pod, and reports whether that is a refusal which may stand.
func (p patience) lasts(pod string, refused bool, now time.Time) bool {
	known, _ := p.since.Get(pod)
	first, waited := known.(time.Time)
	if !waited {
		first = now
	}
	if !refused || now.Sub(first) > p.longest {
		p.since.Delete(pod)
		return false
	}
	p.since.Set(pod, first, forgetAfter)
	return true
}
