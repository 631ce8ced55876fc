package kube

import (
	"strings"

	"k8s.io/apimachinery/pkg/labels"
)

// Labels are KEY=VALUE pairs, each between two commas.
type Labels string

// Packed takes a fraction of the memory that a set does, and can be compared.
func Packed(set labels.Set) Labels { return Labels("," + set.String() + ",") }

// Bounded is Packed for the labels that a tenant writes.
func Bounded(set labels.Set) Labels {
	text := set.String()
	if len(text) > LongestList {
		text = Shortest(strings.Split(text, ","), ",", LongestList)
	}
	return Labels("," + text + ",")
}

// Lookup finds a label. With Has and Get, it lets a selector match them.
func (l Labels) Lookup(key string) (value string, found bool) {
	_, rest, found := strings.Cut(string(l), ","+key+"=")
	value, _, _ = strings.Cut(rest, ",")
	return value, found
}

// Has reports whether a label is set.
func (l Labels) Has(key string) bool {
	_, found := l.Lookup(key)
	return found
}

// Get is a label's value, or "".
func (l Labels) Get(key string) string {
	value, _ := l.Lookup(key)
	return value
}

// Among reports whether a set has them all.
func (l Labels) Among(set labels.Set) bool {
	for pair := range strings.SplitSeq(string(l), ",") {
		if key, value, is := strings.Cut(pair, "="); is && set[key] != value {
			return false
		}
	}
	return true
}

// Set unpacks them.
func (l Labels) Set() labels.Set {
	set, _ := labels.ConvertSelectorToLabelsMap(strings.Trim(string(l), ",")) // they were packed from a set
	return set
}
