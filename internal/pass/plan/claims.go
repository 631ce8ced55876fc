package plan

import (
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/room"
	"github.com/evenkeel/evenkeel/internal/spec"
)

// waitingClaims counts the claims that add to the total. Each counts until the
// same game servers that give the demand show its own as occupied; otherwise
// the total would dip, and take the next player's starting server with it.
func waitingClaims(claims []v1alpha1.ReplicaClaim, fleets []room.Target, now time.Time) (waiting int64) {
	if len(claims) == 0 {
		return 0
	}
	served, free := map[types.UID]bool{}, map[string]types.UID{}
	for i := range fleets {
		for _, server := range fleets[i].State.Members {
			if server.Occupied || server.Gone {
				served[server.Claim] = true
			} else {
				free[server.Name] = server.Claim
			}
		}
	}
	for i := range claims {
		claim := &claims[i]
		if claim.DeletionTimestamp != nil {
			continue
		}
		stamp, looksFree := free[claim.Status.GameServerName]
		if spec.Pending(claim) && !served[claim.UID] && now.Before(spec.Expiry(claim)) || claim.Status.Phase == v1alpha1.ClaimBound && looksFree && stamp != claim.UID {
			waiting++
		}
	}
	return waiting
}
