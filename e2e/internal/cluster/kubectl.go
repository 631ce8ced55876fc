package cluster

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

// Kubectl runs kubectl and returns what it printed, warnings included.
func (c *Cluster) Kubectl(ctx context.Context, args ...string) (string, error) {
	return c.KubectlWithInput(ctx, "", args...)
}

// KubectlWithInput is Kubectl with text on standard input, for `apply -f -`.
func (c *Cluster) KubectlWithInput(ctx context.Context, input string, args ...string) (string, error) {
	cmd := c.KubectlCommand(ctx, args...)
	cmd.Stdin = strings.NewReader(input)
	out, err := cmd.CombinedOutput()
	if err != nil {
		err = fmt.Errorf("kubectl %s: %w: %s", strings.Join(args, " "), err, out)
	}
	return string(out), err
}

// KubectlCommand prepares kubectl for this cluster. It finds plugins in .build/bin.
func (c *Cluster) KubectlCommand(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, c.KubectlPath(), args...)
	cmd.Env = c.Env()
	return cmd
}

// KubectlPath returns conda-forge's kubectl, the one that kwokctl downloaded, the one built for kind, or the user's.
func (c *Cluster) KubectlPath() string {
	for _, path := range []string{kubernetesProgram("kubectl"), kwokPath(c.Name, "bin", "kubectl"), Path(".build", "bin", "kubectl")} {
		if exists(path) {
			return path
		}
	}
	path, _ := exec.LookPath("kubectl")
	return cmp.Or(path, "kubectl")
}

// Env is the environment in which a client program talks to this cluster and
// leaves the user's own settings alone.
func (c *Cluster) Env() []string { return environment(c.Name, c.Kubeconfig) }

func environment(name, kubeconfig string) []string {
	path := []string{Path(".build", "bin"), Path(".build", "k8s", "bin"), os.Getenv("PATH")}
	env := os.Environ()
	if testing.Testing() {
		// Tests run many programs at once. One that may use every core spends a fifth of its time looking for work.
		env = append(env, fmt.Sprint("GOMAXPROCS=", max(1, runtime.NumCPU()/2)))
	}
	return append(env,
		"PATH="+strings.Join(path, string(os.PathListSeparator)),
		"KUBECONFIG="+kubeconfig,
		"KUBECACHEDIR="+filepath.Join(dirOf(name), "cache"),
		"KUBERC=off",
		"KWOK_WORKDIR="+Path(".build", "kwok"),
		"KWOK_KUBE_VERSION="+kubernetesVersion,
	)
}
