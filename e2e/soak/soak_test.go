// Package soak runs Balancers through random changes and faults on the local
// cluster, and checks the floor and the ceiling on every change that is stored.
package soak

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/e2e/internal/agones"
	"github.com/evenkeel/evenkeel/e2e/internal/cluster"
	"github.com/evenkeel/evenkeel/e2e/internal/fixture"
	"github.com/evenkeel/evenkeel/e2e/internal/proxy"
)

var (
	seed      = flag.Uint64("seed", 1, "Picks the changes and the faults. Their timing is the machine's.")
	duration  = flag.Duration("duration", 90*time.Second, "How long faults go on. Every kind strikes, however short this is.")
	balancers = flag.Int("balancers", 12, "How many Balancers to run, from 4 to 200.")
	race      = flag.Bool("race-detector", false, "Run the controller that make builds with -race.")
)

const (
	patience     = 3 * time.Minute
	changePeriod = 300 * time.Millisecond
)

type soak struct {
	*testing.T
	ctx        context.Context
	cancel     context.CancelFunc
	background sync.WaitGroup
	began      time.Time

	cluster   *cluster.Cluster
	proxy     *proxy.Proxy
	instances [2]*instance
	observer  *observer
	spot      fixture.Pool
	hall      agones.Hall
	lives     map[string]int // how often each target has been created
	players   int            // how many claims have been made
	// idleWatches are those of both controllers while there is no Balancer.
	idleWatches []string
}

func TestSoak(t *testing.T) {
	if *balancers < 4 || *balancers > 200 {
		t.Fatalf("-balancers must be from 4 to 200, not %d", *balancers)
	}
	s := start(t)
	s.logf("seed %d, %d Balancers, logs in %s", *seed, *balancers, s.cluster.Dir)
	s.populate(1)
	s.storm(1, *duration*2/3, networkFaults, objectFaults, poolFaults, processFaults)
	s.converge()
	s.depopulate()

	// Growth shows only within one process, so the second storm ends none.
	leader, _ := s.awaitLeader()
	pid := leader.PID()
	s.idle(leader)
	before := s.measure(leader, "before")
	s.populate(2)
	s.storm(2, *duration/3, networkFaults, objectFaults, poolFaults)
	s.converge()
	s.logf("%d watches are open, and were %d with no Balancer", len(s.proxy.Watches()), len(s.idleWatches))
	s.depopulate()
	if leader.PID() != pid {
		t.Fatalf("the leader ended with no fault to end it: see %s", leader.LogFile)
	}
	s.idle(leader)
	s.expectNoGrowth(leader, before)
}

func start(t *testing.T) *soak {
	s := &soak{T: t, began: time.Now(), lives: map[string]int{}, observer: newObserver()}
	s.ctx, s.cancel = context.WithCancel(t.Context())
	var err error
	s.cluster, err = cluster.Start(s.ctx, cluster.Options{Name: "soak"})
	s.must(err)
	t.Cleanup(func() {
		if err := s.cluster.Stop(); err != nil {
			t.Error(err)
		}
	})
	s.must(s.cluster.Install(s.ctx))
	s.must(s.cluster.EnsureNamespace(s.ctx, namespace))
	s.must(fixture.Pool{Client: s.cluster.Client, Name: "soak"}.Add(s.ctx, fixture.Unlimited))
	s.kubectl("apply", "-f", "widgets.yaml")
	s.spot = fixture.Pool{Client: s.cluster.Client, Name: "spot", Reserved: true}
	s.must(s.spot.Add(s.ctx, fixture.Unlimited))
	s.openArena()
	for i := range *balancers {
		for _, name := range targetsOf(i) {
			s.createTarget(name, 0)
		}
		s.observer.ledgers[nameOf(i)] = &ledger{}
	}
	s.createWorkloads()
	s.moveTenantIn()
	etcd := s.connectToEtcd()
	t.Cleanup(func() {
		s.background.Wait()
		s.report()
	})
	s.background.Go(func() { s.abortOn(s.observer.follow(s.ctx, etcd)) })
	s.background.Go(func() { wait.UntilWithContext(s.ctx, s.operateWidgets, 250*time.Millisecond) })

	s.proxy, err = proxy.Start(s.cluster.Config, *seed)
	s.must(err)
	t.Cleanup(s.proxy.Close)
	kubeconfig, err := s.cluster.KubeconfigFor(s.ctx, cluster.ControllerNamespace, cluster.ControllerAccount)
	s.must(err)
	s.must(s.proxy.Redirect(kubeconfig))
	webhooks, undo, err := s.cluster.SteerThrough(s.ctx, poolsNamespace, len(s.instances))
	s.must(err)
	t.Cleanup(func() { _ = undo() }) // the cluster goes next
	s.instances = [2]*instance{s.startInstance("first", kubeconfig, webhooks[0]), s.startInstance("second", kubeconfig, webhooks[1])}
	s.awaitLeader()
	// Both watch the Secret, Balancers and claims, and the leader PoolDrains and policies too. Either may be the last to start.
	s.eventually("see the first watches", func() error {
		if s.idleWatches = s.proxy.Watches(); len(s.idleWatches) < 3*len(s.instances)+2 {
			return fmt.Errorf("have only %v", s.idleWatches)
		}
		return nil
	})
	return s
}

func (s *soak) connectToEtcd() *clientv3.Client {
	text, err := os.ReadFile(filepath.Join(s.cluster.Dir, "kwokctl.yaml"))
	s.must(err)
	var config struct{ Options struct{ EtcdPort int } }
	s.must(yaml.NewYAMLOrJSONDecoder(bytes.NewReader(text), len(text)).Decode(&config))
	etcd, err := clientv3.New(clientv3.Config{Endpoints: []string{fmt.Sprint("127.0.0.1:", config.Options.EtcdPort)}})
	s.must(err)
	s.Cleanup(func() { _ = etcd.Close() })
	return etcd
}

// storm changes Balancers while each list of faults runs in shuffled rounds: one
// whole round at least, and then for as long as time remains or another list's first round lasts.
func (s *soak) storm(number uint64, length time.Duration, lists ...[]fault) {
	end := time.Now().Add(length)
	var faults, changes sync.WaitGroup
	var unfinished atomic.Int64
	unfinished.Store(int64(len(lists)))
	for i, list := range lists {
		random := rand.New(rand.NewPCG(*seed, number<<8+uint64(i)+1))
		faults.Go(func() {
			for round := 0; ; round++ {
				for _, j := range random.Perm(len(list)) {
					if s.ctx.Err() != nil || round > 0 && unfinished.Load() == 0 && time.Now().After(end) {
						return
					}
					s.logf("%s", list[j].name)
					list[j].run(s, random)
				}
				if round == 0 {
					unfinished.Add(-1)
				}
			}
		})
	}
	ctx, calm := context.WithCancel(s.ctx)
	random := rand.New(rand.NewPCG(*seed, number<<8))
	changes.Go(func() { wait.UntilWithContext(ctx, func(context.Context) { s.change(random) }, changePeriod) })
	players := rand.New(rand.NewPCG(*seed, number<<8+0xff))
	changes.Go(func() { wait.UntilWithContext(ctx, func(context.Context) { s.play(players) }, 3*changePeriod) })
	studio := rand.New(rand.NewPCG(*seed, number<<8+0xfb))
	changes.Go(func() { wait.UntilWithContext(ctx, func(context.Context) { s.preferFleet(studio) }, 30*changePeriod) })
	owners := rand.New(rand.NewPCG(*seed, number<<8+0xfe))
	changes.Go(func() { wait.UntilWithContext(ctx, func(context.Context) { s.changeWorkload(owners) }, 5*changePeriod) })
	platform := rand.New(rand.NewPCG(*seed, number<<8+0xfd))
	changes.Go(func() {
		wait.UntilWithContext(ctx, func(context.Context) { s.changePolicy(platform) }, 25*changePeriod)
	})
	tenant := rand.New(rand.NewPCG(*seed, number<<8+0xfc))
	changes.Go(func() { wait.UntilWithContext(ctx, func(context.Context) { s.misbehave(tenant) }, 3*changePeriod) })
	faults.Wait()
	calm()
	changes.Wait()
	s.must(s.ctx.Err())
	s.logf("the faults have stopped")
	s.recoverInPlay(players)
}

func (s *soak) converge() {
	s.eventually("converge", func() error {
		var list v1alpha1.BalancerList
		if err := s.cluster.Client.List(s.ctx, &list); err != nil {
			return err
		}
		if len(list.Items) != *balancers+workloads()+policed+tenantServices+1 {
			return fmt.Errorf("there are %d Balancers", len(list.Items))
		}
		for _, b := range list.Items {
			if b.Namespace == tenantNamespace {
				if err := tenantContained(&b); err != nil {
					return err
				}
				continue
			}
			placed := s.observer.placed
			if b.Name == arena {
				placed = s.served
			} else if b.Namespace == poolsNamespace {
				placed = s.spread
			}
			err := placed(&b)
			if err == nil && (b.Status.ObservedGeneration != b.Generation || !meta.IsStatusConditionTrue(b.Status.Conditions, v1alpha1.ConditionReady)) {
				err = errors.New("it is at its goal but not Ready")
			}
			if err != nil {
				b.ManagedFields = nil
				stored, _ := json.Marshal(b)
				return fmt.Errorf("%s: %w\n%s", b.Name, err, stored)
			}
		}
		return s.policyAtGoal()
	})
	s.must(s.ctx.Err())
	s.logf("converged")
}

func (s *soak) report() {
	writes := 0
	for name, l := range s.observer.ledgers {
		writes += l.writes
		for _, violation := range l.violations {
			s.Errorf("%s: %s", name, violation)
		}
	}
	o, handIns := s.observer, 0
	for name, l := range o.workloads {
		handIns += l.handIns
		for _, violation := range l.violations {
			s.Errorf("%s: %s", name, violation)
		}
	}
	if s.logf("%d standbys were handed in", handIns); handIns == 0 {
		s.Error("no pod of a workload was moved")
	}
	for _, violation := range o.sessions.violations {
		s.Error(violation)
	}
	s.logf("checked %d changes, %d of them writes to /scale; %d Balancers were deleted, and %d matches played, %d of them for claims",
		o.events, writes, o.deleted, len(o.sessions.servers), o.sessions.claimed())
	s.logf("%d statuses showed a block, %d an evacuation and %d a drain", o.blocked.Load(), o.evacuating.Load(), o.drained.Load())
	if o.sessions.claimed() == 0 {
		s.Error("no claim was served")
	}
}

func (s *soak) eventually(what string, try func() error) { s.within(patience, what, try) }

func (s *soak) within(limit time.Duration, what string, try func() error) {
	var last error
	slow := time.After(30 * time.Second)
	if wait.PollUntilContextTimeout(s.ctx, 300*time.Millisecond, limit, true, func(context.Context) (bool, error) {
		last = try()
		select {
		case <-slow:
			s.logf("still trying to %s: %v", what, last)
		default:
		}
		return last == nil, nil
	}) != nil {
		s.abortOn(fmt.Errorf("could not %s: %w", what, last))
	}
}

// must ends the soak, and may be called only by the test's own goroutine.
func (s *soak) must(err error) {
	if s.abortOn(err); s.ctx.Err() != nil {
		s.FailNow()
	}
}

// abortOn reports the first error, and cuts short whatever is still going on.
func (s *soak) abortOn(err error) {
	if err != nil && s.ctx.Err() == nil {
		s.Error(err)
		s.cancel()
	}
}

func (s *soak) logf(format string, args ...any) {
	s.Helper()
	s.Logf("%5.1f s  %s", time.Since(s.began).Seconds(), fmt.Sprintf(format, args...))
}
