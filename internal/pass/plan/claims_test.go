package plan

import (
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/room"
	"github.com/evenkeel/evenkeel/internal/target"
)

func TestClaimCountsUntilItsServerIsSeenOccupied(t *testing.T) {
	created := time.Unix(0, 0)
	pending, bound := v1alpha1.ReplicaClaimStatus{}, v1alpha1.ReplicaClaimStatus{Phase: v1alpha1.ClaimBound, GameServerName: "one"}
	for _, test := range []struct {
		name   string
		status v1alpha1.ReplicaClaimStatus
		server target.Member
		age    time.Duration
		want   int64
	}{
		{"pending", pending, target.Member{Name: "one"}, 0, 1},
		{"pending past its timeout", pending, target.Member{Name: "one"}, 2 * time.Minute, 0},
		{"pending, but already allocated", pending, target.Member{Name: "one", Occupied: true, Claim: "mine"}, 0, 0},
		{"pending while another is served", pending, target.Member{Name: "one", Occupied: true, Claim: "other"}, 0, 1},
		{"bound before the watch shows it", bound, target.Member{Name: "one", Ready: true}, 0, 1},
		{"bound", bound, target.Member{Name: "one", Occupied: true, Claim: "mine"}, 0, 0},
		{"bound to a server that has ended", bound, target.Member{Name: "one", Gone: true, Claim: "mine"}, 0, 0},
		{"bound to a server that is free again", bound, target.Member{Name: "one", Ready: true, Claim: "mine"}, 0, 0},
	} {
		claim := v1alpha1.ReplicaClaim{
			ObjectMeta: metav1.ObjectMeta{UID: "mine", CreationTimestamp: metav1.NewTime(created)},
			Spec:       v1alpha1.ReplicaClaimSpec{TimeoutSeconds: new(int32(60))}, Status: test.status,
		}
		fleets := []room.Target{{}, {State: target.State{Members: []target.Member{test.server}}}}
		if got := waitingClaims([]v1alpha1.ReplicaClaim{claim}, fleets, created.Add(test.age)); got != test.want {
			t.Errorf("%s: counts as %d, want %d", test.name, got, test.want)
		}
	}
}
