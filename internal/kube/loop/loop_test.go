package loop

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/evenkeel/evenkeel/internal/kube/watch"
)

func TestThawedLeaderStartsNoPass(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		end := time.Now().Add(5 * time.Second)
		var deadlines []time.Time
		r := New("test", Options{LeadsUntil: func() time.Time { return end }, Watches: watch.NewSet(nil, "")}).Reconciler(
			func(ctx context.Context, _ client.ObjectKey, _ *watch.Session) (time.Time, error) {
				deadline, _ := ctx.Deadline()
				deadlines = append(deadlines, deadline)
				return time.Time{}, nil
			})

		if _, err := r.Reconcile(t.Context(), reconcile.Request{}); err != nil || len(deadlines) != 1 || !deadlines[0].Equal(end) {
			t.Fatalf("under the Lease: deadlines %v, error %v; want one at %v", deadlines, err, end)
		}
		time.Sleep(20 * time.Second)
		if result, err := r.Reconcile(t.Context(), reconcile.Request{}); err != nil || len(deadlines) != 1 || result.RequeueAfter == 0 {
			t.Errorf("past the Lease: %d passes, %+v, error %v; want no new pass, and a later try", len(deadlines), result, err)
		}
	})
}
