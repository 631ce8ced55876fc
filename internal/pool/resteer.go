package pool

// resteer deletes the Deployment's pods that cannot start in their pool and have never served, if their successors will
// be steered to a better one. One that has a node gets a standby instead, where it can. It may only be slow, so it is
// never deleted unless it fails. No pod that was born unsteered is deleted here, since its successor might be too.
func (p *planner) resteer() (done bool) {
	tallies := map[string]tally{}
	for _, r := range p.where(func(r *Replica) bool { return !r.WasReady && p.outdated(r) }) {
		if p.delete(r); r.Standby == "" {
			p.requested[r.Pool]++
		}
		done = true
	}
	for _, r := range p.where(func(r *Replica) bool {
		return r.Standby == "" && r.strict() && !r.WasReady && !p.gone[r] && !p.awaited[r]
	}) {
		t, counted := tallies[r.Hash]
		if !counted {
			t = p.tally(r.Hash)
			tallies[r.Hash] = t
		}
		shut := p.steering.shut[r.Pool]
		misplaced := r.Unschedulable > 0 && t.own[r.Pool] > p.steering.goals[r.Pool]
		if hopeless := shut && (r.Node == "" || p.Status.Hold != "" && r.Failing && p.overdue(r)); !hopeless && !misplaced {
			continue
		}
		t.add(r.Pool, true, r.Cost, -1)
		if next := p.steering.next(t); next != r.Pool && p.steering.wants(t, next) && (shut || !p.steering.invited[next]) {
			t.add(next, true, 0, 1)
			p.delete(r)
			p.requested[next]++
			done = true
		} else {
			t.add(r.Pool, true, r.Cost, 1)
		}
	}
	// A pool that has just been blocked is shut once that is stored. Until then its pods need no standbys.
	return done || p.some(func(r *Replica) bool {
		return r.Standby == "" && r.Node == "" && p.stuck(r) && !p.orders.Pools[r.Pool].Frozen && !p.steering.shut[r.Pool] && p.Status.Hold == ""
	})
}
