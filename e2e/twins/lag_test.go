package twins

import (
	"context"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// podStart is how long the local cluster's pods take to get ready.
const podStart = 2 * time.Second

// lag is how far the control plane was behind. A plain pod, the canary, is deleted over and over, and
// whatever its successor takes to get ready beyond podStart is the lag.
var lag lagMeter

type lagMeter struct {
	mu sync.Mutex
	// rounds has the time at which each round began. The last one is still going on.
	rounds []time.Time
}

func startCanary(ctx context.Context) error {
	canary := newSide("canary", &script{workload: workload{replicas: 1}, fleet: fleet{preset: karpenter, perZone: 1, room: 4}})
	if err := canary.setUp(ctx); err != nil {
		return err
	}
	go func() {
		for ctx.Err() == nil {
			lag.mu.Lock()
			lag.rounds = append(lag.rounds, time.Now())
			lag.mu.Unlock()
			old := canary.now().pods
			// A round that fails only lasts longer, which shows as lag.
			_ = shared.Client.DeleteAllOf(ctx, &corev1.Pod{}, client.InNamespace(canary.name), client.GracePeriodSeconds(0))
			canary.await(ctx, time.Minute, func(f frame) bool {
				return f.count(func(p pod) bool { return p.available() && !slices.ContainsFunc(old, p.same) }) > 0
			})
		}
	}()
	return nil
}

// worst is the greatest lag between two moments.
func (m *lagMeter) worst(from, to time.Time) (worst time.Duration) {
	m.mu.Lock()
	defer m.mu.Unlock()
	end := time.Now()
	for _, began := range slices.Backward(m.rounds) {
		if end.Before(from) {
			break
		} else if !began.After(to) {
			worst = max(worst, end.Sub(began)-podStart)
		}
		end = began
	}
	return worst
}

// slack is how much longer than its timers something may take between two moments. Evenkeel's longest chain of
// writes is about four times the canary's. Long lags come in bursts that delay only part of it, so
// they count only twice. That keeps a wait of 30 s in sight until the lag is about 10 s.
func slack(from, to time.Time) time.Duration {
	worst := lag.worst(from.Add(-podStart), to)
	return 2*time.Second + max(min(4*worst, 16*time.Second), 2*worst)
}

// awaitCalm keeps a new pair from starting while the control plane is behind.
func awaitCalm(ctx context.Context) {
	for began := time.Now(); lag.worst(time.Now().Add(-podStart), time.Now()) > time.Second && time.Since(began) < time.Minute; {
		if !sleep(ctx, 200*time.Millisecond) {
			return
		}
	}
}

// sleep reports false if the context ended first.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
