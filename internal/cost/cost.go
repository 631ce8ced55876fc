// Package cost does the sums of money, in exact decimals.
package cost

import (
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
)

// decimals is the most that a price may have.
const decimals = 9

// amount takes text that the schema has checked. It is 0 for none.
func amount(text string) *big.Rat {
	if r, ok := new(big.Rat).SetString(text); ok {
		return r
	}
	return new(big.Rat)
}

// Float is an amount, or 0 for none.
func Float(text string) float64 {
	f, _ := strconv.ParseFloat(text, 64)
	return f
}

func times(price *big.Rat, replicas int32) *big.Rat {
	return new(big.Rat).Mul(price, big.NewRat(int64(max(replicas, 0)), 1))
}

// Priced reports whether every target has a price.
func Priced(targets []v1alpha1.Target) bool {
	return !slices.ContainsFunc(targets, func(t v1alpha1.Target) bool { return t.Price == "" })
}

// Of is the cost that a status describes, or nil unless every target has a price.
// A surge counts, and stuck replicas do not. Pods that are in no pool cost the highest price.
func Of(targets []v1alpha1.Target, status *v1alpha1.BalancerStatus) *v1alpha1.Cost {
	if !Priced(targets) {
		return nil
	}
	prices, highest, hourly := map[string]*big.Rat{}, new(big.Rat), new(big.Rat)
	for _, t := range targets {
		if prices[t.Name] = amount(t.Price); prices[t.Name].Cmp(highest) > 0 {
			highest = prices[t.Name]
		}
	}
	for i := range status.Targets {
		t := &status.Targets[i]
		price, listed := prices[t.Name]
		if !listed {
			price = highest
		}
		hourly.Add(hourly, times(price, t.RequestedReplicas-t.StuckReplicas))
	}
	return compared(hourly, times(highest, status.DesiredReplicas))
}

// Sum takes nil for nothing, and is nil if both are.
func Sum(a, b *v1alpha1.Cost) *v1alpha1.Cost {
	if a == nil {
		return b
	} else if b == nil {
		return a
	}
	return compared(new(big.Rat).Add(amount(a.Hourly), amount(b.Hourly)), new(big.Rat).Add(amount(a.DearestHourly), amount(b.DearestHourly)))
}

func compared(hourly, dearest *big.Rat) *v1alpha1.Cost {
	text := func(r *big.Rat) string {
		return strings.TrimSuffix(strings.TrimRight(r.FloatString(decimals), "0"), ".")
	}
	saving := new(big.Rat)
	if dearest.Sign() > 0 {
		saving = times(saving.Quo(saving.Sub(dearest, hourly), dearest), 100)
	}
	return &v1alpha1.Cost{Hourly: text(hourly), DearestHourly: text(dearest), Saving: amount(saving.FloatString(0)).RatString() + "%"}
}

// Words puts a cost in a phrase.
func Words(c *v1alpha1.Cost) string {
	return c.Hourly + " an hour, against " + c.DearestHourly + " at the highest price: a saving of " + c.Saving
}
