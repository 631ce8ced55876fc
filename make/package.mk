# Packaging: the generated installs, the image and the release archives.

IMAGE ?= evenkeel:dev
ARCH ?= $(shell go env GOARCH)
PLATFORMS ?= linux_amd64 linux_arm64 darwin_amd64 darwin_arm64
KUBECTL ?= kubectl
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)

programs := ./cmd/balancer-controller ./cmd/kubectl-balancer
package_ldflags = -s -w -X github.com/evenkeel/evenkeel/internal/version.Version=$(VERSION)
helm_template := .build/bin/helm template evenkeel config/chart --namespace evenkeel-system --no-hooks
build_image = .build/bin/image -program ./cmd/balancer-controller -tag '$(IMAGE)' -arch '$(ARCH)' -ldflags '$(package_ldflags)'
sha256 = $(if $(shell command -v sha256sum),sha256sum,shasum -a 256)

.PHONY: generate-installs install image push deploy dist

.build/bin/image: tools/image/main.go

# The Go markers give the CRDs and the controller's role. The chart takes those,
# the alerts and the dashboard, and gives the rest of the kustomize install.
generate-installs: .build/bin/helm
	cp config/crd/balancer.x-k8s.io_*.yaml config/rbac/role.yaml config/monitoring/alerts.yaml config/monitoring/dashboard.json config/chart/generated/
	for file in rbac/rbac.yaml install/controller.yaml install/webhook.yaml monitoring/servicemonitor.yaml; do \
		$(helm_template) --set serviceMonitor.enabled=true --show-only templates/$${file#*/} > .build/rendered.yaml || exit; \
		{ echo '# Generated from config/chart by make generate. Do not edit.'; \
		  sed '/^# Source:/d; /^$$/d' .build/rendered.yaml; } > config/$$file; \
	done
	go run ./tools/apidoc config/crd/balancer.x-k8s.io_*.yaml > docs/api.md

install: ## Put both programs in Go's bin folder
	go install -ldflags '$(package_ldflags)' $(programs)
	@bin=$$(dirname "$$(go list -f '{{.Target}}' ./cmd/kubectl-balancer)") && \
	ln -sf kubectl-balancer "$$bin/kubectl_complete-balancer" && \
	case ":$$PATH:" in *":$$bin:"*) echo "Installed in $$bin";; *) echo "Installed in $$bin. Add it to your PATH.";; esac

image: .build/bin/image ## Build the controller's image as .build/image.tar, with no Docker
	$(build_image) -output .build/image.tar

push: .build/bin/image ## Build the image and push it: IMAGE=REGISTRY/NAME:TAG
	$(if $(findstring /,$(IMAGE)),,$(error IMAGE is "$(IMAGE)": set it to REGISTRY/NAME:TAG, in a registry that the cluster can pull from))
	$(build_image) > .build/image.ref

# $(call install_yaml,IMAGE) prints the whole install.
install_yaml = cat config/rbac/namespace.yaml && $(helm_template) --set-string image="$(1)"

deploy: push .build/bin/helm ## Push IMAGE and install it in kubectl's current cluster
	{ $(call install_yaml,$$(cat .build/image.ref)); } > .build/install.yaml
	$(KUBECTL) apply --server-side --force-conflicts -f .build/install.yaml

dist: .build/bin/helm ## Write archives, install.yaml (for IMAGE), the chart and checksums to dist/
	rm -rf dist .build/dist && mkdir dist
	for platform in $(PLATFORMS); do \
		name=evenkeel_$(VERSION)_$$platform; \
		CGO_ENABLED=0 GOOS=$${platform%_*} GOARCH=$${platform#*_} \
			go build -trimpath -ldflags '$(package_ldflags)' -o .build/dist/$$name/ $(programs) && \
		cp LICENSE .build/dist/$$name/ && \
		cat config/crd/balancer.x-k8s.io_*.yaml > .build/dist/$$name/crds.yaml && \
		tar -C .build/dist -czf dist/$$name.tar.gz $$name || exit; \
	done
	{ $(call install_yaml,$(IMAGE)); } > dist/install.yaml
	.build/bin/helm package config/chart --app-version '$(VERSION)' --destination dist
	cd dist && $(sha256) *.tar.gz *.tgz install.yaml > checksums.txt
