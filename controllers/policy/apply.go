package policy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/evenkeel/evenkeel/internal/kube"
	"github.com/evenkeel/evenkeel/internal/kube/pace"
	"github.com/evenkeel/evenkeel/internal/policy"
)

const (
	// atOnce is how many Balancers are written at the same time. The webhook makes dry runs for each.
	atOnce = 8
	// The wait before a refused write is made again doubles, from firstRetry to longestRetry.
	firstRetry, longestRetry = 5 * time.Second, 5 * time.Minute
)

type refusal struct {
	policy.Refusal
	count int
}

// refused also forgets the refusals of writes that have long not been wanted.
func (c *controller) refused() map[string]policy.Refusal {
	maps.DeleteFunc(c.refusals, func(_ string, r refusal) bool { return time.Since(r.RetryAt) > longestRetry })
	all := map[string]policy.Refusal{}
	for key, r := range c.refusals {
		all[key] = r.Refusal
	}
	return all
}

// apply returns when the next pass is due, if a write was refused or came too late.
func (c *controller) apply(ctx context.Context, writes []policy.Write) (retry time.Time, err error) {
	errs := make([]error, len(writes))
	workqueue.ParallelizeUntil(context.WithoutCancel(ctx), atOnce, len(writes), func(i int) { errs[i] = c.write(ctx, writes[i]) })
	for i, w := range writes {
		key, failure := client.ObjectKeyFromObject(cmp.Or(w.After, w.Before)).String(), errs[i]
		switch last := c.refusals[key]; {
		case failure == nil:
			delete(c.refusals, key)
		case kube.Raced(failure), apierrors.IsAlreadyExists(failure):
			// The cache is behind, and brings a pass when it catches up.
		case kube.Refused(failure) && !apierrors.IsTooManyRequests(failure) && w.Version != "":
			if last.Version != w.Version {
				last.count = 0
			}
			now := time.Now()
			c.refusals[key] = refusal{policy.Refusal{Version: w.Version, Message: failure.Error(), RetryAt: now.Add(pace.BackOff(firstRetry, last.count, longestRetry))}, last.count + 1}
			retry = now
		default:
			err = errors.Join(err, fmt.Errorf("balancer %s: %w", key, failure))
		}
	}
	return retry, err
}

func (c *controller) write(ctx context.Context, w policy.Write) (err error) {
	b := cmp.Or(w.After, w.Before).DeepCopy()
	var did string
	switch {
	case w.After == nil:
		did, err = "Deleted a Balancer that no policy wants", c.Client.Delete(ctx, b, client.Preconditions{UID: &b.UID, ResourceVersion: &b.ResourceVersion})
	case w.Before == nil:
		did, err = "Created a Balancer", c.Client.Create(ctx, b)
	case w.Edits() && w.After.Status.BalancerPolicy == "":
		did, err = "Left a Balancer to its owner", c.Client.Update(ctx, b)
	case w.Edits():
		did, err = "Gave a Balancer its policy's template", c.Client.Update(ctx, b)
	}
	if err != nil {
		return err
	}
	if did != "" {
		log.FromContext(ctx).Info(did, "namespace", b.Namespace, "balancer", b.Name)
	}
	if w.After == nil || w.Before != nil && w.Before.Status.BalancerPolicy == w.After.Status.BalancerPolicy {
		return nil
	}
	// The Balancer's own first pass writes the status at the same moment, so this goes by the UID and not by the version.
	mark := fmt.Appendf(nil, `{"metadata": {"uid": %q}, "status": {"balancerPolicy": %q}}`, b.UID, w.After.Status.BalancerPolicy)
	return c.Client.Status().Patch(ctx, b, client.RawPatch(types.MergePatchType, mark))
}
