package pool

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/types"
)

// mostActions keeps a pass well within its time. The changes that it makes bring the next.
const mostActions = 200

// planner works out the writes of one pass.
type planner struct {
	*Census
	orders orders

	actions []Action
	// size is the Deployment's next, and requested how many pods each pool then has, or is about to get.
	size      int64
	requested []int64
	// removed, heirless and coming are the Removed, the Heirless and the Awaited of a room.Moves.
	removed, heirless []string
	coming            int64
	// jammed is set if a rollout has pods that will get no node, and so give no quota back.
	jammed bool

	// gone has the replicas that the actions so far remove or hand in.
	gone map[*Replica]bool
	// awaited has the pods that a blocked pool still waits for.
	awaited map[*Replica]bool
	// rovers is how many the actions create.
	rovers int
	// needed has the standbys that stay because the Deployment is short.
	needed map[types.UID]bool
	// settled has the scouts that they hand in.
	settled []*Replica
	// doomed is set once they make a ReplicaSet remove a pod.
	doomed bool
	// successions has one for each ReplicaSet that has been asked about.
	successions map[string]*succession
	// blanks has what newStandby has worked out.
	blanks map[string]Action
}

// plan follows the orders as far as the Deployment can bear it. It makes no request.
func (c *Census) plan(orders orders) *planner {
	p := &planner{
		Census: c, orders: orders, size: c.Spec, requested: slices.Clone(c.missing),
		gone: map[*Replica]bool{}, awaited: map[*Replica]bool{}, needed: map[types.UID]bool{}, successions: map[string]*succession{}, blanks: map[string]Action{},
	}
	p.findAwaited()
	for _, r := range c.Replicas {
		if p.requested[r.Pool]++; r.joins {
			p.do(Action{Kind: Join, Pod: r.Pod, Route: Route{Overlay: c.overlay(r.Pool)}})
		}
	}
	p.act()
	for _, set := range c.active {
		p.heirless = append(p.heirless, p.succession(set).withoutHeir()...)
	}
	p.countAwaited()
	p.tidyCosts()
	p.reconsult()
	p.nudge()
	p.findJam()
	p.shield()
	slices.SortStableFunc(p.actions, func(a, b Action) int { return cmp.Compare(a.Kind, b.Kind) })
	if len(p.actions) > mostActions && p.size == c.Spec {
		p.actions = p.actions[:mostActions]
	}
	return p
}

// act sees to the most pressing situation. The pods are moved only if there is none, and ranked only if none is moved.
func (p *planner) act() {
	joining := len(p.actions)
	// Each of these reports whether it leaves nothing for the later ones.
	for _, seeTo := range []func() (done bool){p.resize, p.wait, p.separate, p.steerNewborn, p.rescue, p.resteer, p.yield, p.roll} {
		if seeTo() {
			return
		}
	}
	p.move()
	if len(p.actions) == joining && p.orders.AtRest && !p.some(func(r *Replica) bool { return r.Standby == "" && r.Node == "" }) {
		p.rank()
	}
}

func (p *planner) do(a Action) { p.actions = append(p.actions, a) }

// remove notes that a replica is to go.
func (p *planner) remove(r *Replica) {
	if p.gone[r] = true; !r.Available {
		delete(p.Waits, p.waitKey(r.Pool))
	}
	p.requested[r.Pool]--
	p.removed = append(p.removed, r.Name)
}

func (p *planner) delete(r *Replica) {
	if p.do(Action{Kind: Delete, Pod: r.Pod}); r.joins {
		// Its marks would change its version, on which the deletion depends.
		p.actions = slices.DeleteFunc(p.actions, func(a Action) bool { return a.Kind == Join && a.Pod.UID == r.UID })
	}
	p.remove(r)
}

func (p *planner) setOf(r *Replica) Set {
	return p.Sets[slices.IndexFunc(p.Sets, func(s Set) bool { return s.Owner == p.UID && s.Hash == r.Hash })]
}

// handIn has the ReplicaSet take a standby. With no victim, it must be short of a pod.
func (p *planner) handIn(standby, victim *Replica) {
	a := Action{Kind: HandIn, Pod: standby.Pod, Set: p.setOf(standby)}
	if standby.Span != "" && standby.located {
		a.Joins, a.Overlay = true, p.overlay(standby.Pool)
	}
	if standby.Cost == victimCost {
		a.Pod.Cost = standby.spared()
	} else if a.Joins && victim != nil && victim.Node == "" {
		// It is starting, and so changes all the time. Whatever becomes of it, the victim had less.
		a.Pod.Version = ""
	}
	if victim != nil {
		p.doom(victim)
		a.Victim = victim.UID
	}
	p.do(a)
	p.gone[standby] = true
}

// mayCreate reports whether a standby can be started now.
func (p *planner) mayCreate(r Route) bool {
	return !p.Now.Before(p.Losses[r.lossKey()].retry) && !slices.Contains(p.orders.Barred, Create) && p.Once == "" && len(p.actions) <= mostActions
}

// create starts a standby in a pool, if that could take the place of one of a ReplicaSet's pods.
// It reports whether it has, or would have but for the refusal of the last one.
func (p *planner) create(t tally, set Set, pool int) (wanted bool) {
	barred := slices.Contains(p.orders.Barred, Create)
	if !barred && !p.mayCreate(Route{Overlay: p.overlay(pool)}) || p.orders.Pools[pool].Futile || pool != p.Rest() && !p.Admitted[pool] || p.asksEverywhere() {
		return false
	}
	limits, possible := p.succession(set).aim(pool)
	if !possible || barred {
		return possible
	}
	a := p.newStandby(set, pool)
	if pools, span := p.roving(pool); !span.Empty() {
		a = p.newStandby(set, pools...)
		a.Span, a.Role = span, Rover
	}
	a.Overlay, a.Limits, a.Prompt = p.overlay(pool), limits, p.query.Brief || len(limits) > 0 || a.Urgent
	if a.Cost = p.steering.place(t, pool); ranksItself(p.Pods) {
		a.Cost = 0
	}
	p.do(a)
	p.requested[pool]++
	return true
}

// owned is how many pods the ReplicaSets have.
func (p *planner) owned() int64 {
	return p.count(func(r *Replica) bool { return r.Standby == "" })
}

// stuck reports whether a pod is waited for in vain.
func (p *planner) stuck(r *Replica) bool {
	return !r.Available && p.orders.Pools[r.Pool].Blocked && !p.awaited[r]
}

// overdue reports whether a stuck pod has had its own time to start, on a node and with a template that works elsewhere.
func (p *planner) overdue(r *Replica) bool {
	return p.stuck(r) && p.proven(r) && !p.waitUntil(r.waitingSince().Add(p.orders.Pools[r.Pool].Timeout))
}
