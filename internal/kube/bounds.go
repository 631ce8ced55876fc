package kube

import (
	"slices"
	"strings"
)

// A tenant can give a pod or a Deployment over a megabyte of labels, tolerations or terms, and the watches see every
// namespace. So what is kept of each field has a limit, which is well beyond any ordinary use.
const (
	// LongestList is for labels, selectors and other lists that are joined into one string.
	LongestList = 8 << 10
	// LongestText is for names, messages and other single values.
	LongestText = 1 << 10
)

// Within is a value, or "" if that is too long to keep. It is for values of which a part would mean something else.
func Within(value string, limit int) string {
	if len(value) > limit {
		return ""
	}
	return value
}

// Start is as much of a text as is kept. It holds on to no memory of the rest.
func Start(text string) string {
	if len(text) <= LongestText {
		return text
	}
	return strings.Clone(strings.ToValidUTF8(text[:LongestText], ""))
}

// Shortest joins as many words as fit in a limit. If it has to leave some out, those are the longest.
func Shortest(words []string, separator string, limit int) string {
	if all := strings.Join(words, separator); len(all) <= limit {
		return all
	}
	words, n := slices.SortedStableFunc(slices.Values(words), func(a, b string) int { return len(a) - len(b) }), 0
	for room := limit + len(separator); room >= len(words[n])+len(separator); n++ {
		room -= len(words[n]) + len(separator)
	}
	return strings.Join(words[:n], separator)
}
