package observe

import (
	"cmp"
	"maps"
	"slices"
	"time"
)

// change is what one write to the cluster did to one target's counts.
type change struct {
	revision uint64
	at       time.Time
	target   string
	delta    Count
}

func (c change) applyTo(targets map[string]Count) {
	targets[c.target] = targets[c.target].plus(c.delta, 1)
}

func (c Count) plus(d Count, times int) Count {
	return Count{c.Requested + times*d.Requested, c.Pods + times*d.Pods, c.Available + times*d.Available}
}

// history puts the changes from several watches in order. Watches are not
// ordered with each other, but their resource versions all come from one etcd.
type history struct {
	base    Sample
	changes []change
}

// upTo sorts the changes and returns those at or before a revision.
func (h *history) upTo(revision uint64) []change {
	slices.SortStableFunc(h.changes, func(a, b change) int { return cmp.Compare(a.revision, b.revision) })
	if i := slices.IndexFunc(h.changes, func(c change) bool { return c.revision > revision }); i >= 0 {
		return h.changes[:i]
	}
	return h.changes
}

func (h *history) replay(revision uint64) Record {
	record := Record{h.base}
	for _, c := range h.upTo(revision) {
		targets := maps.Clone(record[len(record)-1].Targets)
		c.applyTo(targets)
		record = append(record, Sample{At: c.at, Targets: targets})
	}
	return record
}

// forget folds everything up to a revision into the state that a record begins with.
func (h *history) forget(revision uint64, now time.Time) {
	targets := map[string]Count{}
	maps.Copy(targets, h.base.Targets)
	past := h.upTo(revision)
	for _, c := range past {
		c.applyTo(targets)
	}
	h.base, h.changes = Sample{At: now, Targets: targets}, slices.Clone(h.changes[len(past):])
}
