package target

import (
	"time"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/kube/pace"
)

// A container with no readiness probe is ready between its crashes. All times are in seconds.
const (
	// forgiven is how long a container must run for the kubelet to forget that it crashed.
	forgiven = 600
	// briefRun is the longest run that raises a suspicion in a target that works.
	briefRun = 60
	// margin is the kubelet's first back-off.
	margin = 10
)

// stayUp is how long a replica must run to have outlived its last crash by far.
func stayUp(m Member) int64 { return min(2*m.LastRun+margin, forgiven) }

// outlives is when a replica will have run that long. It is zero if it has.
func (s *Survey) outlives(m Member) time.Time { return waitEnd(m.Started, stayUp(m), s.Now) }

// crashing takes two crashes in a target that works, and one in a blocked target.
func (s *Survey) crashing(m Member) bool {
	suspect := m.Crashes >= 2 && m.LastRun < briefRun || s.Previous.Blocked != nil && m.Crashes >= 1 && m.LastRun < forgiven
	return suspect && (m.Started == 0 || !s.outlives(m).IsZero())
}

// findCrashes works out the longest that a replica must stay up. A blocked target remembers that until it returns.
func (s *Survey) findCrashes() {
	if block := s.Previous.Blocked; block != nil && block.Phase != v1alpha1.ProbeReturning {
		s.stayUp = int64(s.Previous.Memory.StayUpSeconds)
	}
	for _, m := range s.staying {
		if s.crashing(m) {
			s.stayUp, s.Wake = max(s.stayUp, stayUp(m)), pace.Earliest(s.Wake, s.outlives(m))
		}
	}
}

// stayUpOf is how long one replica must have been up to count. A blocked target holds back new replicas too: the first run of each looks healthy.
func (s *Survey) stayUpOf(m Member) int64 {
	switch {
	case !s.FindCrashes:
	case s.Previous.Blocked != nil:
		return s.stayUp
	case s.crashing(m):
		return stayUp(m)
	}
	return 0
}
