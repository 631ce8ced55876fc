package balancer

// A replica on a leaving node still serves, but cannot be relied on. So the
// stages see each target as it would be without them, which makes it short by
// as many. They are added again to the request that is written. A shrink is
// thereby charged as if it took the replicas that stay.

// mostTotalsEvacuating ends the replacing of replacements, which may land on a leaving node themselves.
const mostTotalsEvacuating = 2

// aside is what an assessment has set aside of a target.
type aside struct {
	// outside is how many of the requested replicas are evacuating, and serving how many of those are sure to be available.
	outside, serving int64
	// noticed and reprieved are how many more, or fewer, are evacuating than at the last decision.
	noticed, reprieved int64
	// reclaimed is how many more are on nodes that are being reclaimed.
	reclaimed int64
	// capped is set if so many are evacuating that it gets no new replica.
	capped bool
	// whole is the target with its evacuating replicas.
	whole *Target
}

// requestedEvacuating leaves out the evacuating replicas that a shrink has asked to go.
func (t *Target) requestedEvacuating() int64 { return clamp(t.Evacuating, 0, t.Requested-t.Occupied) }

// staying is a target without its evacuating replicas.
func staying(whole *Target, mostEvacuating int64) (*Target, aside) {
	change := whole.Evacuating - whole.Memory.Evacuating
	a := aside{outside: whole.requestedEvacuating(), noticed: max(change, 0), reprieved: max(-change, 0), whole: whole}
	if a.reclaimed = max(whole.Reclaimed-whole.Memory.Reclaimed, 0); whole.Evacuating == 0 {
		return whole, a
	}
	t := *whole
	t.Requested, t.Existing = t.Requested-a.outside, max(t.Existing-t.Evacuating, 0)
	t.Available = max(t.Available-t.EvacuatingAvailable, min(t.Available, t.Occupied))
	t.Leaving, t.Free = clamp(t.Available-t.Occupied, 0, t.Leaving), min(t.Free, t.Requested-t.up())
	a.serving = clamp(whole.Available-whole.Leaving-(t.Available-t.Leaving), 0, a.outside)

	if t.Max = max(t.Max-a.outside, 0); a.outside > mostEvacuating {
		t.Max, a.capped = min(t.Max, t.Requested), true
	}
	t.Min = min(t.Min, t.Max)
	if was := t.Memory.CreditLimit; was != nil {
		t.Memory.CreditLimit = &CreditLimit{Replicas: max(was.Replicas-a.noticed, 0), Exceeded: was.Exceeded}
	}
	return &t, a
}

// dismiss finds the evacuating replicas that are no longer needed. A target that
// is to hold no others is shrunk, since that can take nothing else. In any other
// they are only counted as spent, for a kind whose replicas can be picked out.
func dismiss(legs []leg, z size, available int64, r reserve) {
	spare := available - z.total
	if r.free < r.need {
		// A count cannot say which of them the free capacity still rests on.
		spare = -Unlimited
	}
	for i := range legs {
		spare -= legs[i].lost
	}
	// What replaces a dismissed replica must not land on the same node, or this would go on and on.
	barred := func(l *leg) bool { return !l.Unbarred || z.total == 0 || l.whole.Max == 0 }
	// Only where nothing else is being removed is it known how many serve.
	steady := func(l *leg) bool {
		return l.Access == Managed && l.kept > 0 && l.next >= l.Requested && l.whole.Leaving == 0 && !l.doubted
	}
	for i := range legs {
		l := &legs[i]
		if l.kept = l.outside; l.kept > 0 && spare >= 0 && l.writable() && l.next <= l.Occupied && barred(l) {
			if l.kept = clamp(l.whole.Min-l.next, 0, l.outside); l.kept < l.outside {
				l.reason = Vacate
			}
		} else if steady(l) {
			// It does not count on another target's evacuating replicas: no record shows that those have just been deleted.
			l.spent = clamp(spare+l.serving, 0, l.serving)
		}
	}
}
