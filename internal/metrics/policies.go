package metrics

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/policy"
)

// policyGauges have no series for each Deployment. Its Balancer has those.
var policyGauges = []gauge[v1alpha1.BalancerPolicy]{
	{"policy_deployments", "Deployments that the policy picks, by how far they have come.", func(p *v1alpha1.BalancerPolicy, add report) {
		for _, stage := range policy.Stages {
			add(float64(*policy.Count(&p.Status, stage)), label{"state", string(stage)})
		}
	}},
	{"policy_condition", "1 while the policy's condition is True.", func(p *v1alpha1.BalancerPolicy, add report) {
		for _, c := range p.Status.Conditions {
			add(flag[float64](c.Status == metav1.ConditionTrue), label{"type", c.Type})
		}
	}},
	{"policy_hourly_cost", "The sum of its Balancers' evenkeel_hourly_cost.", func(p *v1alpha1.BalancerPolicy, add report) { hourly(p.Status.Cost, add) }},
	ofPools("available_replicas", "Available pods of the pool, in all the policy's Deployments.", func(p v1alpha1.PoolStatus) int32 { return p.AvailableReplicas }),
	ofPools("blocked_deployments", "Deployments of the policy that have the pool blocked.", func(p v1alpha1.PoolStatus) int32 { return p.BlockedDeployments }),
}

func ofPools(name, help string, value func(v1alpha1.PoolStatus) int32) gauge[v1alpha1.BalancerPolicy] {
	return gauge[v1alpha1.BalancerPolicy]{"policy_pool_" + name, help, func(p *v1alpha1.BalancerPolicy, add report) {
		for _, pool := range p.Status.Pools {
			add(float64(value(pool)), label{"pool", pool.Name})
		}
	}}
}
