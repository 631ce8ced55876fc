package e2e

import (
	"os"
	"regexp"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/e2e/internal/cluster"
	"github.com/evenkeel/evenkeel/e2e/internal/fixture"
)

var microTime = regexp.MustCompile(`\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}Z`)

// storedBy reads a Balancer as the controller of a commit stored it, with its clocks moved so that it was created the given time ago.
func (s *scenario) storedBy(commit, name string, ago time.Duration) *v1alpha1.Balancer {
	s.Helper()
	text, err := os.ReadFile(cluster.Path("e2e", "testdata", commit, name+".yaml"))
	s.must(err)
	var b v1alpha1.Balancer
	s.must(yaml.UnmarshalStrict(text, &b))
	shift := time.Since(b.CreationTimestamp.Time) - ago
	s.must(yaml.UnmarshalStrict(microTime.ReplaceAllFunc(text, func(stamp []byte) []byte {
		at, err := time.Parse(metav1.RFC3339Micro, string(stamp))
		s.must(err)
		return []byte(at.Add(shift).Format(metav1.RFC3339Micro))
	}), &b))
	return &b
}

// upgradeFrom rebuilds what the controller of a commit left, with no controller running, and then starts this one.
// The pool of the target named dead, if any, has no nodes.
func (s *scenario) upgradeFrom(commit, name, dead string) (stored v1alpha1.BalancerStatus, deadPool fixture.Pool) {
	s.Helper()
	s.must(s.controller.Kill())
	defer func() { s.must(s.controller.Start()) }()
	running := sizes{}
	for _, t := range s.storedBy(commit, name, 0).Status.Targets {
		if t.Name == dead {
			deadPool = s.pool(t.Name, 0)
			s.create(s.target(t.Name, deadPool, t.RequestedReplicas).Deployment())
			continue
		}
		s.deployment(t.Name, t.RequestedReplicas)
		running[t.Name] = int(t.RequestedReplicas)
	}
	s.settle(running)

	b := s.storedBy(commit, name, 10*time.Second)
	if fallback := b.Spec.Policy.Fallback; fallback != nil {
		// With no dead pool nothing is to fall back, however slowly a busy machine starts the pods.
		if fallback.StartupTimeoutSeconds = longTimeout; dead != "" {
			fallback.StartupTimeoutSeconds = int64(seconds(fallbackTimeout))
		}
	}
	for i := range b.Status.Targets {
		t := &b.Status.Targets[i]
		s.must(yaml.Unmarshal([]byte(s.kubectl("get", "deployment", t.Name, "-o", "jsonpath={.metadata.uid}")), &t.Memory.UID))
	}
	stored, b.ObjectMeta = *b.Status.DeepCopy(), metav1.ObjectMeta{Name: b.Name}
	s.create(b)
	b.Status = *stored.DeepCopy()
	s.must(s.cluster.Client.Status().Update(s.ctx, b))
	if diff := cmp.Diff(stored, s.balancer().Status); diff != "" {
		s.Fatalf("the status does not open whole (-stored +read):\n%s", diff)
	}
	s.mark()
	return stored, deadPool
}

func upgradeInMidMove(s *scenario) {
	stored, _ := s.upgradeFrom("1d0fb98", "move", "")
	seen := s.versions()
	s.settle(sizes{"spot": 0, "ondemand": 20})
	s.expectBounds(20, 25)
	for _, b := range seen() {
		if p := b.Status.Progress; p != nil && !p.StartTime.Equal(&stored.Progress.StartTime) {
			s.Fatalf("the move began at %v, and is now said to have begun at %v", stored.Progress.StartTime, p.StartTime)
		}
	}
	s.awaitEvent("AtGoal", "The move took")
}

func upgradeInMidFallback(s *scenario) {
	stored, pool := s.upgradeFrom("1d0fb98", "fallback", "spot")
	s.awaitCounts(sizes{"spot": 1, "ondemand": 20}, sizes{"ondemand": 20})
	s.expectUntouched("ondemand", 20)
	if was, is := stored.Targets[0].Blocked, s.targetStatus("spot").Blocked; is == nil || !is.Since.Equal(&was.Since) {
		s.Fatalf("the block was %+v, and is now %+v", was, is)
	}
	s.mark()
	s.must(pool.Add(s.ctx, fixture.Unlimited))
	s.settle(sizes{"spot": 20, "ondemand": 0})
	s.expectBounds(20, 25)
}

// It was paused at 15 and 10 of a total of 20, and the demand has doubled since.
func upgradeWhilePaused(s *scenario) {
	s.upgradeFrom("1d0fb98", "paused", "")
	s.kubectl("wait", "balancer/web", "--for=jsonpath={.status.targets[0].memory.object}", "--timeout="+patience.String())
	s.expectUntouched("spot", 27)
	s.expectUntouched("ondemand", 18)
	s.demand(20)
	s.settle(sizes{"spot": 15, "ondemand": 10})

	s.mark()
	s.edit(func(spec *v1alpha1.BalancerSpec) { spec.Paused = false })
	s.settle(sizes{"spot": 0, "ondemand": 20})
	s.expectBounds(20, 25)
}
