package soak

import (
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"syscall"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evenkeel/evenkeel/e2e/internal/proxy"
)

// fault does its harm, waits until that has taken effect, and undoes it.
type fault struct {
	name string
	run  func(*soak, *rand.Rand)
}

// The faults of one list follow each other, and overlap with those of the other lists.
var (
	processFaults = []fault{
		{"kill the leader", (*soak).killLeader},
		{"freeze the leader", (*soak).freezeLeader},
		{"restart the API server", (*soak).restartAPIServer},
	}
	networkFaults = []fault{
		throughProxy(proxy.DelayWatches, 1, 2*time.Second),
		throughProxy(proxy.Drop, 0.05, 0),
		throughProxy(proxy.Throttle, 0.4, 0),
		throughProxy(proxy.Conflict, 0.4, 0),
		throughProxy(proxy.Fail, 0.4, 0),
		throughProxy(proxy.LoseReply, 0.4, 0),
	}
	objectFaults = []fault{
		{"recreate targets", (*soak).recreateTargets},
		{"recreate Balancers", (*soak).recreateBalancers},
		{"remove the Widget CRD", (*soak).removeCRD},
		withdraw("evenkeel-controller"),
		withdraw("evenkeel-custom-targets"),
	}
)

func (s *soak) killLeader(*rand.Rand) {
	leader, _ := s.awaitLeader()
	s.abortOn(leader.Kill())
	s.awaitLeader()
}

func (s *soak) freezeLeader(*rand.Rand) {
	leader, standby := s.awaitLeader()
	exited := leader.Exited()
	s.abortOn(leader.Signal(syscall.SIGSTOP))
	s.eventually("see the standby take over", standby.leads)
	s.abortOn(leader.Signal(syscall.SIGCONT))
	select {
	case <-exited:
	case <-time.After(patience):
		s.abortOn(errors.New("the thawed leader is still running without the Lease"))
	}
}

func (s *soak) restartAPIServer(*rand.Rand) {
	s.awaitLeader()
	s.observer.shaken.Store(time.Now().Unix())
	s.abortOn(s.cluster.RestartAPIServer(s.ctx, time.Second))
	s.observer.shaken.Store(time.Now().Unix())
}

// throughProxy spares the Lease, so that one process lives long enough to show a leak.
func throughProxy(kind proxy.Kind, share float64, delay time.Duration) fault {
	return fault{"proxy: " + string(kind), func(s *soak, random *rand.Rand) {
		s.proxy.Set(proxy.Fault{Kind: kind, Share: share, Delay: delay, Match: func(path string) bool { return !strings.Contains(path, "/leases") }})
		s.awaitHit(s.proxy.Hits, 0)
		s.linger(random)
		s.proxy.Set(proxy.Fault{})
	}}
}

func withdraw(name string) fault {
	return fault{"withdraw " + name, func(s *soak, random *rand.Rand) {
		binding, before := &rbacv1.ClusterRoleBinding{}, s.proxy.Forbidden()
		s.eventually("read "+name, func() error { return s.cluster.Client.Get(s.ctx, client.ObjectKey{Name: name}, binding) })
		s.delete(binding)
		s.awaitHit(s.proxy.Forbidden, before)
		s.linger(random)
		binding.UID, binding.ResourceVersion = "", ""
		s.create(binding)
		s.linger(random)
	}}
}

func (s *soak) recreateTargets(random *rand.Rand) {
	var names []string
	for _, i := range random.Perm(*balancers)[:(*balancers+3)/4] {
		names = append(names, pick(random, targetsOf(i)...))
	}
	for _, name := range names {
		s.deleteTarget(name)
	}
	// The first returns at once, so that the controller may never see it gone.
	s.createTarget(names[0], random.Int32N(4))
	s.linger(random)
	for _, name := range names[1:] {
		s.createTarget(name, random.Int32N(4))
	}
}

// recreateBalancers deletes some in the middle of whatever they do, with their targets, as to uninstall a service would.
func (s *soak) recreateBalancers(random *rand.Rand) {
	for n, i := range random.Perm(*balancers)[:(*balancers+3)/4] {
		b := randomBalancer(random, i)
		s.delete(b)
		for _, name := range targetsOf(i) {
			s.deleteTarget(name)
			s.createTarget(name, random.Int32N(4))
		}
		// The others return at once, so that the controller may never see them gone.
		if n == 0 {
			s.linger(random)
		}
		s.create(b)
	}
}

func (s *soak) removeCRD(random *rand.Rand) {
	var names []string
	for i := range *balancers {
		names = append(names, slices.DeleteFunc(targetsOf(i), func(name string) bool { return !isWidget(name) })...)
	}
	s.kubectl("delete", "crd", "widgets."+widgetKind.Group, "--ignore-not-found")
	for _, name := range names {
		s.deleteTarget(name)
	}
	s.linger(random)
	s.kubectl("apply", "-f", "widgets.yaml")
	for _, name := range names {
		s.createTarget(name, random.Int32N(4))
	}
}

func (s *soak) awaitHit(count func() int, before int) {
	s.eventually("see the fault strike the controller", func() error {
		if count() == before {
			return errors.New("no request has met it")
		}
		return nil
	})
}

func (s *soak) linger(random *rand.Rand) {
	time.Sleep(time.Duration(1000+random.IntN(4000)) * time.Millisecond)
}
