package convert

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/balancer"
	"github.com/evenkeel/evenkeel/internal/spec"
)

// Previous is a target's entry in the Balancer's status. It is empty if there is none.
func Previous(b *v1alpha1.Balancer, target string) v1alpha1.TargetStatus {
	for _, t := range b.Status.Targets {
		if t.Name == target {
			return t
		}
	}
	return v1alpha1.TargetStatus{}
}

// Remembered is what the status holds about the object that a target points to.
// So a target keeps its memory when it is renamed, and starts afresh when it is pointed elsewhere.
func Remembered(b *v1alpha1.Balancer, target v1alpha1.Target) v1alpha1.TargetStatus {
	identity := spec.TargetKey(b, target)
	for i := range b.Status.Targets {
		// Earlier releases did not name the object.
		if t := &b.Status.Targets[i]; t.Memory.Object == identity || t.Memory.Object == "" && t.Name == target.Name {
			return *t
		}
	}
	return v1alpha1.TargetStatus{}
}

// LastSeenRequest is the most that a target can be requesting, going by the status alone.
func LastSeenRequest(s v1alpha1.TargetStatus) int64 {
	return int64(max(s.RequestedReplicas, s.Memory.ShrinkingFrom))
}

// Unplaced is how much of the total the last decision found no working target for.
func Unplaced(status *v1alpha1.BalancerStatus) int64 {
	n := int64(status.DesiredReplicas)
	for i := range status.Targets {
		n -= int64(status.Targets[i].GoalReplicas)
	}
	return max(n, 0)
}

// Int32 is a count as the API holds it. Sums over many targets can pass its range.
func Int32(n int64) int32 { return int32(max(0, min(n, balancer.Unlimited))) }

// Remember stores a decision's memory in a status.
func Remember(status *v1alpha1.BalancerStatus, m balancer.Memory) {
	status.DesiredReplicas, status.PausedTotal, status.Progress = Int32(m.Total), Int32(m.PausedTotal), nil
	if status.SurplusReplicas, status.ScaleInDelay = Int32(m.Surplus), nil; m.Delay != nil {
		status.ScaleInDelay = &v1alpha1.ScaleInDelay{Unit: m.Delay.Unit, Asked: m.Delay.Asked, Since: metav1.NewMicroTime(m.Delay.Since)}
		for _, h := range m.Delay.Highs {
			status.ScaleInDelay.Highs = append(status.ScaleInDelay.Highs, v1alpha1.High{Size: h.Size, EndTime: metav1.NewMicroTime(h.Ended)})
		}
	}
	if status.Evacuation = nil; m.Evacuation != nil {
		e := m.Evacuation
		status.Evacuation = &v1alpha1.EvacuationStatus{
			Since: metav1.NewMicroTime(e.Since), ShortReplicas: Int32(e.Short), OnTopReplicas: Int32(e.OnTop),
			Rationed: e.Rationed, RoomUntil: metav1.NewMicroTime(e.RoomUntil),
		}
	}
	if p := m.Progress; p != nil {
		status.Progress = &v1alpha1.Progress{
			StartTime: metav1.NewMicroTime(p.Started), LastAdvanceTime: metav1.NewMicroTime(p.Advanced),
			Remaining: p.Remaining, Moving: p.Moving,
		}
	}
}

func recall(status *v1alpha1.BalancerStatus) *balancer.Memory {
	if len(status.Targets) == 0 {
		return nil
	}
	m := &balancer.Memory{Total: int64(status.DesiredReplicas), Surplus: int64(status.SurplusReplicas), PausedTotal: int64(status.PausedTotal)}
	if p := status.Progress; p != nil {
		m.Progress = &balancer.Progress{Started: p.StartTime.Time, Advanced: p.LastAdvanceTime.Time, Remaining: p.Remaining, Moving: p.Moving}
	}
	if e := status.Evacuation; e != nil {
		m.Evacuation = &balancer.Evacuation{
			Since: e.Since.Time, Short: int64(e.ShortReplicas), OnTop: int64(e.OnTopReplicas), Rationed: e.Rationed, RoomUntil: e.RoomUntil.Time,
		}
	}
	if d := status.ScaleInDelay; d != nil {
		m.Delay = &balancer.Delay{Unit: d.Unit, Asked: d.Asked, Since: d.Since.Time}
		for _, h := range d.Highs {
			m.Delay.Highs = append(m.Delay.Highs, balancer.High{Size: h.Size, Ended: h.EndTime.Time})
		}
	}
	return m
}

// RememberTarget stores a decision's memory of a target in a new status entry.
func RememberTarget(status *v1alpha1.TargetStatus, m balancer.TargetMemory) {
	status.GoalReplicas, status.AvailableReplicas, status.Memory.OutdatedReplicas = Int32(m.Goal), Int32(m.Available+m.Serving), Int32(m.Outdated)
	status.EvacuatingReplicas, status.Memory.ServingReplicas = Int32(m.Evacuating), Int32(m.Serving)
	status.Memory.ReturnAfterSeconds, status.Memory.ReturnTime = Int32(int64(m.ReturnAfter.Seconds())), metav1.NewMicroTime(m.Returned)
	status.Memory.ReclaimedReplicas, status.Memory.CrowdedUntil = Int32(m.Reclaimed), metav1.NewMicroTime(m.CrowdedUntil)
	status.Memory.IdleSince, status.Memory.HeldReplicas, status.Memory.SureReplicas = metav1.NewMicroTime(m.IdleSince), Int32(m.Held), Int32(m.Sure)
	status.Memory.RolledReplicas, status.Memory.RolledTime = Int32(m.Rollout.Available), metav1.NewMicroTime(m.Rollout.Advanced)
	status.Memory.Play = v1alpha1.Play{
		Digest: Int32(m.Play.Digest), Refills: Int32(m.Play.Refills), FullSince: metav1.NewMicroTime(m.Play.FullSince), FullAt: Int32(m.Play.FullAt),
		Returned: m.Play.Returned,
	}
	if r := m.Record; r != (balancer.Record{}) {
		status.Memory.Record = &v1alpha1.Record{
			Since: metav1.NewMicroTime(r.Since), AgeSeconds: Int32(int64(r.Age.Seconds())), UsualSeconds: Int32(int64(r.Usual.Seconds())),
			Losses: Int32(r.Losses), HeldReplicas: Int32(r.Held), ShownReplicas: Int32(r.Shown),
		}
	}
	if m.PausedShare != nil {
		status.Memory.PausedReplicas = new(Int32(*m.PausedShare))
	}
	if l := m.CreditLimit; l != nil {
		status.Memory.CreditLimit = &v1alpha1.CreditLimit{Replicas: Int32(l.Replicas), Exceeded: l.Exceeded}
	}
	for _, b := range m.Starting {
		status.Memory.Starting = append(status.Memory.Starting, v1alpha1.Batch{Replicas: Int32(b.Replicas), Since: metav1.NewMicroTime(b.Since)})
	}
	if b := m.Blocked; b != nil {
		status.Blocked = &v1alpha1.Blocked{
			Since: metav1.NewMicroTime(b.Since), Reason: string(b.Verdict), Room: Int32(b.Room), Phase: v1alpha1.ProbePhase(b.Phase),
			Until: metav1.NewMicroTime(b.Until), Width: Int32(b.Width), Retries: Int32(b.Retries), Unready: b.Unready, Futile: b.Futile,
			Awaited: Int32(b.Awaited), AwaitedUntil: metav1.NewMicroTime(b.AwaitedUntil), BackedOff: b.BackedOff,
			ProbeTaken: b.ProbeTaken, ReplicasToReturn: Int32(b.ToReturn), FullAt: Int32(b.FullAt),
		}
		if !b.UpSince.IsZero() {
			status.Blocked.ProbeUpSince = new(metav1.NewMicroTime(b.UpSince))
		}
	}
}

func recallTarget(status v1alpha1.TargetStatus) balancer.TargetMemory {
	m := balancer.TargetMemory{
		Goal: int64(status.GoalReplicas), Available: max(int64(status.AvailableReplicas)-int64(status.Memory.ServingReplicas), 0),
		Evacuating: int64(status.EvacuatingReplicas), Serving: int64(status.Memory.ServingReplicas),
		Reclaimed: int64(status.Memory.ReclaimedReplicas), CrowdedUntil: status.Memory.CrowdedUntil.Time,
		ReturnAfter: spec.Seconds(status.Memory.ReturnAfterSeconds), Returned: status.Memory.ReturnTime.Time,
		Outdated: int64(status.Memory.OutdatedReplicas), IdleSince: status.Memory.IdleSince.Time, Held: int64(status.Memory.HeldReplicas),
		Sure: int64(status.Memory.SureReplicas), Rollout: balancer.Rollout{Available: int64(status.Memory.RolledReplicas), Advanced: status.Memory.RolledTime.Time},
	}
	play := &status.Memory.Play
	m.Play = balancer.PlayMemory{
		Digest: int64(play.Digest), Occupied: int64(status.OccupiedReplicas), Refills: int64(play.Refills), FullSince: play.FullSince.Time, FullAt: int64(play.FullAt),
		Returned: play.Returned,
	}
	if r := status.Memory.Record; r != nil {
		m.Record = balancer.Record{
			Since: r.Since.Time, Age: spec.Seconds(r.AgeSeconds), Usual: spec.Seconds(r.UsualSeconds),
			Losses: int64(r.Losses), Held: int64(r.HeldReplicas), Shown: int64(r.ShownReplicas),
		}
	}
	if n := status.Memory.PausedReplicas; n != nil {
		m.PausedShare = new(int64(*n))
	}
	if l := status.Memory.CreditLimit; l != nil {
		m.CreditLimit = &balancer.CreditLimit{Replicas: int64(l.Replicas), Exceeded: l.Exceeded}
	}
	for _, b := range status.Memory.Starting {
		m.Starting = append(m.Starting, balancer.Batch{Replicas: int64(b.Replicas), Since: b.Since.Time})
	}
	if b := status.Blocked; b != nil {
		m.Blocked = &balancer.Blocked{
			Since: b.Since.Time, Verdict: balancer.Verdict(b.Reason), Room: int64(b.Room), Phase: balancer.Phase(b.Phase),
			Until: b.Until.Time, Width: int64(b.Width), Retries: int64(b.Retries), Unready: b.Unready, Futile: b.Futile,
			Awaited: int64(b.Awaited), AwaitedUntil: b.AwaitedUntil.Time, BackedOff: b.BackedOff,
			ProbeTaken: b.ProbeTaken, ToReturn: int64(b.ReplicasToReturn), FullAt: int64(b.FullAt),
		}
		if b.ProbeUpSince != nil {
			m.Blocked.UpSince = b.ProbeUpSince.Time
		}
	}
	return m
}
