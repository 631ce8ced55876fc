package twins

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/e2e/internal/cluster"
	"github.com/evenkeel/evenkeel/e2e/internal/proxy"
)

// timeouts are a Balancer's fallback, in seconds.
type timeouts struct{ startup, unschedulable, returnAfter int64 }

// initTimeouts are those that init writes.
var initTimeouts = timeouts{startup: 180, unschedulable: 30, returnAfter: 30}

func seconds(n int64) time.Duration { return time.Duration(n) * time.Second }

// adopt is the event that applies the Balancer.
func adopt() event {
	return event{name: "adopt", do: func(ctx context.Context, s *side) error {
		if !s.managed {
			return nil
		}
		return s.applyBalancer(ctx, app)
	}}
}

func deleteBalancer(name string) event {
	return event{name: "delete Balancer " + name, do: func(ctx context.Context, s *side) error {
		if !s.managed {
			return nil
		}
		return shared.Client.Delete(ctx, &v1alpha1.Balancer{ObjectMeta: s.meta(name)})
	}}
}

// applyBalancer applies what init writes for a Deployment, and returns once the controller has taken it on.
func (s *side) applyBalancer(ctx context.Context, deployment string) error {
	var complaints bytes.Buffer
	cmd := exec.CommandContext(ctx, *pluginBinary, "init", deployment, "--namespace", s.name, "--preset", s.fleet.preset.name)
	cmd.Env, cmd.Stderr = shared.Env(), &complaints
	text, err := cmd.Output()
	if err != nil {
		return fmt.Errorf("init: %w: %s", err, &complaints)
	}
	balancer := &unstructured.Unstructured{}
	if err := yaml.NewYAMLToJSONDecoder(bytes.NewReader(text)).Decode(balancer); err != nil {
		return err
	}
	if s.own != nil {
		balancer.SetLabels(map[string]string{apartLabel: "true"})
	}
	if s.shortened != (timeouts{}) {
		for field, value := range map[string]int64{
			"startupTimeoutSeconds": s.shortened.startup, "unschedulableTimeoutSeconds": s.shortened.unschedulable, "returnAfterSeconds": s.shortened.returnAfter,
		} {
			if unstructured.RemoveNestedField(balancer.Object, "spec", "policy", "fallback", field); value > 0 {
				err = errors.Join(err, unstructured.SetNestedField(balancer.Object, value, "spec", "policy", "fallback", field))
			}
		}
	}
	// The first pairs can come before the webhook's certificate.
	var refusal error
	if errors.Join(err, wait.PollUntilContextTimeout(ctx, time.Second, setUpLimit, true, func(ctx context.Context) (bool, error) {
		refusal = shared.Client.Create(ctx, balancer)
		return !apierrors.IsInternalError(refusal), nil
	})) != nil {
		return fmt.Errorf("apply the Balancer: %w", errors.Join(err, refusal))
	} else if refusal != nil {
		return finding{refused, refusal.Error()}
	}
	return wait.PollUntilContextTimeout(ctx, 200*time.Millisecond, setUpLimit, false, func(ctx context.Context) (bool, error) {
		var seen v1alpha1.Balancer
		err := shared.Client.Get(ctx, client.ObjectKeyFromObject(balancer), &seen)
		return meta.IsStatusConditionTrue(seen.Status.Conditions, v1alpha1.ConditionBalancing), err
	})
}

// ownController serves one namespace, so that what befalls it hits no other pair.
type ownController struct {
	process *cluster.Controller
	front   *proxy.Proxy
	undo    func() error
}

func (s *side) startOwnController(ctx context.Context) error {
	flags, undo, err := shared.SteerThrough(ctx, s.name, 1)
	if err != nil {
		return err
	}
	front, err := proxy.Start(shared.Config, 0)
	if err != nil {
		return err
	}
	process, err := startBehind(ctx, front, s.name, append(flags[0], "--namespace", s.name)...)
	if err == nil {
		s.own = &ownController{process: process, front: front, undo: undo}
	}
	return err
}

func (c *ownController) stop() error {
	defer c.front.Close()
	return errors.Join(c.process.Kill(), c.undo())
}

// outage is an event that befalls the managed copy's own controller, and is over after a while. A pair has at most one.
func outage(name string, lasts time.Duration, mark func(*frame, bool), begin, end func(*ownController) error) event {
	return event{name: fmt.Sprintf("%s for %s", name, lasts), hitsController: true, do: func(ctx context.Context, s *side) error {
		if s.own == nil {
			return nil
		}
		s.record(func(f *frame) { mark(f, true) })
		s.chore(ctx, func() error {
			if !sleep(ctx, lasts) {
				return nil
			}
			defer s.record(func(f *frame) { mark(f, false) })
			return end(s.own)
		})
		return begin(s.own)
	}}
}

func loseController(lasts time.Duration) event {
	return outage("lose the controller", lasts, func(f *frame, on bool) { f.controllerLost = on },
		func(c *ownController) error { return c.process.Kill() }, func(c *ownController) error { return c.process.Start() })
}

// failReads fails the lists and watches of one resource.
func failReads(resource string, lasts time.Duration) event {
	return outage("fail reads of "+resource, lasts, func(f *frame, on bool) { f.readsFail = on },
		func(c *ownController) error {
			c.front.Set(proxy.Fault{Kind: proxy.Fail, Share: 1, Match: func(path string) bool { return strings.HasSuffix(path, "/"+resource) }})
			c.front.Cut()
			return nil
		},
		func(c *ownController) error {
			defer c.front.Set(proxy.Fault{})
			if c.front.Hits() == 0 {
				return fmt.Errorf("the controller made no read of %s that could fail", resource)
			}
			return nil
		})
}

// judgeIncidents holds what the Balancer says of its shortages, at rest, against what the pod watch has seen.
func (p *pair) judgeIncidents(ctx context.Context, c *comparison) error {
	var b v1alpha1.Balancer
	if err := shared.Client.Get(ctx, client.ObjectKey{Namespace: p.managed.name, Name: app}, &b); err != nil {
		return client.IgnoreNotFound(err)
	}
	short := func(f frame) bool {
		return f.desired > f.count(func(p pod) bool {
			_, there := f.node(p.node)
			return p.available() && p.replica && there && !slices.ContainsFunc(f.away, func(n node) bool { return n.name == p.node })
		})
	}
	for _, i := range b.Status.Incidents {
		if i.FewestAvailable < i.WantedReplicas && !slices.ContainsFunc(c.managed, short) || i.ShortReplicas > 0 && !short(c.managed.last()) {
			c.fault(falseIncident, time.Now(), fmt.Sprintf("the Balancer has recorded %+v", i))
		}
	}
	return nil
}
