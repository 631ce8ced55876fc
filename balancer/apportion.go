package balancer

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"math/bits"
	"slices"
	"strings"
)

// seat is one target in an apportionment. Its count only grows, and not past its room.
type seat struct {
	name                string
	weight, count, room int64
}

// apportion adds replicas to the seats until they hold the total or are full.
func apportion(policy Policy, key string, seats []seat, total int64) []seat {
	var held, space int64
	open := make([]*seat, 0, len(seats))
	for i := range seats {
		s := &seats[i]
		held += s.count
		if s.weight > 0 && s.count < s.room {
			open = append(open, s)
			space += s.room - s.count
		}
	}
	more := min(total-held, space)
	switch {
	case more <= 0:
	case policy == Priority:
		fill(open, more)
	default:
		share(policy, key, open, more)
	}
	return seats
}

func fill(open []*seat, more int64) {
	slices.SortStableFunc(open, func(a, b *seat) int { return cmp.Compare(b.weight, a.weight) })
	for _, s := range open {
		n := min(more, s.room-s.count)
		s.count += n
		more -= n
	}
}

// share gives the result of handing out replicas one at a time, in at most 63
// passes over the seats. It searches for the highest level at which the seats
// gain no more than their due; those that gain one at the next level then
// compete for what is left.
func share(policy Policy, key string, open []*seat, more int64) {
	low, high := uint64(0), uint64(1)<<63
	for high-low > 1 {
		level := low + (high-low)/2
		var gain int64
		for _, s := range open {
			gain += s.countAt(policy, level) - s.count
		}
		switch {
		case gain < more:
			low = level
		case gain > more:
			high = level
		default:
			low, high = level, level
		}
	}

	type rival struct {
		*seat
		divisor, lot uint64
	}
	var rivals []rival
	for _, s := range open {
		n := s.countAt(policy, low)
		more -= n - s.count
		s.count = n
		if s.countAt(policy, high) == n {
			continue
		}
		r := rival{seat: s, divisor: uint64(n) + 1}
		if policy == Webster {
			sum := sha256.Sum256([]byte(key + "/" + s.name))
			r.divisor, r.lot = 2*uint64(n)+1, binary.BigEndian.Uint64(sum[:])
		}
		rivals = append(rivals, r)
	}
	slices.SortFunc(rivals, func(a, b rival) int {
		return cmp.Or(
			cmp.Compare(uint64(b.weight)*a.divisor, uint64(a.weight)*b.divisor),
			cmp.Compare(a.lot, b.lot),
			strings.Compare(a.name, b.name),
		)
	})
	for _, r := range rivals[:more] {
		r.count++
	}
}

// countAt is the seat's count once it has every replica whose divisor is at
// most weight × level. A level has 31 fractional bits and a weight is below
// 2³¹, so one step of level adds at most one replica.
func (s *seat) countAt(policy Policy, level uint64) int64 {
	high, low := bits.Mul64(uint64(s.weight), level)
	n := int64(high<<33 | low>>31)
	if policy == Webster {
		n -= n / 2
	}
	return clamp(n, s.count, s.room)
}
