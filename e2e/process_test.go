package e2e

import (
	"errors"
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
