// Package crd embeds CustomResourceDefinitions, so that a manifest
// can be checked against the real schema with no cluster.
package crd

import _ "embed" // for go:embed

// Balancer is the Balancer's CustomResourceDefinition, as YAML.
//
//go:embed balancer.x-k8s.io_balancers.yaml
var Balancer []byte

// PoolDrain is the PoolDrain's.
//
//go:embed balancer.x-k8s.io_pooldrains.yaml
var PoolDrain []byte

// BalancerPolicy is the BalancerPolicy's.
//
//go:embed balancer.x-k8s.io_balancerpolicies.yaml
var BalancerPolicy []byte
