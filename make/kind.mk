# The scenarios on kind. They need Docker or podman; make fetches or builds the rest.

# The commit that the upgrade scenario starts from.
UPGRADE_FROM ?= ad07f33
earlier := .build/releases/$(UPGRADE_FROM)

.PHONY: e2e-kind kind-tools

e2e-kind: kind-tools ## Run the scenarios that need real nodes on kind; takes NODE_IMAGE and ARGS, such as ARGS=-all
	$(go_test) ./e2e -count=1 -v -timeout=3h -provider=kind -image='$(IMAGE)' -upgrade-from='$(earlier)' \
		$(if $(NODE_IMAGE),-node-image='$(NODE_IMAGE)') $(ARGS)

kind-tools: build image .build/web.tar $(earlier)/image.tar .build/bin/helm
kind-tools: $(if $(shell command -v kind),,.build/bin/kind)
kind-tools: $(if $(shell command -v micromamba),.build/k8s/$(KUBERNETES_VERSION),.build/bin/kubectl)

# The whole suite also starts local clusters.
ifneq ($(filter -all,$(ARGS)),)
kind-tools: cluster-tools
endif

.build/web.tar: .build/bin/image $(wildcard e2e/cmd/web/*.go e2e/internal/tally/*.go)
	.build/bin/image -program ./e2e/cmd/web -tag evenkeel-e2e-web:dev -arch '$(ARCH)' -ldflags '-s -w' -output $@

$(earlier)/image.tar: | .build/bin/image
	@git cat-file -e '$(UPGRADE_FROM)^{commit}' || { echo "UPGRADE_FROM: $(UPGRADE_FROM) is not in this clone. In a shallow one, run git fetch --unshallow."; exit 1; }
	rm -rf $(@D) && mkdir -p $(@D) && git archive '$(UPGRADE_FROM)' | tar -x -C $(@D)
	cd $(@D) && "$(CURDIR)/.build/bin/image" -program ./cmd/balancer-controller -tag evenkeel:earlier -arch '$(ARCH)' -ldflags '-s -w' -output image.tar
