# Measurements and the soak, both on the local cluster. ARGS passes flags to either.

.PHONY: bench soak soak-short race-controller

bench: cluster-tools build ## Measure a controller from outside (Linux; ARGS=-h lists the flags)
	@go run ./e2e/cmd/bench $(ARGS)

soak = $(go_test) ./e2e/soak -count=1 -v -timeout=20m

soak: cluster-tools race-controller ## Run ten minutes of faults under the race detector: ARGS='-seed 7 -duration 1h'
	$(soak) -timeout=0 -race-detector -duration=10m -balancers=30 $(ARGS)

soak-short: cluster-tools build ## Run every kind of fault at least once
	$(soak) $(ARGS)

race-controller:
	@echo "Building the controller with the race detector (a few minutes the first time)"
	@go build -race -o .build/bin/balancer-controller-race ./cmd/balancer-controller
