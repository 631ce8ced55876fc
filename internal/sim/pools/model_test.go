// Package pools_test runs whole passes over a workload's pools, against a model of the Deployment and
// ReplicaSet controllers, the scheduler and the kubelet. The model shares no code with the controller.
package pools_test

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/evenkeel/evenkeel/internal/pool"
	"github.com/evenkeel/evenkeel/internal/target"
)

const (
	tick      = 500 * time.Millisecond
	startTime = 2 * time.Second
	// collectAfter is how long the pods of a dead node remain.
	collectAfter = 45 * time.Second
	// general is where a pod with no overlay runs. It is in no pool.
	general = "general"
)

// pod is the truth about one.
type pod struct {
	pool.Pod
	// selects names the kinds of node that it can run on, the preferred first.
	selects []string
	// guarded is set while a webhook refuses its eviction.
	guarded bool
	started time.Time
	// spent is when a pod was last evicted on this standby's account.
	spent time.Time
}

type set struct {
	pool.Set
	broken bool
}

// nodeKind is the nodes of one pool.
type nodeKind struct {
	// node takes new pods, unless it is "". Earlier ones may be leaving.
	node string
	// room is how many pods they can hold.
	room int
}

// death is a node's. If it was deleted, its pods still say that they are ready. Otherwise it is unreachable.
type death struct {
	at      time.Time
	deleted bool
	// returns is set if a deleted node registers again, with its pods still running.
	returns bool
}

// cluster is the Deployment and all that acts on it, Evenkeel aside.
type cluster struct {
	now time.Time
	// size, surge, unavailable and template are the Deployment's spec. observed is the generation that its controller has seen.
	size, surge, unavailable, minReady int64
	template                           *set
	generation, observed               int64
	revision                           string
	manager                            string
	// quota is how many pods the namespace may have, and with denied it may create none. failure is set while a ReplicaSet has run into either.
	quota   int
	denied  bool
	failure string

	sets []*set
	pods []*pod
	// failed has the pods that a kubelet has rejected, and rejecting the nodes that do that.
	failed    []*pod
	rejecting map[string]bool
	// delay is how much longer than usual pods take to start.
	delay time.Duration
	// tolerant is set if the pods tolerate every taint.
	tolerant bool
	kinds    map[string]*nodeKind
	// leaving has the nodes that have a notice, and is true for those that are being reclaimed.
	leaving map[string]bool
	// deaths has those of them that have failed, and whose pods have yet to be collected.
	deaths  map[string]death
	version int
	// admit is the webhook.
	admit func(*pod)
}

func (c *cluster) touch(p *pod) {
	c.version++
	p.Version = fmt.Sprint(c.version)
}

func (c *cluster) newPod(s *set) *pod {
	p := &pod{selects: []string{general}, Pod: pool.Pod{Hash: s.Hash, Member: target.Member{Pending: true, Owner: s.UID, Created: c.now.Unix()}}}
	if c.touch(p); c.tolerant {
		p.Tolerates = "*"
	}
	p.Name, p.UID = "pod-"+p.Version, types.UID("pod-"+p.Version)
	return p
}

func (c *cluster) remove(p *pod) {
	is := func(other *pod) bool { return other == p }
	c.pods, c.failed = slices.DeleteFunc(c.pods, is), slices.DeleteFunc(c.failed, is)
}

func (c *cluster) available(p *pod) bool {
	return p.Ready && c.now.Unix() >= p.ReadySince+c.minReady && c.lives(p.Node)
}

func (c *cluster) lives(node string) bool { return c.deaths[node].at.IsZero() }

func (c *cluster) count(match func(*pod) bool) (n int64) {
	for _, p := range c.pods {
		if match(p) {
			n++
		}
	}
	return n
}

// owned lists a ReplicaSet's pods, the first to be removed first. Among equals it takes the oldest, which Evenkeel does not expect.
func (c *cluster) owned(s *set) (own []*pod) {
	for _, p := range c.pods {
		if p.Owner == s.UID {
			own = append(own, p)
		}
	}
	flag := func(set bool) int { return map[bool]int{true: 1}[set] }
	slices.SortStableFunc(own, func(a, b *pod) int {
		return cmp.Or(flag(a.Node != "")-flag(b.Node != ""), flag(!a.Pending)-flag(!b.Pending), flag(a.Ready)-flag(b.Ready), cmp.Compare(a.Cost, b.Cost))
	})
	return own
}

// serving is how many pods are available once the ReplicaSets have removed what they have too many of.
func (c *cluster) serving(counts func(*pod) bool) int64 {
	n := c.count(func(p *pod) bool { return c.available(p) && counts(p) })
	for _, s := range c.sets {
		own := c.owned(s)
		for _, p := range own[:max(int64(len(own))-s.Size, 0)] {
			if c.available(p) && counts(p) {
				n--
			}
		}
	}
	return n
}

func anyPod(*pod) bool { return true }

func (c *cluster) stays(p *pod) bool {
	_, leaves := c.leaving[p.Node]
	return !leaves
}

func (c *cluster) rolling() bool {
	return slices.ContainsFunc(c.sets, func(s *set) bool { return s != c.template && (s.Size > 0 || len(c.owned(s)) > 0) })
}

func (c *cluster) ship(broken bool) {
	name := fmt.Sprint("v", c.generation)
	c.template = &set{Set: pool.Set{Name: "web-" + name, UID: types.UID(name), Owner: "web", Hash: name}, broken: broken}
	c.generation++
}

// syncDeployment follows pkg/controller/deployment/rolling.go, but scales the largest ReplicaSet where that scales all in proportion.
func (c *cluster) syncDeployment() {
	fresh := c.template
	if !slices.Contains(c.sets, fresh) {
		c.sets = append(c.sets, fresh)
	}
	if fresh.Revision != c.revision || c.revision == "" {
		c.revision = fmt.Sprint(c.generation)
		fresh.Revision = c.revision
	}
	c.observed = c.generation
	var sum, available int64
	for _, s := range c.sets {
		sum += s.Size
		available += c.count(func(p *pod) bool { return p.Owner == s.UID && c.available(p) })
	}
	switch most := c.size + min(c.surge, c.size*c.surge); {
	case sum == fresh.Size, fresh.Size > c.size:
		fresh.Size = c.size
		return
	case sum > most:
		slices.MaxFunc(c.sets, func(a, b *set) int { return cmp.Compare(a.Size, b.Size) }).Size--
		return
	case sum < most && fresh.Size < c.size:
		fresh.Size = min(c.size, fresh.Size+most-sum)
		return
	}
	least := c.size - c.unavailable
	budget := sum - least - (fresh.Size - c.count(func(p *pod) bool { return p.Owner == fresh.UID && c.available(p) }))
	spare := available - least
	for _, s := range c.sets {
		if s == fresh || budget <= 0 || int64(len(c.owned(s))) > s.Size {
			continue
		}
		dead := min(s.Size-c.count(func(p *pod) bool { return p.Owner == s.UID && c.available(p) }), budget)
		living := max(min(s.Size-dead, spare, budget-dead), 0)
		s.Size, budget, spare = s.Size-dead-living, budget-dead-living, spare-living
	}
}

func (c *cluster) syncReplicaSets() {
	c.failure = ""
	for _, s := range c.sets {
		own := c.owned(s)
		for _, p := range own[:max(int64(len(own))-s.Size, 0)] {
			c.remove(p)
		}
	}
	for _, s := range c.sets {
		for range s.Size - int64(len(c.owned(s))) {
			p := c.newPod(s)
			if c.admit(p); c.refusal() != nil {
				c.failure = c.refusal().Error()
				break
			}
			c.pods = append(c.pods, p)
		}
	}
}

// refusal is what admission says to one more pod.
func (c *cluster) refusal() error {
	switch {
	case c.denied:
		return errDenied
	case len(c.pods) >= c.quota:
		return errQuota
	}
	return nil
}

// schedule finds a pod a node, or returns "". It picks the worst that the pod allows: one that is leaving, or that rejects pods.
func (c *cluster) schedule(p *pod) string {
	for _, name := range p.selects {
		kind, bad := c.kinds[name], slices.Sorted(maps.Keys(c.rejecting))
		if c.tolerant {
			bad = append(bad, slices.Sorted(maps.Keys(c.leaving))...)
		}
		allowed := func(node string) bool { return !slices.Contains(strings.Fields(p.Avoids), node) }
		if i := slices.IndexFunc(bad, func(node string) bool { return strings.HasPrefix(node, name+"/") && allowed(node) && c.lives(node) }); i >= 0 {
			return bad[i]
		}
		if kind.node != "" && allowed(kind.node) && c.count(func(o *pod) bool { return o.Node == kind.node }) < int64(kind.room) {
			return kind.node
		}
	}
	return ""
}

// runPods is the scheduler and the kubelets.
func (c *cluster) runPods() {
	for node, d := range c.deaths {
		if c.now.Sub(d.at) > collectAfter {
			c.lose(node)
		} else if d.returns && c.now.Sub(d.at) > startTime {
			c.revive(node)
		}
	}
	for _, p := range slices.Clone(c.pods) {
		switch node := c.schedule(p); {
		case !c.lives(p.Node):
			continue
		case p.Node == "" && c.rejecting[node]:
			c.remove(p)
			p.Node, p.Unschedulable, p.Pending, p.Gone, p.Ended, p.Rejected = node, 0, false, true, true, true
			c.failed = append(c.failed, p)
		case p.Node == "" && node != "":
			p.Node, p.Unschedulable, p.started, p.StartTime = node, 0, c.now, c.now.Unix()
		case p.Node == "" && p.Unschedulable == 0:
			p.Unschedulable = c.now.Unix()
		case p.Node != "" && p.Pending && !c.now.Before(p.started.Add(startTime+c.delay)):
			broken := slices.ContainsFunc(c.sets, func(s *set) bool { return s.Hash == p.Hash && s.broken })
			if p.Pending, p.Running = false, true; !broken {
				p.Ready, p.ReadySince, p.WasReady = true, c.now.Unix(), true
			}
		default:
			continue
		}
		c.touch(p)
	}
}

// lose takes a node away, with its pods.
func (c *cluster) lose(node string) {
	c.pods = slices.DeleteFunc(c.pods, func(p *pod) bool { return p.Node == node && node != "" })
	delete(c.leaving, node)
	delete(c.deaths, node)
}

func (c *cluster) revive(node string) {
	delete(c.leaving, node)
	delete(c.deaths, node)
	for _, p := range c.pods {
		if p.Node == node {
			c.touch(p)
		}
	}
}

// kill has a node fail, and leaves its pods.
func (c *cluster) kill(node string, d death) {
	d.at = c.now
	c.leaving[node], c.deaths[node] = true, d
	for _, p := range c.pods {
		if p.Node == node && p.Ready && !d.deleted {
			p.Ready, p.ReadySince = false, c.now.Unix()
			c.touch(p)
		}
	}
}
