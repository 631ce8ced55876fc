package target

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/balancer"
	"github.com/evenkeel/evenkeel/internal/evict"
	"github.com/evenkeel/evenkeel/internal/kube/pace"
	"github.com/evenkeel/evenkeel/internal/spec"
)

// Terms are what a survey judges replicas by.
type Terms struct {
	Balancer *v1alpha1.Balancer
	// Previous is what its status holds about the target.
	Previous        *v1alpha1.TargetStatus
	Now             time.Time
	MinReadySeconds int64
	Notices
	// FindEvacuees and FindCrashes say what to look for.
	FindEvacuees, FindCrashes bool

	// Once, if set, says why a replica must not run beside its replacement. An eviction is then no notice, and its pod gets no replacement.
	Once string
	// Stays, if set, says of a pod that has to go that nothing could remove it. It gets none either.
	Stays func(Member, evict.Evacuee) bool
	// Steers says that replacements are kept off a node that is certain to go, though nothing else bars it.
	Steers bool
	// Spares has, by name, why a replica counts as evacuating though nothing removes it yet.
	Spares map[string]string
}

// Survey is what the replicas of a target or a pool show, and no status does: which are on leaving nodes, and which keep crashing.
type Survey struct {
	Terms
	// pods is how many a quota would count.
	pods int64
	// staying has the replicas that are not evacuees. unreplaced has those of them that have to go all the same.
	staying              []Member
	evacuees, unreplaced []evict.Evacuee
	// leaving names the evacuees, and the occupied replicas on leaving nodes that have capacity free.
	leaving map[string]bool
	// unbarred is set if new replicas could land on one of the leaving nodes.
	unbarred bool
	// began is when the evacuation did, and turnsBegan when the queued evictions that are being
	// served got their turn. A pod from before that replaces none of them. Both are in Unix seconds.
	began, turnsBegan int64

	// stayUp is how many seconds a replica must stay up to count, while some crash.
	stayUp int64
	// Wake is when time alone lets a replica count.
	Wake time.Time
}

// NewSurvey takes a list that it may change.
func NewSurvey(ctx context.Context, replicas []Member, terms Terms) (*Survey, error) {
	s := &Survey{Terms: terms, pods: Quota(replicas), leaving: map[string]bool{}}
	s.staying = slices.DeleteFunc(replicas, func(m Member) bool { return m.Gone })
	if terms.FindEvacuees {
		if err := s.findEvacuees(ctx); err != nil {
			return nil, err
		}
	}
	if terms.FindCrashes {
		s.findCrashes()
	}
	return s, nil
}

// Standing is what a survey makes of one replica.
type Standing struct {
	// Available is as the decision counts. Crashing is set if it has yet to show that it stays up.
	Available, Crashing bool
	// Evacuee is nil for a replica that stays.
	Evacuee *evict.Evacuee
	// Counts is when a ready replica will have waited long enough. It is zero if it has.
	Counts time.Time
}

// Standing also judges a pod that was not surveyed, as one that stays.
func (s *Survey) Standing(m Member) (is Standing) {
	if i, found := slices.BinarySearchFunc(s.evacuees, m.Name, func(e evict.Evacuee, name string) int { return strings.Compare(e.Name, name) }); found {
		is.Evacuee = &s.evacuees[i]
	}
	stayUp := s.stayUpOf(m)
	if m.Ready {
		is.Counts = cmp.Or(m.matures(s.MinReadySeconds, s.Now), waitEnd(cmp.Or(m.Started, m.ReadySince), stayUp, s.Now))
	}
	is.Available, is.Crashing = m.Ready && is.Counts.IsZero() && (is.Evacuee == nil || is.Evacuee.Serves), m.Crashes > 0 && stayUp > 0
	return is
}

// Count puts in a reading what the survey alone knows.
func (s *Survey) Count(r *balancer.Reading) {
	r.Evacuating, r.Unbarred, r.Bystanders = int64(len(s.evacuees)), s.unbarred, s.bystanders()
	r.Reclaimed = countFunc(s.evacuees, func(e evict.Evacuee) bool { return e.Notice.Reclaim })
	// One that may be between two crashes is not known to run.
	r.Unready = countFunc(s.staying, func(m Member) bool { return m.Running && !m.Ready && (m.Crashes == 0 || s.outlives(m).IsZero()) })
}

// Describe puts the other findings in a state.
func (s *Survey) Describe(state *State) {
	state.Evacuees, state.LeavingNodes, state.StayUp = slices.Concat(s.evacuees, s.unreplaced), s.leavingNodes(), spec.Seconds(s.stayUp)
}

// amend corrects the reading that a status gave, of the surveyed target or of a later copy of it.
func (s *Survey) amend(t *Scalable) {
	r := &t.Reading
	t.leaving, t.evacuees, r.Pods = s.leaving, s.evacuees, s.pods
	s.Count(r)
	if r.Evacuating == 0 && s.stayUp == 0 {
		// One that the status still counts has left no gap to excuse.
		r.Bystanders.Fallen = min(r.Bystanders.Fallen, max(r.Existing-r.Available-r.Bystanders.Older, 0))
		return
	}
	r.EvacuatingAvailable = countFunc(s.evacuees, func(e evict.Evacuee) bool { return e.Serves })
	// The status may still count an evacuating replica that has gone, or be about to count one that will crash.
	sound := r.EvacuatingAvailable
	for _, m := range s.staying {
		is := s.Standing(m)
		if s.Wake = pace.Earliest(s.Wake, is.Counts); is.Available {
			sound++
		}
	}
	if unsound := r.Available - max(sound, r.Occupied); unsound > 0 {
		r.Available, r.Warming = r.Available-unsound, r.Warming+unsound
		r.Leaving = min(r.Leaving, r.Available-r.Occupied)
	}
}
