package target

import (
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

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

// FindCrashing holds back the replicas that have been crashing, until they have stayed up. In a
// target that works it takes two crashes. In a blocked one it takes one, and new replicas are held
// back too, for at least as long as is known to be needed: the first run of each looks healthy.
func (s *Survey) FindCrashing(previous *v1alpha1.TargetStatus) {
	blocked, longest := previous.Blocked != nil, int64(0)
	if blocked && previous.Blocked.Phase != v1alpha1.ProbeReturning {
		longest = int64(previous.Memory.StayUpSeconds)
	}
	crashing := func(m Member) bool {
		suspect := m.Crashes >= 2 && m.LastRun < briefRun || blocked && m.Crashes >= 1 && m.LastRun < forgiven
		return suspect && (m.Started == 0 || !s.waitEnd(m.Started, stayUp(m)).IsZero())
	}
	for _, m := range s.replicas {
		if crashing(m) {
			longest, s.Wake = max(longest, stayUp(m)), pace.Earliest(s.Wake, s.waitEnd(m.Started, stayUp(m)))
		}
	}
	s.StayUp = time.Duration(longest) * time.Second
	s.stayUpOf = func(m Member) int64 {
		if blocked {
			return longest
		} else if crashing(m) {
			return stayUp(m)
		}
		return 0
	}
}

// trimCrashes describes the container of a pod that has ended most often.
func trimCrashes(u *unstructured.Unstructured, m *Member) {
	for i, c := range items(u, "status", "containerStatuses") {
		crashes, started, last := number(c, "restartCount"), unixTime(c, "state", "running", "startedAt"), "lastState"
		if unixTime(c, "state", "terminated", "finishedAt") > 0 {
			last = "state"
		}
		ended := unixTime(c, last, "terminated", "finishedAt")
		if started == 0 && ended > 0 {
			crashes++
		}
		if i == 0 || crashes > m.Crashes {
			m.Crashes, m.Started, m.LastRun = crashes, started, forgiven
			if began := unixTime(c, last, "terminated", "startedAt"); began > 0 {
				m.LastRun = max(ended-began, 0)
			}
		}
	}
}
