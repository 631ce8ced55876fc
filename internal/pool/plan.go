package pool

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/evenkeel/evenkeel/internal/kube/pace"
)

// mostActions keeps a pass well within its time. The changes that it makes bring the next.
const mostActions = 200

// Orders is what the decision wants of a workload.
type Orders struct {
	// Pools is by target.
	Pools []Order
	// Size is what the Deployment's size should come to. With Gradual it gets there only as the pools gain or lose pods, and is never above Total.
	Size, Total int64
	Gradual     bool
	// Slack is how far the decision leaves the requests below the ceiling.
	Slack int64
	// Whole is set if the total is available, Dips if the floor is below it, and AtRest if no move is advancing.
	Whole, Dips, AtRest bool
	// Rationed is set during an evacuation for which a standby has been refused, as under a quota.
	Rationed bool
	// Barred has the kinds of write that have just failed. No pod is created or evicted while that kind is among them.
	Barred []Kind
}

// Order is what the decision wants of one pool.
type Order struct {
	// Staying and Leaving are how many pods it is to keep on nodes that stay, and on those that leave. Aim is what it is heading for.
	Staying, Leaving, Aim int64
	// Awaited is how many pods that are not available it still waits for, though it is blocked.
	Awaited int64
	// Futile is set if its pods run and are unready, as they are in every pool. No standby can help there.
	Blocked, Frozen, Futile bool
	// Timeout is how long a pod may take to start.
	Timeout time.Duration
}

// Moves is what can be done about some orders now.
type Moves struct {
	Actions []Action
	// Size is the Deployment's next.
	Size int64
	// Requested is how many pods each pool then has, or is about to get.
	Requested []int64
	// Withheld is how many pods stay that were ordered to go. No other target may grow on their account.
	Withheld int64
	// Removed names the pods that the actions take away.
	Removed []string
	// Heirless names the pods on leaving nodes that have no replacement, however many standbys are available.
	Heirless []string
	// Awaited is how many replacements the scouts are bringing. The decision does not count them.
	Awaited int64
	// Settling is set if no pod is moved until the Deployment's own controllers have acted.
	Settling bool
	// Jammed is set if a rollout has pods that will get no node, and so give no quota back.
	Jammed bool
	// Waits is the census's, without those that end because Evenkeel itself removes the pod.
	Waits Waits
	Wake  time.Time
}

type planner struct {
	*Census
	orders Orders
	moves  Moves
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

// Plan follows the orders as far as the Deployment can bear it. It makes no request.
func Plan(c *Census, orders Orders) Moves {
	p := &planner{
		Census: c, orders: orders, gone: map[*Replica]bool{}, awaited: map[*Replica]bool{}, needed: map[types.UID]bool{},
		successions: map[string]*succession{}, blanks: map[string]Action{},
		moves: Moves{Size: c.Spec, Settling: c.settling, Requested: slices.Clone(c.missing), Waits: maps.Clone(c.Waits)},
	}
	p.findAwaited()
	for _, r := range c.Replicas {
		if p.moves.Requested[r.Pool]++; r.joins {
			p.do(Action{Kind: Join, Pod: r.Pod, Route: Route{Overlay: c.overlay(r.Pool)}})
		}
	}
	// Each of these sees to one kind of situation, and reports whether that leaves nothing for the later ones.
	if joining := len(p.moves.Actions); !p.resize() && !p.wait() && !p.separate() && !p.steerNewborn() && !p.rescue() && !p.resteer() && !p.yield() && !p.roll() {
		if p.move(); len(p.moves.Actions) == joining && orders.AtRest && !slices.ContainsFunc(c.Replicas, func(r *Replica) bool { return r.Standby == "" && r.Node == "" }) {
			p.rank()
		}
	}
	for _, set := range c.active {
		p.moves.Heirless = append(p.moves.Heirless, p.succession(set).heirless()...)
	}
	p.countAwaited()
	p.tidyCosts()
	p.reconsult()
	p.nudge()
	p.moves.Jammed = p.jammed()
	p.shield()
	for _, i := range c.pools() {
		p.moves.Withheld += max(p.moves.Requested[i]-orders.Pools[i].Staying-orders.Pools[i].Leaving, 0)
	}
	slices.SortStableFunc(p.moves.Actions, func(a, b Action) int { return cmp.Compare(a.Kind, b.Kind) })
	if len(p.moves.Actions) > mostActions && p.moves.Size == c.Spec {
		p.moves.Actions = p.moves.Actions[:mostActions]
	}
	return p.moves
}

func (p *planner) do(a Action) { p.moves.Actions = append(p.moves.Actions, a) }

// remove notes that a replica is to go.
func (p *planner) remove(r *Replica) {
	if p.gone[r] = true; !r.Available {
		delete(p.moves.Waits, p.waitKey(r.Pool))
	}
	p.moves.Requested[r.Pool]--
	p.moves.Removed = append(p.moves.Removed, r.Name)
}

func (p *planner) delete(r *Replica) {
	if p.do(Action{Kind: Delete, Pod: r.Pod}); r.joins {
		// Its marks would change its version, on which the deletion depends.
		p.moves.Actions = slices.DeleteFunc(p.moves.Actions, func(a Action) bool { return a.Kind == Join && a.Pod.UID == r.UID })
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
	return !p.Now.Before(p.Losses[r.lossKey()].retry) && !slices.Contains(p.orders.Barred, Create) && p.Once == "" && len(p.moves.Actions) <= mostActions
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
	p.moves.Requested[pool]++
	return true
}

// owned is how many pods the ReplicaSets have.
func (p *planner) owned() int64 {
	return int64(len(p.where(func(r *Replica) bool { return r.Standby == "" })))
}

// stuck reports whether a pod is waited for in vain.
func (p *planner) stuck(r *Replica) bool {
	return !r.Available && p.orders.Pools[r.Pool].Blocked && !p.awaited[r]
}

// overdue reports whether a stuck pod has had its own time to start, on a node and with a template that works elsewhere.
func (p *planner) overdue(r *Replica) bool {
	if !p.stuck(r) || !p.proven(r) {
		return false
	}
	due := pace.Ahead(r.waitingSince().Add(p.orders.Pools[r.Pool].Timeout), p.Now)
	p.moves.Wake = pace.Earliest(p.moves.Wake, due)
	return due.IsZero()
}
