package pass

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/balancer"
	"github.com/evenkeel/evenkeel/internal/kube"
	"github.com/evenkeel/evenkeel/internal/kube/pace"
)

const (
	// forgivenWrites is how many writes may fail in a row before other targets take over.
	forgivenWrites           = 2
	firstRetry, longestRetry = 250 * time.Millisecond, 15 * time.Second
)

// failure is a run of failed reads, or of failed writes, of one target.
type failure struct {
	err     error
	reading bool
	count   int
	retryAt time.Time
}

func (f failure) again(err error, reading bool, now time.Time) failure {
	if f.reading != reading {
		f.count = 0
	}
	return failure{err: err, reading: reading, count: f.count + 1, retryAt: now.Add(pace.BackOff(firstRetry, f.count, longestRetry))}
}

// judgeUnreadable freezes a target, and spaces the retries so that it cannot occupy the workers.
func (p *pass) judgeUnreadable(o *observed, last failure) {
	if !last.reading || !p.now.Before(last.retryAt) {
		last = last.again(o.err, true, p.cluster.Now())
	}
	p.failures[o.key] = last
	p.Set(last.retryAt)
	o.access, o.trouble = balancer.Frozen, v1alpha1.Cause{Reason: v1alpha1.ReasonUnreadable, Message: "cannot be read: " + o.err.Error()}
	o.overwrites = o.previous.Overwrites
}

// judgeUnwritable freezes a target that keeps refusing writes. After a restart the status says that it did.
func (p *pass) judgeUnwritable(o *observed, last failure) {
	const prefix = "cannot be scaled: "
	if p.lastPass.IsZero() && o.previous.Reason == reasonUnwritable {
		last = failure{err: errors.New(strings.TrimPrefix(o.previous.Message, prefix)), count: forgivenWrites + 1}
	}
	if last.reading || last.count == 0 || o.access == balancer.Frozen {
		return
	}
	if p.failures[o.key] = last; last.count > forgivenWrites {
		o.access, o.trouble = balancer.Frozen, v1alpha1.Cause{Reason: reasonUnwritable, Message: prefix + last.err.Error()}
	}
}

// retryUnwritable tries a frozen target with a dry run. A real try would have
// to start a move, and take it back each time that the target refused.
func (p *pass) retryUnwritable(ctx context.Context) {
	for i, o := range p.observed {
		f, failed := p.failures[o.key]
		if !failed || f.reading {
			continue
		}
		if o.trouble.Reason != reasonUnwritable {
			// No write to it has failed in this pass, so the one that did is no longer wanted.
			delete(p.failures, o.key)
			continue
		}
		outcome := p.decision.Targets[i]
		w, needed := p.writeFor(balancer.Step{Target: i, From: outcome.Requested, To: outcome.Wanted})
		// Probes and replacements come on top of what is wanted, and a total that keeps capacity free changes once it thaws.
		if needed || outcome.Memory.Blocked != nil || outcome.Evacuating > 0 || p.snapshot.Sizing.Unit != "" {
			if !p.Due(p.now, f.retryAt) {
				continue
			}
			w.DryRun = true
			if err := p.cluster.Scale(ctx, o.found, w); err != nil {
				if kube.Raced(err) {
					err = f.err
				}
				p.failures[o.key] = f.again(err, false, p.cluster.Now())
				p.Set(p.failures[o.key].retryAt)
				continue
			}
		}
		// One more refusal freezes it again.
		f.count = forgivenWrites
		p.failures[o.key] = f
		p.Set(p.now)
	}
}
