package agones

import (
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
)

// A game server that returns to Ready and is allocated again keeps its claim's label, and looks like one that
// was allocated a second time in mid-session to add a player. Only its managed fields tell them apart: Agones's
// controller has to write it to make it Ready, and the API server notes when each manager last wrote.

// Session is what shows which claim a game server serves. It is empty for a server that is not Allocated.
type Session struct {
	Claim types.UID
	// Readied is when Agones's controller last wrote the server, and allocated when an allocation did, in Unix seconds.
	Readied, allocated int64
}

// SessionOf reads a game server.
func SessionOf(u *unstructured.Unstructured) Session {
	if State(u) != Allocated || u.GetDeletionTimestamp() != nil {
		return Session{}
	}
	return Session{
		Claim:     types.UID(u.GetLabels()[v1alpha1.ClaimLabel]),
		Readied:   lastWrite(u, "f:status", "f:nodeName"),
		allocated: lastWrite(u, "f:metadata", "f:annotations", "f:agones.dev/last-allocated"),
	}
}

// Serves reports whether this is the session that began for a claim.
func (s Session) Serves(claim *v1alpha1.ReplicaClaim) bool {
	bound := claim.Status.ReadyTime
	reused := bound != nil && s.Readied > bound.Unix() && s.allocated >= s.Readied
	return s.Claim == claim.UID && !reused
}

// lastWrite is when the manager of a field last changed anything in the object, or 0.
func lastWrite(u *unstructured.Unstructured, field ...string) (at int64) {
	entries, _, _ := unstructured.NestedSlice(u.Object, "metadata", "managedFields")
	for _, entry := range entries {
		fields, _ := entry.(map[string]any)
		if _, owns, _ := unstructured.NestedFieldNoCopy(fields, append([]string{"fieldsV1"}, field...)...); owns {
			stamp, _, _ := unstructured.NestedString(fields, "time")
			written, _ := time.Parse(time.RFC3339, stamp)
			at = max(at, written.Unix())
		}
	}
	return at
}
