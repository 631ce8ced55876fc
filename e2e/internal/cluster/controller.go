package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync"
	"syscall"

	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// The identity that config/rbac gives the controller.
const (
	ControllerNamespace = "evenkeel-system"
	ControllerAccount   = "evenkeel-controller"
	ControllerUser      = "system:serviceaccount:" + ControllerNamespace + ":" + ControllerAccount
)

// ControllerOptions describe a controller process. The zero value runs
// .build/bin/balancer-controller with nothing but --kubeconfig.
type ControllerOptions struct {
	Name       string // names its files; "controller" by default
	Binary     string
	Kubeconfig string // by default, one for the shipped ServiceAccount
	Args       []string
	Env        []string // beside this process's own
}

// Controller is a controller process that can be ended and started again.
type Controller struct {
	LogFile    string // of all its runs
	Kubeconfig string

	command, env []string
	pidFile      string

	mu      sync.Mutex
	process *os.Process
	exited  chan struct{}
}

// StartController runs the controller with the shipped permissions, which Install applies.
func (c *Cluster) StartController(ctx context.Context, opts ControllerOptions) (*Controller, error) {
	base := filepath.Join(c.Dir, cmp.Or(opts.Name, "controller"))
	binary := cmp.Or(opts.Binary, Path(".build", "bin", "balancer-controller"))
	if !exists(binary) {
		return nil, fmt.Errorf("%s is missing: run `make build`", binary)
	}
	if opts.Kubeconfig == "" {
		var err error
		if opts.Kubeconfig, err = c.KubeconfigFor(ctx, ControllerNamespace, ControllerAccount); err != nil {
			return nil, err
		}
	}
	p := &Controller{
		LogFile:    base + ".log",
		Kubeconfig: opts.Kubeconfig,
		command:    append([]string{binary, "--kubeconfig", opts.Kubeconfig}, opts.Args...),
		env:        append(os.Environ(), opts.Env...),
		pidFile:    base + ".pid",
	}
	return p, p.Start()
}

// KubeconfigFor writes a kubeconfig that acts as a ServiceAccount, and returns its path.
func (c *Cluster) KubeconfigFor(ctx context.Context, namespace, account string) (string, error) {
	const month = int64(30 * 24 * 60 * 60)
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: new(month)}}
	request, err := c.Clientset.CoreV1().ServiceAccounts(namespace).CreateToken(ctx, account, request, metav1.CreateOptions{})
	if err != nil {
		return "", fmt.Errorf("get a token for %s/%s: %w", namespace, account, err)
	}
	config, err := (&clientcmd.ClientConfigLoadingRules{ExplicitPath: c.Kubeconfig}).Load()
	if err != nil {
		return "", err
	}
	if err := clientcmdapi.MinifyConfig(config); err != nil {
		return "", err
	}
	config.AuthInfos = map[string]*clientcmdapi.AuthInfo{account: {Token: request.Status.Token}}
	config.Contexts[config.CurrentContext].AuthInfo = account
	file, err := os.CreateTemp(c.Dir, account+"-*.kubeconfig")
	if err != nil {
		return "", err
	}
	return file.Name(), errors.Join(file.Close(), clientcmd.WriteToFile(*config, file.Name()))
}

// Start runs the process again after it has ended.
func (p *Controller) Start() (err error) {
	log, err := os.OpenFile(p.LogFile, os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, log.Close()) }()
	cmd := exec.Command(p.command[0], p.command[1:]...)
	cmd.Env, cmd.Stdout, cmd.Stderr = p.env, log, log
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // it ends with its cluster, not with the terminal
	if err := cmd.Start(); err != nil {
		return err
	}
	err = os.WriteFile(p.pidFile, []byte(strconv.Itoa(cmd.Process.Pid)), 0o600)
	exited := make(chan struct{})
	go func() {
		_ = cmd.Wait() // being killed is its usual end
		_ = os.Remove(p.pidFile)
		close(exited)
	}()
	p.mu.Lock()
	defer p.mu.Unlock()
	p.process, p.exited = cmd.Process, exited
	return err
}

// Kill ends the process with SIGKILL and waits until it is gone.
func (p *Controller) Kill() error {
	if err := p.Signal(syscall.SIGKILL); err != nil && !errors.Is(err, os.ErrProcessDone) {
		return err
	}
	<-p.Exited()
	return nil
}

// Restart kills the process and starts another.
func (p *Controller) Restart() error {
	if err := p.Kill(); err != nil {
		return err
	}
	return p.Start()
}

// Signal sends a signal to the latest process.
func (p *Controller) Signal(signal os.Signal) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.process.Signal(signal)
}

// PID is the id of the latest process.
func (p *Controller) PID() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.process.Pid
}

// Exited is closed once the latest process has ended.
func (p *Controller) Exited() <-chan struct{} {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.exited
}
