// Package v1alpha1 holds the Balancer, BalancerPolicy, ReplicaClaim and PoolDrain API. The Balancer is a
// superset of the kubernetes/autoscaler kind of the same name and group.
//
// +kubebuilder:object:generate=true
// +groupName=balancer.x-k8s.io
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion is the API group and version of the kinds in this package.
var GroupVersion = schema.GroupVersion{Group: "balancer.x-k8s.io", Version: "v1alpha1"}

// AddToScheme registers the kinds in this package.
func AddToScheme(s *runtime.Scheme) error {
	s.AddKnownTypes(GroupVersion, &Balancer{}, &BalancerList{}, &ReplicaClaim{}, &ReplicaClaimList{}, &PoolDrain{}, &PoolDrainList{}, &BalancerPolicy{}, &BalancerPolicyList{})
	metav1.AddToGroupVersion(s, GroupVersion)
	return nil
}
