package pool

// resize sets the Deployment's size. Its new pods are steered, and its costs say which go.
func (p *planner) resize() (done bool) {
	switch size := &p.size; {
	case !p.orders.Gradual:
		*size = p.orders.Size
	case *size > p.orders.Total:
		*size = p.orders.Total
	case *size < p.orders.Size:
		wanted := *size - max(p.owned(), *size)
		for _, i := range p.pools() {
			if o := p.orders.Pools[i]; o.Blocked {
				wanted += min(o.Staying, o.Aim)
			} else {
				wanted += o.Staying
			}
		}
		*size = max(*size, min(wanted, p.orders.Size))
	case !p.rolling && !p.settling:
		surplus := p.surplus()
		for _, r := range p.where(func(r *Replica) bool { return r.Standby == "" && (surplus[r] || p.orders.Whole && p.stuck(r)) }) {
			if *size > p.orders.Size && p.mayGo(r) {
				*size--
				p.doom(r)
			} else if !r.Ready {
				// The ReplicaSet would remove it before any later one.
				break
			}
		}
		return *size != p.Spec
	}
	if p.size == p.Spec {
		return false
	}
	for _, i := range p.pools() {
		p.requested[i] = p.orders.Pools[i].Staying + p.orders.Pools[i].Leaving
	}
	return true
}
