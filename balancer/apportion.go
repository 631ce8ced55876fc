package balancer

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"math/bits"
	"slices"
	"strings"
)

// seat is what one target holds in an apportionment. Its count only grows, and not past its room.
type seat struct{ count, room int64 }

// party is a target or a group, as it competes with the others under one policy.
type party struct {
	seat
	name         string
	weight, base int64
	// lot is 0 until a tie has needed it.
	lot uint64
}

// apportion adds replicas to the parties until they hold the total or are full.
// The bases come first. If the total does not cover them, they serve as weights.
func apportion(policy Policy, key string, parties []party, total int64) {
	var held, bases, space int64
	for i := range parties {
		p := &parties[i]
		held += p.count
		bases += p.based() - p.count
		space += p.most() - p.count
	}
	switch more := total - held; {
	case more <= 0:
	case more >= space:
		for i := range parties {
			parties[i].count = parties[i].most()
		}
	case more < bases:
		firsts := slices.Clone(parties)
		for i := range firsts {
			p := &firsts[i]
			p.weight, p.base, p.room = p.base, 0, p.based()
		}
		apportion(policy, key, firsts, total)
		for i := range parties {
			parties[i].count = firsts[i].count
		}
	default:
		// Most lists are short enough for this to stay on the stack.
		open := make([]*party, 0, 128)
		for i := range parties {
			p := &parties[i]
			if p.count = p.based(); p.count < p.most() {
				open = append(open, p)
			}
		}
		if policy == Priority {
			fill(open, more-bases)
		} else {
			share(policy, key, open, more-bases)
		}
	}
}

// based is the party's count once it has its base.
func (p *party) based() int64 { return clamp(p.base, p.count, p.room) }

// most is the count at which the party takes no more.
func (p *party) most() int64 {
	if p.weight <= 0 {
		return p.based()
	}
	return max(p.count, p.room)
}

// fill takes the heaviest again and again, which beats a sort since the first few usually hold everything.
func fill(open []*party, more int64) {
	for more > 0 {
		var heaviest *party
		for _, p := range open {
			if p.count < p.room && (heaviest == nil || p.weight > heaviest.weight) {
				heaviest = p
			}
		}
		n := min(more, heaviest.room-heaviest.count)
		heaviest.count += n
		more -= n
	}
}

// levelBits is how many fractional bits a level has. A weight is below 2³¹, so one step of level adds at most one replica.
const levelBits = 31

// share gives the result of handing out replicas one at a time, in at most 63
// passes over the parties. It searches for a level at which they gain no more
// than their due, and a higher one at which each gains at most one more. Those
// that do then compete for what is left.
func share(policy Policy, key string, open []*party, more int64) {
	lightest, heaviest, fullest := int64(Unlimited), int64(1), int64(0)
	for _, p := range open {
		lightest, heaviest, fullest = min(lightest, p.weight), max(heaviest, p.weight), max(fullest, p.count)
	}
	// At the high level even the lightest could take everything, by Webster's divisors too.
	low, high := uint64(0), uint64(2*min(fullest+more, Unlimited))<<levelBits/uint64(lightest)+1
	for step := 1 << levelBits / uint64(heaviest); high-low > step; {
		level := low + (high-low)/2
		var gain int64
		for _, p := range open {
			gain += p.countAt(policy, level) - p.count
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

	rivals := open[:0]
	for _, p := range open {
		n := p.countAt(policy, low)
		more -= n - p.count
		if p.count = n; p.countAt(policy, high) > n {
			rivals = append(rivals, p)
		}
	}
	slices.SortFunc(rivals, func(a, b *party) int {
		order := cmp.Compare(uint64(b.weight)*a.divisor(policy), uint64(a.weight)*b.divisor(policy))
		if order == 0 && policy == Webster {
			order = cmp.Compare(a.draw(key), b.draw(key))
		}
		if order == 0 {
			return strings.Compare(a.name, b.name)
		}
		return order
	})
	for _, p := range rivals[:more] {
		p.count++
	}
}

// divisor is that of the party's next replica.
func (p *party) divisor(policy Policy) uint64 {
	if policy == Webster {
		return 2*uint64(p.count-p.base) + 1
	}
	return uint64(p.count-p.base) + 1
}

func (p *party) draw(key string) uint64 {
	if p.lot == 0 {
		sum := sha256.Sum256([]byte(key + "/" + p.name))
		p.lot = binary.BigEndian.Uint64(sum[:])
	}
	return p.lot
}

// countAt is the party's count once it has every replica whose divisor is at most weight × level.
func (p *party) countAt(policy Policy, level uint64) int64 {
	high, low := bits.Mul64(uint64(p.weight), level)
	n := int64(high<<(64-levelBits) | low>>levelBits)
	if policy == Webster {
		n -= n / 2
	}
	return clamp(p.base+n, p.count, p.room)
}

// byWeights adds replicas to the seats in proportion to weights that are not the policy's.
func byWeights(seats []seat, targets []standing, weight func(i int) int64, total int64) {
	parties := make([]party, len(seats))
	for i := range seats {
		parties[i] = party{seat: seats[i], name: targets[i].Name, weight: weight(i)}
	}
	apportion(DHondt, "", parties, total)
	for i := range seats {
		seats[i] = parties[i].seat
	}
}
