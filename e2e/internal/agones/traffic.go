package agones

import (
	"context"
	"math/rand/v2"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Pace is how often a match is asked for, and how long one lasts.
type Pace struct{ Every, Shortest, Longest time.Duration }

// Matchmaker gets a server for one match. It returns "" if there is none.
type Matchmaker func(context.Context) (server string, err error)

// Traffic is matches that start and end all the time. Nobody who is turned away asks again.
type Traffic struct {
	Asked, Failed atomic.Int64
	stopAsking    context.CancelFunc
}

// Open starts traffic. Any two with the same pace get matches of the same lengths.
func (g *Games) Open(pace Pace, matchmaker Matchmaker) *Traffic {
	asking, stop := context.WithCancel(context.Background())
	traffic, lengths := &Traffic{stopAsking: stop}, rand.New(rand.NewPCG(1, 1))
	run(g.t, func(ctx context.Context) error {
		var matches sync.WaitGroup
		defer context.AfterFunc(ctx, stop)()
		wait.NonSlidingUntilWithContext(asking, func(context.Context) {
			length := pace.Shortest + time.Duration(lengths.Int64N(int64(pace.Longest-pace.Shortest)))
			matches.Go(func() {
				if err := g.match(ctx, traffic, matchmaker, length); err != nil && ctx.Err() == nil {
					g.t.Error(err)
				}
			})
		}, pace.Every)
		matches.Wait()
		return nil
	})
	return traffic
}

// Close lets the matches that have begun play to their end.
func (t *Traffic) Close() { t.stopAsking() }

func (g *Games) match(ctx context.Context, traffic *Traffic, matchmaker Matchmaker, length time.Duration) error {
	server, err := matchmaker(ctx)
	if traffic.Asked.Add(1); server == "" {
		traffic.Failed.Add(1)
		return err
	}
	select {
	case <-ctx.Done():
		return nil
	case <-time.After(length):
		// Its node may have gone meanwhile.
		return client.IgnoreNotFound(g.patchStatus(server, `{"state":"Shutdown"}`))
	}
}

// From is a matchmaker that takes a server from the first of the Fleets that has a Ready one.
func (g *Games) From(fleets ...string) Matchmaker { return g.by(inFleets(fleets)) }

// As is a matchmaker that creates the GameServerAllocation in a file.
func (g *Games) As(file string) Matchmaker {
	g.t.Helper()
	text, err := os.ReadFile(file)
	must(g.t, err)
	var request allocation
	must(g.t, yaml.UnmarshalStrict(text, &request))
	return g.by(request.Spec.Selectors)
}

func (g *Games) by(selectors []selector) Matchmaker {
	return func(ctx context.Context) (string, error) {
		request := &allocation{}
		request.Namespace, request.Spec.Selectors = g.namespace, selectors
		err := g.client.Create(ctx, request)
		return request.Status.GameServerName, err
	}
}
