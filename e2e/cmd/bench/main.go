// Command bench measures a Balancer controller from outside, on a local cluster
// of its own, and prints the figures as Markdown. It needs Linux's /proc.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/evenkeel/evenkeel/e2e/internal/cluster"
	"github.com/evenkeel/evenkeel/e2e/internal/fixture"
)

var (
	binary     = flag.String("controller", "", "The controller to measure. It must accept --kubeconfig. (default .build/bin/balancer-controller)")
	crd        = flag.String("crd", "", "Another controller's Balancer CRD. That controller runs as the local cluster's administrator.")
	args       = flag.String("args", "", "Further flags for the controller, separated by spaces.")
	loads      = flag.String("loads", "objects,pools,outage,fleet,one-namespace,many-namespaces", "Each load gets a cluster. With objects a Balancer has two Deployments of one pod, and with pools one Deployment in two pools. outage is many of the former, whose nodes leave. fleet is Deployments under one BalancerPolicy. So are the last two, in 1 namespace and in 20.")
	tenants    = flag.Int("policy-deployments", 1500, "How many Deployments those two loads have.")
	equipped   = flag.Bool("budgets", false, "Give some of those a PodDisruptionBudget or an HPA, for which Kubernetes itself works harder in a large namespace.")
	stricken   = flag.Int("outage-balancers", 2000, "How many Balancers the load outage has.")
	leaving    = flag.Int("outage-nodes", 300, "How many nodes leave in it.")
	balancers  = flag.Int("balancers", 200, "How many Balancers.")
	unrelated  = flag.Int("unrelated", 5000, "Pods that belong to no Balancer.")
	unselected = flag.Int("unselected", 5000, "Deployments that no policy picks, for the measure of that name in the load fleet.")
	nodes      = flag.Int("nodes", 5000, "Nodes to watch, for the measure nodes.")
	samples    = flag.Int("samples", 100, "Changes to time for each latency.")
	restTime   = flag.Duration("rest", time.Minute, "How long to count requests at rest.")
	timeout    = flag.Duration("timeout", time.Hour, "When to give up.")
)

type measure struct {
	name string
	run  func(*bench, context.Context) error
}

// Each measure but the last leaves the Balancers as it found them.
var measures = []measure{
	{"rest", (*bench).rest},
	{"memory", (*bench).memory},
	{"latency", (*bench).latency},
	{"cost", (*bench).cost},
	{"scrape", (*bench).scrape},
	{"burst", (*bench).burst},
	{"burst-control", (*bench).burstControl},
	{"move", (*bench).moves},
	{"move-control", (*bench).moveControl},
	{"isolation", (*bench).isolation},
	{"notice", (*bench).notice},
	{"reclaim", (*bench).reclaim},
	{"crowd", (*bench).crowd},
	{"nodes", (*bench).manyNodes},
}

type bench struct {
	*cluster.Cluster
	controller *cluster.Controller
	audit      *audit
	// shipped is the flags of the install, which another controller does not get.
	shipped                []string
	metricsURL, webhookURL string
	// pools, outage and fleet are set for those loads.
	pools, outage, fleet bool
	// namespaces is 0 unless the load is named after their number.
	namespaces int
	report
}

func main() {
	all := []string{"unselected"}
	for _, m := range slices.Concat(measures, poolMeasures) {
		if !slices.Contains(all, m.name) {
			all = append(all, m.name)
		}
	}
	only := flag.String("measures", strings.Join(all, ","), "What to measure after the first pass.")
	flag.Parse()
	chosen := strings.FieldsFunc(*only, func(r rune) bool { return r == ',' })
	for _, name := range chosen {
		if !slices.Contains(all, name) {
			log.Fatalf("-measures: %q is not one of %s", name, strings.Join(all, ", "))
		}
	}
	if err := errors.Join(
		between("balancers", *balancers, 2, 10_000), between("unrelated", *unrelated, 0, 100_000), between("samples", *samples, 1, 10_000),
		between("unselected", *unselected, 1, 100_000), between("nodes", *nodes, 0, 10_000), between("rest", *restTime, time.Second, time.Hour),
		between("outage-balancers", *stricken, 2, 10_000), between("outage-nodes", *leaving, 1, 1000), between("policy-deployments", *tenants, 1, 10_000),
	); err != nil {
		log.Fatal(err)
	}
	wanted := strings.Split(*loads, ",")
	known := []string{"objects", "pools", "fleet", "one-namespace", "many-namespaces", "outage"}
	if slices.ContainsFunc(wanted, func(load string) bool { return !slices.Contains(known, load) }) {
		log.Fatalf("-loads: %q may name only %s", *loads, strings.Join(known, ", "))
	}
	for _, load := range known {
		// Another controller has no pools and no evacuation.
		if !slices.Contains(wanted, load) || load != "objects" && *crd != "" {
			continue
		}
		if load == "outage" {
			*balancers = *stricken
		}
		if err := run(load, chosen); err != nil {
			log.Fatal(err)
		}
	}
}

func between[T int | time.Duration](name string, value, least, most T) error {
	if value < least || value > most {
		return fmt.Errorf("-%s must be from %v to %v, not %v", name, least, most, value)
	}
	return nil
}

func run(load string, chosen []string) (err error) {
	b := &bench{pools: load == "pools", outage: load == "outage", fleet: load == "fleet", namespaces: namespacesOf[load]}
	ctx, cancel := context.WithTimeout(context.Background(), *timeout)
	defer cancel()
	// The client remembers a certificate by its file's path, so each cluster needs a name of its own.
	if b.Cluster, err = cluster.Start(ctx, cluster.Options{Name: "bench-" + load, AuditPolicy: auditPolicy}); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, b.Stop()) }()
	b.audit = &audit{path: b.AuditLog()}
	log.Print("Creating ", b.load())
	if err := b.setUp(ctx); err != nil {
		return err
	}
	defer b.print(os.Stdout, b.load())
	log.Printf("Starting the controller, with its log in %s", b.Dir)
	switch {
	case b.outage:
		return b.loseZone(ctx)
	case b.fleet:
		return b.putOnSpot(ctx, chosen)
	case b.namespaces > 0:
		return b.takeTenants(ctx)
	}
	if err := b.firstPass(ctx); err != nil {
		return fmt.Errorf("first pass: %w", err)
	}
	offered := measures
	if b.pools {
		offered = poolMeasures
	}
	for _, m := range offered {
		if slices.Contains(chosen, m.name) {
			log.Print("Measuring ", m.name)
			if err := m.run(b, ctx); err != nil {
				return fmt.Errorf("%s: %w", m.name, err)
			}
		}
	}
	return nil
}

func (b *bench) load() string {
	switch {
	case b.namespaces > 0:
		return fmt.Sprintf("%d Deployments under one BalancerPolicy, %d to a namespace", *tenants, *tenants/b.namespaces)
	case b.fleet:
		return fmt.Sprintf("%d Deployments under one BalancerPolicy", *balancers)
	case b.pools:
		return fmt.Sprintf("%d Balancers of one Deployment in two pools and %d unrelated pods", *balancers, *unrelated)
	}
	return fmt.Sprintf("%d Balancers of two Deployments and %d unrelated pods", *balancers, *unrelated)
}

func (b *bench) setUp(ctx context.Context) error {
	if err := b.Install(ctx); err != nil {
		return err
	}
	if *crd != "" {
		_, replaced := b.Kubectl(ctx, "replace", "-f", *crd)
		_, bound := b.Kubectl(ctx, "create", "clusterrolebinding", "bench", "--clusterrole=cluster-admin", "--user", cluster.ControllerUser)
		if err := errors.Join(replaced, bound); err != nil {
			return err
		}
	}
	if err := (fixture.Pool{Client: b.Client, Name: "bench"}).Add(ctx, fixture.Unlimited); err != nil {
		return err
	}
	if b.fleet {
		return errors.Join(b.createFleet(ctx), b.ship(ctx))
	} else if b.namespaces > 0 {
		return errors.Join(b.createTenants(ctx), b.ship(ctx))
	}
	create := b.createBalancers
	if b.pools {
		create = b.createWorkloads
	} else if b.outage {
		create = b.createZone
	}
	if err := errors.Join(create(ctx), b.createUnrelated(ctx, 0, *unrelated)); err != nil {
		return err
	}
	if *crd == "" {
		if err := b.ship(ctx); err != nil {
			return err
		}
	}
	return b.settle(ctx)
}

// startController ends any controller that runs. With no kubeconfig, the new one talks straight to the API server.
func (b *bench) startController(ctx context.Context, kubeconfig string) (err error) {
	if b.controller != nil {
		if err := b.controller.Kill(); err != nil {
			return err
		}
	}
	b.controller, err = b.StartController(ctx, cluster.ControllerOptions{Binary: *binary, Kubeconfig: kubeconfig, Args: slices.Concat(b.shipped, strings.Fields(*args))})
	return err
}
