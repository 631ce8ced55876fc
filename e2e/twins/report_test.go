package twins

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"text/tabwriter"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
)

// mostLines bounds a timeline, and the list of a Balancer's events.
const mostLines = 40

func (c *comparison) verdict() string {
	var text strings.Builder
	for _, k := range slices.Sorted(maps.Keys(c.faults)) {
		fmt.Fprintf(&text, "WORSE, %s: %s\n", k, c.faults[k])
	}
	return text.String()
}

// story is what a reader needs to understand a pair.
func (p *pair) story(ctx context.Context, c *comparison) string {
	var text strings.Builder
	fmt.Fprintf(&text, "%s, in namespace %s\nWorkload: %s\nNodes: %s\n", p.name, p.managed.name, p.workload, p.fleet)
	for i, e := range p.events {
		when := "never"
		if i < len(p.played) {
			when = fmt.Sprintf("%.1f s", p.played[i].Sub(p.began).Seconds())
		}
		fmt.Fprintf(&text, "Event: %s: %s\n", when, e.name)
	}
	fmt.Fprintf(&text, "Managed: %s\nPlain: %s\nWorst lag: %.1f s\n", c.figures(c.managed), c.figures(c.plain), lag.worst(p.began, time.Now()).Seconds())
	text.WriteString("Pods: R is a replica and S is Evenkeel's own, in lower case while unready; x is exiting; ' is of an old release; ! is a cordon.\n")
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "s\tmanaged\tplain")
	for _, line := range shorten(c.timeline()) {
		fmt.Fprintln(table, line)
	}
	table.Flush()
	if p.managed.managed {
		text.WriteString(p.account(ctx))
	}
	return text.String()
}

func (c *comparison) figures(h history) string {
	fewest, short := h[0].available(), 0.0
	for i, f := range h[1:] {
		fewest = min(fewest, f.available())
		short += float64(max(0, c.serving(h[i])-h[i].available())) * f.at.Sub(h[i].at).Seconds()
	}
	created, _ := c.starts(h)
	return fmt.Sprintf("fewest available %d, %.0f replica-seconds short, %d pods created", fewest, short, created)
}

// timeline has a line for each half second in which either copy changed.
func (c *comparison) timeline() (lines []string) {
	const step = 500 * time.Millisecond
	var managed, plain string
	changed := func(old *string, h history, at time.Time) string {
		if text := sketch(h.at(at)); text != *old {
			*old = text
			return text
		}
		return ""
	}
	for at := c.began; at.Before(c.managed.last().at.Add(step)); at = at.Add(step) {
		if left, right := changed(&managed, c.managed, at), changed(&plain, c.plain, at); left+right != "" {
			lines = append(lines, fmt.Sprintf("%.1f\t%s\t%s", at.Sub(c.began).Seconds(), left, right))
		}
	}
	return lines
}

func sketch(f frame) string {
	byNode := map[string]string{}
	for _, p := range f.pods {
		letter, where := "S", cmp.Or(p.node, "pending")
		if p.replica {
			letter = "R"
		}
		if p.exiting {
			letter = "x"
		} else if !p.ready {
			letter = strings.ToLower(letter)
		}
		if p.version != f.version {
			letter += "'"
		}
		if n, _ := f.node(p.node); n.cordoned {
			where += "!"
		}
		byNode[where] += letter
	}
	text := fmt.Sprintf("%d/%d", f.available(), f.desired)
	for _, where := range slices.Sorted(maps.Keys(byNode)) {
		text += " " + where + ":" + byNode[where]
	}
	return text
}

func shorten(lines []string) []string {
	if len(lines) <= mostLines {
		return lines
	}
	return slices.Concat(lines[:mostLines/4], []string{"...\t\t"}, lines[len(lines)-mostLines*3/4:])
}

// account is the Balancer's own view, which is only ever shown.
func (p *pair) account(ctx context.Context) string {
	var text strings.Builder
	var balancer v1alpha1.Balancer
	var events corev1.EventList
	if err := shared.Client.Get(ctx, client.ObjectKey{Namespace: p.managed.name, Name: app}, &balancer); err != nil {
		return fmt.Sprintln("Balancer:", err)
	}
	fmt.Fprintf(&text, "Balancer: %s, %s\n", balancer.Status.State, balancer.Status.Placement)
	for _, t := range balancer.Status.Targets {
		fmt.Fprintf(&text, "  %s: %s, goal %d, requested %d, available %d %s\n", t.Name, t.State, t.GoalReplicas, t.RequestedReplicas, t.AvailableReplicas, t.Reason)
	}
	for _, c := range balancer.Status.Conditions {
		fmt.Fprintf(&text, "  %s=%s, %s: %.200s\n", c.Type, c.Status, c.Reason, c.Message)
	}
	if err := shared.Client.List(ctx, &events, client.InNamespace(p.managed.name), client.MatchingFields{"involvedObject.kind": "Balancer"}); err != nil {
		return text.String() + fmt.Sprintln("Its events:", err)
	}
	slices.SortFunc(events.Items, func(a, b corev1.Event) int { return a.EventTime.Compare(b.EventTime.Time) })
	var lines []string
	for _, e := range events.Items {
		lines = append(lines, fmt.Sprintf("  %.1f s %s: %.200s", e.EventTime.Sub(p.began).Seconds(), e.Reason, e.Message))
	}
	return text.String() + strings.Join(shorten(lines), "\n")
}

// results is printed when all pairs have ended.
var results = summary{began: time.Now(), failed: map[kind][]string{}, excused: map[excuse]int{}}

type summary struct {
	mu           sync.Mutex
	began        time.Time
	pairs, worse int
	failed       map[kind][]string
	excused      map[excuse]int
}

func (s *summary) add(name string, c *comparison) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pairs++
	s.worse += min(len(c.faults), 1)
	for k := range c.faults {
		s.failed[k] = append(s.failed[k], name)
	}
	for e := range c.used {
		s.excused[e]++
	}
}

func (s *summary) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "%d of %d pairs failed, in %.0f s. The control plane's worst lag was %.1f s.\n", s.worse, s.pairs, time.Since(s.began).Seconds(), lag.worst(s.began, time.Now()).Seconds())
	for _, k := range slices.Sorted(maps.Keys(s.failed)) {
		fmt.Fprintf(&text, "%4d %s: %s\n", len(s.failed[k]), k, strings.Join(slices.Sorted(slices.Values(s.failed[k])), " "))
	}
	for _, e := range slices.SortedFunc(maps.Keys(s.excused), func(a, b excuse) int { return cmp.Compare(a.name, b.name) }) {
		fmt.Fprintf(&text, "%4d excused by %s: %s\n", s.excused[e], e.name, e.limit)
	}
	return text.String()
}
