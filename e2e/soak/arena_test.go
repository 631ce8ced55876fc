package soak

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/e2e/internal/agones"
	"github.com/evenkeel/evenkeel/e2e/internal/fixture"
)

// One more Balancer keeps game servers in two Fleets, the first on spot. Players claim them all the time, and others walk in: they allocate one themselves.
const (
	arena        = "arena"
	spareServers = 2
	mostPlayers  = 8
)

var fleets = []string{arena + "-a", arena + "-b"}

func arenaBalancer(random *rand.Rand) *v1alpha1.Balancer {
	b := fixture.Priority(namespace, 0, fleets...)
	b.Name, b.Spec.Replicas, b.Spec.Selector = arena, nil, nil
	b.Spec.Sizing = &v1alpha1.Sizing{Demand: v1alpha1.DemandAllocations, Spare: new(intstr.FromInt32(spareServers))}
	for i := range b.Spec.Targets {
		b.Spec.Targets[i].ScaleTargetRef.APIVersion, b.Spec.Targets[i].ScaleTargetRef.Kind = "agones.dev/v1", "Fleet"
	}
	b.Spec.Policy.Fallback = &v1alpha1.Fallback{StartupTimeoutSeconds: 20, UnschedulableTimeoutSeconds: new(int32(2)), ReturnAfterSeconds: 3}
	b.Spec.Evacuation = &v1alpha1.Evacuation{}
	if random.IntN(4) == 0 {
		b.Spec.Policy.Priorities.TargetOrder = []string{fleets[1], fleets[0]}
	}
	return b
}

func (s *soak) openArena() {
	agones.Start(s.T, s.cluster.Config, io.Discard) // the faults make it fail too
	s.hall = agones.NewHall(s.T, s.cluster.Config, namespace)
	for i, name := range fleets {
		fleet := agones.NewFleet(name)
		if i == 0 {
			onSpot := fixture.Target{Pool: s.spot.Name}.Template().Spec
			fleet.Pod().NodeSelector, fleet.Pod().Tolerations = onSpot.NodeSelector, onSpot.Tolerations
		}
		s.eventually("create "+name, func() error { return s.hall.Create(s.ctx, fleet) })
	}
	// The next call mends any failure.
	s.background.Go(func() {
		wait.UntilWithContext(s.ctx, func(ctx context.Context) { _ = s.hall.Load(ctx) }, 500*time.Millisecond)
	})
}

// play has one player of each kind come, and another leave if there are enough.
func (s *soak) play(random *rand.Rand) {
	// A fault may turn one away, or keep one playing until the next call.
	_ = s.hall.Allocate(s.ctx, fleets...)
	_ = s.endWalkIns(mostPlayers / 2)
	claims := s.claims()
	if len(claims) >= mostPlayers/2 {
		s.endMatch(pick(random, claims...))
	}
	if len(claims) < mostPlayers {
		s.players++
		s.create(&v1alpha1.ReplicaClaim{
			ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: fmt.Sprint(arena, "-player-", s.players)},
			Spec:       v1alpha1.ReplicaClaimSpec{BalancerName: arena, TimeoutSeconds: new(int32(3600)), TTLSecondsAfterFinished: new(int32(0))},
		})
	}
}

// endWalkIns ends the matches that have no claim, but for so many.
func (s *soak) endWalkIns(keep int) error {
	servers, err := s.hall.Servers(s.ctx)
	for _, server := range servers {
		if server.Status.State == agones.Allocated && server.Labels[v1alpha1.ClaimLabel] == "" {
			if keep--; keep < 0 {
				err = errors.Join(err, s.hall.End(s.ctx, server.Name))
			}
		}
	}
	return err
}

func (s *soak) preferFleet(random *rand.Rand) {
	s.edit(client.ObjectKey{Namespace: namespace, Name: arena}, func(spec *v1alpha1.BalancerSpec) { spec.Policy = arenaBalancer(random).Spec.Policy })
}

// recoverInPlay requires the free servers to be back in the preferred Fleet while the players still come and go.
func (s *soak) recoverInPlay(random *rand.Rand) {
	s.eventually("see the Fleets recover in play", func() error {
		s.play(random)
		b := &v1alpha1.Balancer{}
		if err := s.cluster.Client.Get(s.ctx, client.ObjectKey{Namespace: namespace, Name: arena}, b); err != nil {
			return err
		}
		for _, t := range b.Status.Targets {
			if preferred := t.Name == b.Spec.Policy.Priorities.TargetOrder[0]; preferred && t.Blocked != nil || !preferred && t.RequestedReplicas > t.OccupiedReplicas {
				return fmt.Errorf("%s is %s: %s", t.Name, t.State, t.Message)
			}
		}
		return nil
	})
}

func (s *soak) claims() []v1alpha1.ReplicaClaim {
	var list v1alpha1.ReplicaClaimList
	s.eventually("list the claims", func() error { return s.cluster.Client.List(s.ctx, &list) })
	return list.Items
}

func (s *soak) endMatch(claim v1alpha1.ReplicaClaim) {
	if claim.Status.Phase == v1alpha1.ClaimBound {
		s.eventually("end a match", func() error { return client.IgnoreNotFound(s.hall.End(s.ctx, claim.Status.GameServerName)) })
	}
}

// endMatches waits until the controller has deleted every claim.
func (s *soak) endMatches() {
	s.eventually("see the claims go", func() error {
		claims := s.claims()
		for _, claim := range claims {
			s.endMatch(claim)
		}
		if len(claims) > 0 {
			return fmt.Errorf("%s is %s", claims[0].Name, claims[0].Status.Phase)
		}
		return nil
	})
}

// served sends the walk-ins home. It returns an error unless each claim has a server in session, and the only others are the spare, Ready in the preferred Fleet.
func (s *soak) served(b *v1alpha1.Balancer) error {
	ending := s.endWalkIns(0)
	servers, err := s.hall.Servers(s.ctx)
	if err = errors.Join(ending, err); err != nil {
		return err
	}
	var want, have []string
	for _, claim := range s.claims() {
		want = append(want, fmt.Sprintf("%s for %s", claim.Status.GameServerName, claim.UID))
	}
	for _, server := range servers {
		if server.Status.State == agones.Allocated {
			have = append(have, fmt.Sprintf("%s for %s", server.Name, server.Labels[v1alpha1.ClaimLabel]))
		} else {
			have = append(have, fmt.Sprintf("%s in %s", server.Status.State, server.Fleet()))
		}
	}
	want = append(want, slices.Repeat([]string{"Ready in " + b.Spec.Policy.Priorities.TargetOrder[0]}, spareServers)...)
	if slices.Sort(want); !slices.Equal(slices.Sorted(slices.Values(have)), want) {
		return fmt.Errorf("want the servers %q, have %q", want, have)
	}
	return nil
}

// sessions checks every stored game server: no claim gets two, and none goes while its match runs.
type sessions struct {
	servers map[string]string // by the claim's UID or, for a walk-in, their own name
	// last has each server's latest state, and when it was stored.
	last       map[string]string
	violations []string
}

func (s *sessions) serverStored(server *unstructured.Unstructured, gone bool) {
	state, _, _ := unstructured.NestedString(server.Object, "status", "state")
	s.last[server.GetName()] = fmt.Sprint(state, " at ", time.Now().Format(time.TimeOnly))
	if agones.State(state) != agones.Allocated {
		return
	}
	claim := cmp.Or(server.GetLabels()[v1alpha1.ClaimLabel], server.GetName())
	if first := s.servers[claim]; first != "" && first != server.GetName() {
		s.violations = append(s.violations, fmt.Sprintf("the claim %s got %s (%s), and then %s (%s)", claim, first, s.last[first], server.GetName(), s.last[server.GetName()]))
	}
	if s.servers[claim] = server.GetName(); gone {
		s.violations = append(s.violations, server.GetName()+" was deleted in mid-match")
	}
}

func (s *sessions) claimed() (n int) {
	for claim, server := range s.servers {
		if claim != server {
			n++
		}
	}
	return n
}
