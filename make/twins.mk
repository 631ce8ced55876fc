# The twin test: each workload runs twice on the local cluster, with Evenkeel and without. ARGS passes flags to either target.

.PHONY: twins test-twins

PAIRS ?= 200

# With many more pairs at once, their pending pods put the scheduler more than 10 s behind.
twins: cluster-tools build ## Compare PAIRS generated workloads with their plain twins; one again with PAIRS=1 ARGS=-first-seed=7
	$(go_test) ./e2e/twins -count=1 -v -timeout=0 -run TestGenerated -parallel=40 -pairs=$(PAIRS) $(ARGS)

test-twins: cluster-tools build ## Run the scripted twins and a few generated ones
	$(go_test) ./e2e/twins -count=1 -v -timeout=15m $(ARGS)
