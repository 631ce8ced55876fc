package pool

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"k8s.io/client-go/util/workqueue"

	"github.com/evenkeel/evenkeel/internal/kube"
	"github.com/evenkeel/evenkeel/internal/room"
)

// writes is a plan's actions, sorted by kind.
type writes struct {
	*Census
	left []Action
}

// take takes the actions, those of one kind side by side. It stops after the first kind in which one fails.
func (w writes) take(ctx context.Context, atOnce int, now func() time.Time) room.Written {
	written := room.Written{Whole: true}
	for len(w.left) > 0 {
		kind := w.left[0].Kind
		n := slices.IndexFunc(w.left, func(a Action) bool { return a.Kind != kind })
		if n < 0 {
			n = len(w.left)
		}
		batch, errs := w.left[:n], make([]error, n)
		workqueue.ParallelizeUntil(context.WithoutCancel(ctx), atOnce, n, func(i int) { errs[i] = w.store.Do(ctx, w.Workload, batch[i]) })
		if w.left = w.left[n:]; kind == Consult {
			w.heed(batch, errs, &written, now())
			continue
		}
		written.News = append(written.News, w.news(batch, errs)...)
		for i, a := range batch {
			if errs[i] == nil {
				w.Losses = w.Losses.After(a)
			}
		}
		if i := slices.IndexFunc(errs, failed); i >= 0 {
			w.noteFailure(kind, errs[i], now())
			return room.Written{News: written.News, Wake: cmp.Or(written.Wake, now().Add(room.FirstRetry))}
		}
		delete(w.failures, kind)
		if written.Raced = errors.Join(errs...); written.Raced != nil {
			written.Whole = false
			break
		}
	}
	return written
}

func failed(err error) bool { return err != nil && !kube.Raced(err) }

// noteFailure lets the first error of a run stand. A later one differs by a pod's name, and would change the status each time.
func (c *Census) noteFailure(kind Kind, err error, now time.Time) {
	if c.failures == nil {
		c.failures = map[Kind]room.Failure{}
	}
	last := c.failures[kind]
	c.failures[kind] = last.Again(cmp.Or(last.Err, err), false, now)
}

// heed notes the answers to some dry runs, and drops the later actions that would remove a pod that has to stay.
func (w *writes) heed(asked []Action, errs []error, written *room.Written, now time.Time) {
	for i, a := range asked {
		if errs[i] != nil && a.Victim != "" {
			written.Whole, w.left = false, spare(a.Pod, w.left)
		}
		if errs[i] != nil || a.Victim == "" {
			// The answer changes the plan, and no watch says so.
			written.Wake = now
		}
		w.Refusals = w.Refusals.After(a.Pod.UID, errs[i], now)
	}
}
