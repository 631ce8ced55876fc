package e2e

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"syscall"
	"testing"

	"github.com/evenkeel/evenkeel/e2e/internal/cluster"
)

func TestControllerThatCannotListStillStops(t *testing.T) {
	run(t, func(s *scenario) {
		s.kubectl("create", "serviceaccount", "powerless")
		kubeconfig, err := s.cluster.KubeconfigFor(s.ctx, s.ns, "powerless")
		s.must(err)
		process, err := s.cluster.StartController(s.ctx, cluster.ControllerOptions{Name: "powerless", Kubeconfig: kubeconfig})
		s.must(err)
		s.Cleanup(func() { s.must(process.Kill()) })
		s.eventually(func() error {
			if log, _ := os.ReadFile(process.LogFile); !mentions(string(log), "forbidden") {
				return errors.New("the log does not say what is forbidden")
			}
			return nil
		})

		s.must(process.Signal(syscall.SIGTERM))
		s.eventually(func() error {
			select {
			case <-process.Exited():
				return nil
			default:
				return errors.New("it is still running")
			}
		})
	})
}

func TestEveryLineOfTheLogIsJSON(t *testing.T) {
	run(t, func(s *scenario) {
		port, err := cluster.FreePort()
		s.must(err)
		address := fmt.Sprint("127.0.0.1:", port)
		start := func(name string) *cluster.Controller {
			process, err := s.cluster.StartController(s.ctx, cluster.ControllerOptions{Name: s.ns + name, Args: []string{"--namespace", s.ns + "-none", "--metrics-bind-address", address}})
			s.must(err)
			s.Cleanup(func() { s.must(process.Kill()) })
			return process
		}
		first := start("-first")
		s.eventually(func() error {
			// A probe of the port, or a scraper that speaks no TLS.
			if connection, err := net.Dial("tcp", address); err == nil {
				s.must(connection.Close())
			}
			if log, _ := os.ReadFile(first.LogFile); !mentions(string(log), "TLS handshake error") {
				return errors.New("no handshake has failed")
			}
			return nil
		})
		// The port is taken, so this one ends with an error.
		second := start("-second")
		<-second.Exited()
		for _, process := range []*cluster.Controller{first, second} {
			s.must(process.Kill())
			log, err := os.ReadFile(process.LogFile)
			s.must(err)
			for line := range bytes.Lines(log) {
				if !json.Valid(line) {
					s.Errorf("%s has the line %s", process.LogFile, line)
				}
			}
		}
	})
}
