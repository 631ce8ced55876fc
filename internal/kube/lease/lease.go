// Package lease tells a leader how long it is sure to lead.
package lease

import (
	"context"
	"sync/atomic"
	"time"

	"k8s.io/client-go/tools/leaderelection/resourcelock"
)

const (
	// RenewDeadline is controller-runtime's default. One request for the Lease may take half of it.
	RenewDeadline = 10 * time.Second
	// tenure is how long after a renewal the leader may send writes. The rest of
	// the Lease's 15 s is for them to land before a successor starts.
	tenure = 12 * time.Second
)

// Lock learns from the elector's writes how long this process is sure to lead.
// The elector itself notices a lost Lease only 10 s after a frozen process thaws.
type Lock struct {
	resourcelock.Interface
	renewed atomic.Pointer[time.Time]
}

// End is when the tenure ends. It is zero for a process that does not lead.
func (l *Lock) End() time.Time {
	if renewed := l.renewed.Load(); renewed != nil {
		return renewed.Add(tenure)
	}
	return time.Time{}
}

// Create takes a Lease that does not exist.
func (l *Lock) Create(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	return l.write(ctx, record, l.Interface.Create)
}

// Update takes, renews or gives up the Lease.
func (l *Lock) Update(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	return l.write(ctx, record, l.Interface.Update)
}

func (l *Lock) write(ctx context.Context, record resourcelock.LeaderElectionRecord, send func(context.Context, resourcelock.LeaderElectionRecord) error) error {
	if record.HolderIdentity != l.Identity() {
		// The Lease is being given up.
		l.renewed.Store(nil)
		return send(ctx, record)
	}
	sent := time.Now()
	err := send(ctx, record)
	if err == nil {
		l.renewed.Store(&sent)
	}
	return err
}
