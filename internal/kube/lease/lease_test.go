package lease

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/client-go/tools/leaderelection/resourcelock"
)

// slowLock answers after a minute, as if the process had been frozen meanwhile.
type slowLock struct {
	resourcelock.Interface
	err error
}

func (slowLock) Identity() string { return "me" }

func (l slowLock) Create(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	return l.Update(ctx, record)
}

func (l slowLock) Update(context.Context, resourcelock.LeaderElectionRecord) error {
	time.Sleep(time.Minute)
	return l.err
}

func TestOnlyARenewalExtendsTheTenure(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var lock Lock
		var want time.Time
		for _, step := range []struct {
			name   string
			write  func(context.Context, resourcelock.LeaderElectionRecord) error
			holder string
			err    error
		}{
			{"a lost race", lock.Create, "me", errors.New("exists")},
			{"a new Lease", lock.Create, "me", nil},
			{"a renewal", lock.Update, "me", nil},
			{"a failed renewal", lock.Update, "me", errors.New("conflict")},
			{"a release", lock.Update, "", nil},
		} {
			if step.holder == "" {
				want = time.Time{}
			} else if step.err == nil {
				want = time.Now().Add(tenure)
			}
			lock.Interface = slowLock{err: step.err}
			if err := step.write(t.Context(), resourcelock.LeaderElectionRecord{HolderIdentity: step.holder}); !errors.Is(err, step.err) || !lock.End().Equal(want) {
				t.Errorf("after %s the tenure ends at %v, want %v; error %v", step.name, lock.End(), want, err)
			}
		}
	})
}
