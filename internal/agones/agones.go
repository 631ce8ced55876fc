// Package agones holds the few parts of the Agones API that Evenkeel uses.
package agones

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// The resources.
var (
	GameServers      = schema.GroupVersionResource{Group: "agones.dev", Version: "v1", Resource: "gameservers"}
	FleetAutoscalers = schema.GroupVersionResource{Group: "autoscaling.agones.dev", Version: "v1", Resource: "fleetautoscalers"}
	allocations      = schema.GroupVersionResource{Group: "allocation.agones.dev", Version: "v1", Resource: "gameserverallocations"}
)

// The labels on a game server.
const (
	FleetLabel = "agones.dev/fleet"
	SetLabel   = "agones.dev/gameserverset"
)

// ServerPods selects the pods of game servers.
const ServerPods = "agones.dev/role=gameserver"

// The states of a game server that matter here.
const (
	// RequestReady is the step before Ready. A server that is used again takes it too.
	RequestReady = "RequestReady"

	Ready     = "Ready"
	Reserved  = "Reserved"
	Allocated = "Allocated"
	Unhealthy = "Unhealthy"
	Shutdown  = "Shutdown"
	Error     = "Error"
)

// State is the state of a game server or of an allocation.
func State(u *unstructured.Unstructured) string {
	state, _, _ := unstructured.NestedString(u.Object, "status", "state")
	return state
}
