package agones

import (
	"context"
	"fmt"
	"maps"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/utils/ptr"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
)

// Server is an allocated game server.
type Server struct {
	Address string          `json:"address"`
	Ports   []v1alpha1.Port `json:"ports"`

	Name, Fleet string    `json:"-"`
	UID         types.UID `json:"-"`
}

func server(u *unstructured.Unstructured) (*Server, error) {
	status, _, err := unstructured.NestedMap(u.Object, "status")
	if err != nil {
		return nil, err
	}
	s := &Server{}
	err = runtime.DefaultUnstructuredConverter.FromUnstructured(status, s)
	s.Name, s.Fleet, s.UID = u.GetName(), u.GetLabels()[FleetLabel], u.GetUID()
	return s, err
}

// Get asks the API server for a game server.
func Get(ctx context.Context, client dynamic.Interface, namespace, name string) (*Server, error) {
	u, err := client.Resource(GameServers).Namespace(namespace).Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	return server(u)
}

// Find asks the API server for the game server that is in session for a claim. It returns nil if there is none.
func Find(ctx context.Context, client dynamic.Interface, claim *v1alpha1.ReplicaClaim) (*Server, error) {
	list, err := client.Resource(GameServers).Namespace(claim.Namespace).List(ctx, metav1.ListOptions{LabelSelector: v1alpha1.ClaimLabel + "=" + string(claim.UID)})
	if err != nil {
		return nil, err
	}
	for i := range list.Items {
		if u := &list.Items[i]; Session(u) == claim.UID {
			return server(u)
		}
	}
	return nil, nil
}

type allocation struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Selectors []metav1.LabelSelector  `json:"selectors"`
		Metadata  v1alpha1.ServerMetadata `json:"metadata"`
	} `json:"spec"`
}

// Allocate takes a Ready game server from a Fleet, and stamps the claim and its metadata on it.
// It returns the server's name, or "" if Agones had none to give.
func Allocate(ctx context.Context, client dynamic.Interface, offer Offer, claim *v1alpha1.ReplicaClaim) (string, error) {
	passed := ptr.Deref(claim.Spec.Metadata, v1alpha1.ServerMetadata{})
	request := &allocation{}
	request.APIVersion, request.Kind, request.Namespace = allocations.GroupVersion().String(), "GameServerAllocation", claim.Namespace
	request.Spec.Selectors = []metav1.LabelSelector{offer.selector()}
	request.Spec.Metadata = v1alpha1.ServerMetadata{
		Labels: map[string]v1alpha1.LabelValue{v1alpha1.ClaimLabel: v1alpha1.LabelValue(claim.UID)}, Annotations: passed.Annotations,
	}
	maps.Copy(request.Spec.Metadata.Labels, passed.Labels)
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(request)
	if err != nil {
		return "", err
	}
	answer, err := client.Resource(allocations).Namespace(claim.Namespace).Create(ctx, &unstructured.Unstructured{Object: fields}, metav1.CreateOptions{})
	if err != nil {
		return "", fmt.Errorf("allocating from Fleet %s: %w", offer.Fleet, err)
	}
	if State(answer) != Allocated {
		return "", nil
	}
	name, _, err := unstructured.NestedString(answer.Object, "status", "gameServerName")
	return name, err
}
