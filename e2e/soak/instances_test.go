package soak

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/evenkeel/evenkeel/e2e/internal/cluster"
)

// instance is one of the two controllers. Like a pod's container, it is started again whenever it ends.
type instance struct {
	*cluster.Controller
	metrics, pprof string
}

func (s *soak) startInstance(name, kubeconfig string, webhook []string) *instance {
	in := &instance{metrics: s.freeAddress(), pprof: s.freeAddress()}
	program := "balancer-controller"
	if *race {
		program += "-race"
	}
	var err error
	in.Controller, err = s.cluster.StartController(s.ctx, cluster.ControllerOptions{
		Name: name, Binary: cluster.Path(".build", "bin", program), Kubeconfig: kubeconfig, Env: []string{sampling},
		Args: append([]string{
			"--leader-elect", "--leader-election-namespace", cluster.ControllerNamespace, "-v", "1",
			"--metrics-bind-address", in.metrics, "--metrics-secure=false", "--pprof-bind-address", in.pprof,
		}, webhook...),
	})
	s.must(err)
	s.background.Go(func() {
		wait.UntilWithContext(s.ctx, func(context.Context) {
			select {
			case <-in.Exited():
				s.abortOn(in.Start())
			default:
			}
		}, time.Second)
	})
	return in
}

func (s *soak) freeAddress() string {
	port, err := cluster.FreePort()
	s.must(err)
	return fmt.Sprint("127.0.0.1:", port)
}

// awaitLeader waits until one instance leads and the other stands by.
func (s *soak) awaitLeader() (leader, standby *instance) {
	leader, standby = s.instances[0], s.instances[1]
	s.eventually("find a leader and a standby", func() error {
		if leader.leads() != nil {
			leader, standby = standby, leader
		}
		return errors.Join(leader.leads(), standby.reports(`leader_election_master_status{name="evenkeel"}`, 0))
	})
	return leader, standby
}

func (in *instance) leads() error {
	return in.reports(`leader_election_master_status{name="evenkeel"}`, 1)
}

func (in *instance) reports(name string, want float64) error {
	got, err := in.metric(name)
	if err == nil && got != want {
		err = fmt.Errorf("%s is %v", name, got)
	}
	return err
}

func (in *instance) metric(name string) (float64, error) {
	page, err := fetch(in.metrics + "/metrics")
	if err != nil {
		return 0, err
	}
	match := regexp.MustCompile(`(?m)^` + regexp.QuoteMeta(name) + ` (.*)$`).FindSubmatch(page)
	if match == nil {
		return 0, fmt.Errorf("%s has no %q", in.metrics, name)
	}
	return strconv.ParseFloat(string(match[1]), 64)
}

// scraper keeps no connection open, since each would add to the goroutines that it reads,
// and asks for no compression, whose buffers would add to the heap.
var scraper = http.Client{Timeout: 20 * time.Second, Transport: &http.Transport{DisableKeepAlives: true, DisableCompression: true}}

func fetch(address string) ([]byte, error) {
	response, err := scraper.Get("http://" + address)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	return io.ReadAll(response.Body)
}
