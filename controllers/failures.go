package controllers

import (
	"time"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/balancer"
)

const (
	// forgivenWrites is how many writes may fail in a row before other targets take over.
	forgivenWrites = 2
	longestRetry   = 15 * time.Second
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
	return failure{err: err, reading: reading, count: f.count + 1, retryAt: now.Add(backOff(250*time.Millisecond, f.count, longestRetry))}
}

// judgeUnreadable freezes a target, and spaces the retries so that it cannot occupy the workers.
func (p *pass) judgeUnreadable(o *observed, last failure) {
	if !last.reading || !p.now.Before(last.retryAt) {
		last = last.again(o.err, true, time.Now())
	}
	p.failures[o.key()] = last
	p.set(last.retryAt)
	o.access, o.trouble = balancer.Frozen, v1alpha1.Cause{Reason: "Unreadable", Message: "cannot be read: " + o.err.Error()}
	o.overwrites = o.previous.Overwrites
}

// judgeUnwritable freezes a target that keeps refusing writes, until its next try.
func (p *pass) judgeUnwritable(o *observed, last failure) {
	if last.reading || last.count == 0 {
		return
	}
	p.failures[o.key()] = last
	if last.count <= forgivenWrites || o.access == balancer.Frozen {
		return
	}
	o.access, o.trouble = balancer.OnTrial, v1alpha1.Cause{Reason: "Unwritable", Message: "cannot be scaled: " + last.err.Error()}
	if !p.due(p.now, last.retryAt) {
		o.access = balancer.Frozen
	}
}
