package spec

import (
	"time"

	"k8s.io/utils/ptr"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
)

// Pending reports whether a claim still waits for a game server.
func Pending(claim *v1alpha1.ReplicaClaim) bool {
	return claim.Status.Phase == "" || claim.Status.Phase == v1alpha1.ClaimPending
}

// Expiry allows for the fraction of a second that a creation time drops, so that no claim expires early.
func Expiry(claim *v1alpha1.ReplicaClaim) time.Time {
	return claim.CreationTimestamp.Add(time.Second + Seconds(ptr.Deref(claim.Spec.TimeoutSeconds, 0)))
}
