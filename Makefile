.DEFAULT_GOAL := help
.PHONY: help build test test-unit test-race test-e2e simulate lint generate verify clean

include make/*.mk

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / {printf "  %-14s %s\n", $$1, $$2}' $(MAKEFILE_LIST)

build: ## Build the controller and the kubectl plugin into .build/bin
	@echo "Building Evenkeel (a few minutes the first time)"
	@go build -ldflags '-X github.com/evenkeel/evenkeel/internal/version.Version=$(VERSION)' -o .build/bin/ ./cmd/...

# The scenarios mostly wait for pods, so the soak runs beside them, and the unit tests after it. The twins compare times, so they run alone.
test: build cluster-tools .build/bin/helm .build/bin/promtool ## Run every test
	@$(MAKE) --no-print-directory --jobs=2 --keep-going test-e2e soak-short test-unit; status=$$?; \
		$(MAKE) --no-print-directory test-twins && exit $$status

# `make lint` vets everything once; go test would do much of that again.
go_test := go test -vet=off

# Fewer garbage collections make the compiler, the linters and the local control plane faster.
build test test-unit test-e2e test-twins twins test-race soak soak-short lint verify: export GOGC ?= 400

test-unit: build .build/bin/promtool ## Run the tests that need no cluster
	nice $(go_test) -count=1 -timeout=20m $$(go list ./... | grep -v -e '/e2e$$' -e '/e2e/soak$$' -e '/e2e/karpenter$$' -e '/e2e/twins$$')

test-race: cluster-tools race-controller ## Run the controller's tests and the short soak under the race detector
	$(go_test) -race ./internal/kube/... ./internal/nodes ./internal/pass/... ./internal/pool/... ./internal/target
	$(soak) -race-detector $(ARGS)

test-e2e: cluster-tools build .build/bin/helm ## Run the scenarios on the local control plane
	$(go_test) ./e2e -count=1 -v -timeout=25m

SEEDS ?= 1000000
simulate: ## Run the simulation for SEEDS seeds
	GOGC=800 go test -p 1 ./internal/sim ./internal/sim/pools -run 'Simulation$$' -count=1 -v -timeout=0 -seeds=$(SEEDS)

# A cache that several checkouts share reports findings under one another's paths.
lint: export GOLANGCI_LINT_CACHE = $(CURDIR)/.build/lint-cache
lint: .build/bin/golangci-lint .build/bin/actionlint ## Run go vet, golangci-lint and actionlint
	.build/bin/actionlint
	go vet ./...
	.build/bin/golangci-lint run

generate: .build/bin/controller-gen ## Regenerate code, CRDs, RBAC, the installs, the API reference and the sample history
	.build/bin/controller-gen object crd rbac:roleName=evenkeel-controller paths=./apis/... paths=./controllers \
		output:crd:dir=config/crd output:rbac:dir=config/rbac
	go run ./tools/trace > config/samples/replay/week.csv
	@$(MAKE) --no-print-directory generate-installs

verify: ## Fail if go.mod or a generated file is out of date
	go mod tidy -diff
	@before=$$($(fingerprint)) && $(MAKE) --no-print-directory generate && test "$$before" = "$$($(fingerprint))" || \
		{ git status --short; echo "Generated files were out of date. Commit what make generate has written."; exit 1; }

fingerprint = git ls-files --cached --others --exclude-standard apis config docs | git hash-object --stdin-paths

clean: ## Remove what was built and fetched
	rm -rf .build dist
