package policy

import (
	"context"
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
	// catchUp is about how long the cache takes to show a write.
	catchUp = 50 * time.Millisecond
	// The wait before a write is made again doubles. After a refusal, little is likely to change soon.
	firstRetry, longestRetry               = time.Second, time.Minute
	firstAfterRefusal, longestAfterRefusal = 5 * time.Second, 5 * time.Minute
)

// apply returns when the next pass is due, if a write has failed or has come too late, or if there may be more.
func (c *controller) apply(ctx context.Context, writes []policy.Write) (retry time.Time) {
	errs, made := make([]error, len(writes)), make([]bool, len(writes))
	workqueue.ParallelizeUntil(ctx, atOnce, len(writes), func(i int) { errs[i], made[i] = c.write(ctx, writes[i]), true })
	now := time.Now()
	if len(writes) >= policy.MostWrites {
		// The writes would bring a pass too, but only with the batched news, up to a second later.
		retry = now.Add(catchUp)
	}
	for i, w := range writes {
		switch key, err := client.ObjectKeyFromObject(w.Balancer()), errs[i]; {
		case !made[i]:
			retry = now
		case err == nil:
			delete(c.failures, key.String())
		case kube.Raced(err), apierrors.IsAlreadyExists(err):
			// The cache is behind, and brings a pass when it catches up.
		default:
			log.FromContext(ctx).Error(err, "Could not write a policy's Balancer", "namespace", key.Namespace, "balancer", key.Name)
			c.failures[key.String()], retry = again(c.failures[key.String()], w, err, now), now
		}
	}
	// These writes have long not been wanted.
	maps.DeleteFunc(c.failures, func(_ string, f policy.Failure) bool { return now.Sub(f.RetryAt) > longestAfterRefusal })
	return retry
}

// again is the failure that stands after one more.
func again(last policy.Failure, w policy.Write, err error, now time.Time) policy.Failure {
	if last.Version != w.Version {
		last.Count = 0
	}
	f := policy.Failure{Version: w.Version, Message: err.Error(), Refused: kube.Refused(err) && !apierrors.IsTooManyRequests(err), Count: last.Count + 1}
	if f.RetryAt = now.Add(pace.BackOff(firstRetry, last.Count, longestRetry)); f.Refused {
		f.RetryAt = now.Add(pace.BackOff(firstAfterRefusal, last.Count, longestAfterRefusal))
	}
	return f
}

func (c *controller) write(ctx context.Context, w policy.Write) (err error) {
	b := w.Balancer().DeepCopy()
	var did string
	switch {
	case w.After == nil:
		did, err = "Deleted a Balancer that no policy wants", c.Client.Delete(ctx, b, client.Preconditions{UID: &b.UID, ResourceVersion: &b.ResourceVersion})
	case w.Before == nil:
		did, err = "Created a Balancer", c.Client.Create(ctx, b)
	case w.Edits() && w.After.Status.BalancerPolicy == "":
		did, err = "Left a Balancer to its owner", c.Client.Update(ctx, b)
	case w.Edits() && len(w.After.ManagedFields) > 0:
		did, err = "Took a restored Balancer back", c.Client.Update(ctx, b)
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
