package agones

import (
	"context"
	"errors"
	"testing"

	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Hall plays the games of one namespace by plain requests. Unlike Games, it keeps no history and outlasts a restart of the API server.
type Hall struct{ client client.Client }

// NewHall needs the stand-in or an Agones to be installed.
func NewHall(t *testing.T, cfg *rest.Config, namespace string) Hall {
	t.Helper()
	return Hall{client.NewNamespacedClient(newClient(t, cfg), namespace)}
}

// Create stores a Fleet.
func (h Hall) Create(ctx context.Context, fleet *Fleet) error { return h.client.Create(ctx, fleet) }

// Servers lists the game servers.
func (h Hall) Servers(ctx context.Context) ([]GameServer, error) {
	var servers list[GameServer]
	err := h.client.List(ctx, &servers)
	return servers.Items, err
}

// Load has each Scheduled server call the SDK to become Ready.
func (h Hall) Load(ctx context.Context) error {
	servers, err := h.Servers(ctx)
	for i := range servers {
		if servers[i].Status.State == Scheduled {
			err = errors.Join(err, setState(ctx, h.client, &servers[i], RequestReady))
		}
	}
	return err
}

// Allocate takes a server from the first of the Fleets that has a Ready one, if any has.
func (h Hall) Allocate(ctx context.Context, fleets ...string) error {
	request := &allocation{}
	request.Spec.Selectors = inFleets(fleets)
	return h.client.Create(ctx, request)
}

// End ends the match on a server.
func (h Hall) End(ctx context.Context, name string) error {
	server := &GameServer{}
	if err := h.client.Get(ctx, client.ObjectKey{Name: name}, server); err != nil {
		return err
	}
	return setState(ctx, h.client, server, Shutdown)
}
