package pool

import (
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Stays says why a pod may not be moved, whatever an eviction would be told. It returns "" if it may.
func (c *Census) Stays(r *Replica) string {
	const annotation = "an annotation (do-not-disrupt or safe-to-evict) forbids its eviction"
	switch {
	case c.Once != "":
		return "the Deployment must not run twice, since " + c.Once
	case r.PinnedUntil == forever:
		return annotation
	case c.pinned(r):
		return fmt.Sprintf("%s until %s", annotation, time.Unix(r.PinnedUntil, 0).UTC().Format(time.RFC3339))
	}
	return ""
}

// ReadPod trims a pod as the watch does.
func ReadPod(u *unstructured.Unstructured) Pod {
	p, _ := trimPod(u)
	return p
}
