package balancer

import "slices"

// Stuck replicas are found by counting, not by looking at pods, which may never
// be created or may be replaced. The replicas that a target is short of form a
// queue: a new request joins the back, and each replica that becomes available
// takes one off the front. The target is blocked when the front has waited for
// the timeout. Growing demand keeps the queue long, but its front young.

// maxBatches bounds the queue, which is stored in the status.
const maxBatches = 8

// stuck brings the queue up to date and reports whether its front has waited too long.
func (p *plan) stuck(t *target) bool {
	queue := slices.Clone(t.memory.Starting)
	short := t.Requested - t.up()
	// Each replica that a rollout has replaced came and went without changing the count.
	replaced := max(t.memory.Outdated-t.Outdated, 0)
	queue = dropOldest(queue, max(length(queue)-short, replaced))
	t.memory.Starting = p.enqueue(queue, short-length(queue))
	return short > 0 && p.due(t.memory.Starting[0].Since.Add(p.in.Fallback.Timeout))
}

// rememberStarting adds the decision's own steps to the queue.
func (p *plan) rememberStarting(t *target) {
	if t.Access == Frozen {
		return
	}
	t.memory.Outdated = t.Outdated
	if p.in.Fallback == nil || t.blocked() || t.Access == Missing {
		t.memory.Starting = nil
		return
	}
	queue := t.memory.Starting
	change := max(t.next-t.up(), 0) - length(queue)
	queue = p.enqueue(queue, change)
	for change < 0 {
		// A shrink removes the newest first.
		last := &queue[len(queue)-1]
		n := min(last.Replicas, -change)
		change += n
		if last.Replicas -= n; last.Replicas == 0 {
			queue = queue[:len(queue)-1]
		}
	}
	t.memory.Starting = nil
	if len(queue) > 0 {
		t.memory.Starting = queue
		p.wakeFor(queue[0].Since.Add(p.in.Fallback.Timeout))
	}
}

func (p *plan) enqueue(queue []Batch, replicas int64) []Batch {
	if replicas <= 0 {
		return queue
	}
	queue = append(queue, Batch{Replicas: replicas, Since: p.now})
	if len(queue) <= maxBatches {
		return queue
	}
	// Merge the closest two into the later, which can only delay a verdict. The front stays exact.
	closest := 1
	for i := 2; i < len(queue)-1; i++ {
		if queue[i+1].Since.Sub(queue[i].Since) < queue[closest+1].Since.Sub(queue[closest].Since) {
			closest = i
		}
	}
	queue[closest+1].Replicas += queue[closest].Replicas
	return slices.Delete(queue, closest, closest+1)
}

func dropOldest(queue []Batch, replicas int64) []Batch {
	for len(queue) > 0 && replicas >= queue[0].Replicas {
		replicas -= queue[0].Replicas
		queue = queue[1:]
	}
	if len(queue) > 0 {
		queue[0].Replicas -= replicas
	}
	return queue
}

func length(queue []Batch) (replicas int64) {
	for _, b := range queue {
		replicas += b.Replicas
	}
	return replicas
}
