// Package agones lets the end-to-end tests work with Agones.
//
// Start installs a stand-in for clusters that lack the real thing. Play takes the part of the game
// servers and the matchmaker in one namespace and records what happens there; it works on either.
package agones

import (
	"encoding/json"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
)

// FleetLabel names the Fleet of a GameServer. Pods do not carry it.
const FleetLabel = "agones.dev/fleet"

// LeavingLabel is what Evenkeel puts on a server whose node has a notice.
const LeavingLabel = "balancer.x-k8s.io/leaving"

// allocatedAnnotation changes with every allocation of a server.
const allocatedAnnotation = "agones.dev/last-allocated"

// State is a step in the life of a GameServer.
type State string

// The states of a GameServer, in the order it usually meets them.
const (
	Creating     State = "Creating"
	Starting     State = "Starting"
	Scheduled    State = "Scheduled"
	RequestReady State = "RequestReady"
	Ready        State = "Ready"
	Reserved     State = "Reserved"
	Allocated    State = "Allocated"
	Error        State = "Error"
	Unhealthy    State = "Unhealthy"
	Shutdown     State = "Shutdown"
)

// Scheduling decides which servers a Fleet removes first.
type Scheduling string

// The two orders of removal.
const (
	Packed      Scheduling = "Packed"
	Distributed Scheduling = "Distributed"
)

// Fleet has the fields of an Agones Fleet that the tests use. Like the other types here it is
// partial, so change a stored object with a patch, never with an update.
type Fleet struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              FleetSpec   `json:"spec"`
	Status            fleetStatus `json:"status,omitzero"`
}

// FleetSpec is what a Fleet is asked to run.
type FleetSpec struct {
	Replicas           int32          `json:"replicas"`
	Scheduling         Scheduling     `json:"scheduling,omitempty"`
	AllocationOverflow *Stamp         `json:"allocationOverflow,omitempty"`
	Template           serverTemplate `json:"template"`
}

// Stamp is the metadata to put on a server.
type Stamp struct {
	Labels      map[string]string `json:"labels,omitempty"`
	Annotations map[string]string `json:"annotations,omitempty"`
}

// Tallies are a server's counters and lists.
type Tallies struct {
	Counters map[string]Counter `json:"counters,omitempty"`
	Lists    map[string]List    `json:"lists,omitempty"`
}

// Counter counts up to its capacity.
type Counter struct {
	Count    int64 `json:"count"`
	Capacity int64 `json:"capacity"`
}

// List holds values up to its capacity.
type List struct {
	Values   []string `json:"values,omitempty"`
	Capacity int64    `json:"capacity"`
}

type serverTemplate struct {
	Metadata Stamp      `json:"metadata,omitzero"`
	Spec     serverSpec `json:"spec"`
}

type fleetStatus struct {
	Replicas          int32 `json:"replicas"`
	ReadyReplicas     int32 `json:"readyReplicas"`
	ReservedReplicas  int32 `json:"reservedReplicas"`
	AllocatedReplicas int32 `json:"allocatedReplicas"`
	// SetReplicas is the stand-in's own: the size that Agones would keep in a GameServerSet.
	SetReplicas int32 `json:"setReplicas"`
}

// GameServer has the fields of an Agones GameServer that the tests use.
type GameServer struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              serverSpec   `json:"spec"`
	Status            serverStatus `json:"status"`
}

type serverSpec struct {
	Tallies  `json:",inline"`
	Ports    []portSpec             `json:"ports,omitempty"`
	Template corev1.PodTemplateSpec `json:"template"`
}

type portSpec struct {
	Name          string `json:"name"`
	ContainerPort int32  `json:"containerPort"`
}

type serverStatus struct {
	Tallies  `json:",inline"`
	State    State  `json:"state"`
	NodeName string `json:"nodeName,omitempty"`
	Address  string `json:"address,omitempty"`
	Ports    []port `json:"ports,omitempty"`

	Addresses []corev1.NodeAddress `json:"addresses,omitempty"`
}

type port struct {
	Name string `json:"name"`
	Port int32  `json:"port"`
}

// Fleet returns the name of the server's Fleet.
func (s *GameServer) Fleet() string { return s.Labels[FleetLabel] }

// gone reports whether Agones has stopped counting the server, though the object still exists.
func (s *GameServer) gone() bool {
	return s.DeletionTimestamp != nil || s.Status.State == Shutdown || s.Status.State == Unhealthy
}

func (s *GameServer) occupied() bool {
	return s.Status.State == Allocated || s.Status.State == Reserved
}

type fleetAutoscaler struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		FleetName string `json:"fleetName"`
		Policy    struct {
			Buffer struct {
				BufferSize  int32 `json:"bufferSize"`
				MinReplicas int32 `json:"minReplicas"`
				MaxReplicas int32 `json:"maxReplicas"`
			} `json:"buffer"`
		} `json:"policy"`
	} `json:"spec"`
}

type allocation struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Selectors []selector `json:"selectors"`
		Metadata  Stamp      `json:"metadata,omitzero"`
	} `json:"spec"`
	Status allocationStatus `json:"status,omitzero"`
}

type selector struct {
	metav1.LabelSelector `json:",inline"`
	// State is Ready if it is left out.
	State State `json:"gameServerState,omitempty"`
}

type allocationStatus struct {
	serverStatus   `json:",inline"`
	GameServerName string `json:"gameServerName"`
}

type list[T any] struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata"`
	Items           []T `json:"items"`
}

// DeepCopyObject implements runtime.Object.
func (f *Fleet) DeepCopyObject() runtime.Object { return clone(f) }

// DeepCopyObject implements runtime.Object.
func (s *GameServer) DeepCopyObject() runtime.Object { return clone(s) }

func (a *fleetAutoscaler) DeepCopyObject() runtime.Object { return clone(a) }
func (a *allocation) DeepCopyObject() runtime.Object      { return clone(a) }
func (l *list[T]) DeepCopyObject() runtime.Object         { return clone(l) }

func clone[T any](in *T) *T {
	data, err := json.Marshal(in)
	utilruntime.Must(err)
	out := new(T)
	utilruntime.Must(json.Unmarshal(data, out))
	return out
}

var (
	coreGroup        = schema.GroupVersion{Group: "agones.dev", Version: "v1"}
	autoscalingGroup = schema.GroupVersion{Group: "autoscaling.agones.dev", Version: "v1"}
	allocationGroup  = schema.GroupVersion{Group: "allocation.agones.dev", Version: "v1"}
)

func newScheme() *runtime.Scheme {
	scheme := runtime.NewScheme()
	utilruntime.Must(corev1.AddToScheme(scheme))
	for kind, object := range map[schema.GroupVersionKind]runtime.Object{
		coreGroup.WithKind("Fleet"):                      &Fleet{},
		coreGroup.WithKind("FleetList"):                  &list[Fleet]{},
		coreGroup.WithKind("GameServer"):                 &GameServer{},
		coreGroup.WithKind("GameServerList"):             &list[GameServer]{},
		autoscalingGroup.WithKind("FleetAutoscaler"):     &fleetAutoscaler{},
		autoscalingGroup.WithKind("FleetAutoscalerList"): &list[fleetAutoscaler]{},
		allocationGroup.WithKind("GameServerAllocation"): &allocation{},
	} {
		scheme.AddKnownTypeWithName(kind, object)
		metav1.AddToGroupVersion(scheme, kind.GroupVersion())
	}
	return scheme
}
