# The local cluster: the real control plane on loopback, with kwok's simulated nodes.

# e2e/internal/cluster names the same version for kwokctl's own download.
KUBERNETES_VERSION := 1.34.3

.PHONY: cluster-tools kubernetes cluster cluster-down

cluster-tools: kubernetes .build/bin/kwok .build/bin/kwokctl .build/bin/etcd ## Fetch and build the programs of the local cluster

# Without micromamba, kwokctl downloads the official releases when a cluster first starts.
ifneq ($(shell command -v micromamba),)
kubernetes: .build/k8s/$(KUBERNETES_VERSION)
endif

.build/k8s/$(KUBERNETES_VERSION):
	@echo "Fetching Kubernetes $(KUBERNETES_VERSION) from conda-forge"
	@rm -rf .build/k8s
	@$(call conda,.build/k8s) kubernetes-server=$(KUBERNETES_VERSION) kubernetes-client=$(KUBERNETES_VERSION)
	@touch $@

.build/bin/kwok .build/bin/kwokctl: tools/kwok/go.mod
	@echo "Building $(@F) (up to two minutes the first time)"
	@go build -C tools/kwok -o "$(CURDIR)/$@" sigs.k8s.io/kwok/cmd/$(@F)
	@touch $@

.build/bin/etcd: tools/etcd/go.mod
	@echo "Building etcd"
	@go build -C tools/etcd -o "$(CURDIR)/$@" go.etcd.io/etcd/server/v3
	@touch $@

cluster: cluster-tools build ## Start a local cluster with the controller, and leave it running
	@go run ./e2e/cmd/cluster up

cluster-down: .build/bin/kwokctl ## Stop the cluster that `make cluster` started
	@go run ./e2e/cmd/cluster down
