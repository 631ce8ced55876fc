package target

import (
	"time"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/balancer"
)

// evacuationBegan is now, if the last pass saw none.
func evacuationBegan(b *v1alpha1.Balancer, now time.Time) time.Time {
	if e := b.Status.Evacuation; e != nil {
		return e.Since.Time
	}
	return now
}

// Bystanders counts the replicas that stay, are not available, and are too old to be replacements. It follows FindEvacuating.
func (s *Survey) Bystanders(minReadySeconds int64) (b balancer.Bystanders) {
	for _, m := range s.replicas {
		switch fallen := !m.Ready && m.WasReady && m.ReadySince >= s.began; {
		case fallen && m.Created < max(s.began, s.turnsBegan):
			b.Fallen++
		// A pod's times are cut to the second. One from the second in which the evacuation began may be a replacement.
		case m.Created >= s.began, m.Ready && s.CountsAt(m, minReadySeconds).IsZero():
		case m.Nodeless():
			b.Older, b.Nodeless = b.Older+1, b.Nodeless+1
		default:
			b.Older++
		}
	}
	return b
}

// Unready counts the replicas that stay, and run without being ready. One that may be between two crashes does not count.
func (s *Survey) Unready() (n int64) {
	for _, m := range s.replicas {
		if m.Running && !m.Ready && (m.Crashes == 0 || s.waitEnd(m.Started, stayUp(m)).IsZero()) {
			n++
		}
	}
	return n
}
