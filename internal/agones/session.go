package agones

import (
	"context"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/kube"
)

// A game server that returns to Ready and is allocated again keeps its claim's label, and looks like one that was allocated
// a second time in mid-session to add a player. So when a claim is bound, a field manager of its own applies the state
// and the label that the server already has. The API server takes the state away from that manager as soon as anyone
// changes it, and not for any other write.
const sessionManager = kube.FieldManager + "-session"

// Session returns the UID of the claim that a game server is in session for, or "".
func Session(u *unstructured.Unstructured) types.UID {
	if State(u) != Allocated || u.GetDeletionTimestamp() != nil {
		return ""
	}
	managed, _, _ := unstructured.NestedFieldNoCopy(u.Object, "metadata", "managedFields")
	entries, _ := managed.([]any)
	reused := slices.ContainsFunc(entries, func(entry any) bool {
		fields, _ := entry.(map[string]any)
		_, ownsState, _ := unstructured.NestedFieldNoCopy(fields, "fieldsV1", "f:status", "f:state")
		return fields["manager"] == sessionManager && !ownsState
	})
	if reused {
		return ""
	}
	return types.UID(u.GetLabels()[v1alpha1.ClaimLabel])
}

// Begin notes on a game server that its session is a claim's. It changes no value, and does nothing if that session is over.
func Begin(ctx context.Context, client dynamic.Interface, claim *v1alpha1.ReplicaClaim, server *Server) error {
	u := &unstructured.Unstructured{Object: map[string]any{"status": map[string]any{"state": Allocated}}}
	u.SetGroupVersionKind(GameServers.GroupVersion().WithKind("GameServer"))
	u.SetName(server.Name)
	// Without its UID, a server that has gone would be created.
	u.SetUID(server.UID)
	u.SetLabels(map[string]string{v1alpha1.ClaimLabel: string(claim.UID)})
	_, err := client.Resource(GameServers).Namespace(claim.Namespace).Apply(ctx, server.Name, u, metav1.ApplyOptions{FieldManager: sessionManager})
	if apierrors.IsConflict(err) {
		return nil
	}
	return err
}
