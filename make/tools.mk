# Each tool is pinned in a module of its own under tools/. Where one shares a
# dependency with the product, the same version lets it share the compiled code.

.build/bin/%: tools/%/go.mod
	@echo "Building $*"
	@go build -C tools/$* -o "$(CURDIR)/.build/bin/" tool
	@touch $@

.build/bin/karpenter: tools/karpenter/main.go

# $(call conda,FOLDER) installs the packages named after it.
conda = micromamba create --quiet --yes --override-channels --channel conda-forge --prefix "$(CURDIR)/$(1)"

# $(call from_conda,PACKAGE,MODULE) takes conda-forge's build of the module's pinned version.
define from_conda
@echo "Fetching $(@F) from conda-forge"
@rm -rf .build/$(@F)
@$(call conda,.build/$(@F)) $(1)=$(shell awk '$$1 == "$(2)" {print substr($$2, 2)}' $<)
@mkdir -p $(@D) && cp .build/$(@F)/bin/$(@F) $@
endef

# These take seconds to fetch and minutes to compile.
ifneq ($(shell command -v micromamba),)
.build/bin/helm: tools/helm/go.mod
	$(call from_conda,kubernetes-helm,helm.sh/helm/v4)

.build/bin/actionlint: tools/actionlint/go.mod
	$(call from_conda,actionlint,github.com/rhysd/actionlint)

.build/bin/golangci-lint: tools/golangci-lint/go.mod
	$(call from_conda,golangci-lint,github.com/golangci/golangci-lint/v2)
endif

# promtool takes far longer to compile than all the other tools, and conda-forge's Prometheus lacks it.
# So it comes from the PATH, or else out of Debian's or Ubuntu's package, which is only unpacked and needs no root.
apt = apt-get -qq -o Dir::State::Lists="$$PWD/lists" -o Dir::Cache="$$PWD/cache" -o APT::Sandbox::User="$$(id -un)" -o Debug::NoLocking=1

.build/bin/promtool:
	@mkdir -p $(@D)
ifneq ($(shell command -v promtool),)
	@ln -sf '$(shell command -v promtool)' $@
else ifneq ($(shell command -v apt-get),)
	@echo "Fetching promtool with apt"
	@rm -rf .build/promtool && mkdir -p .build/promtool/lists/partial .build/promtool/cache
	@cd .build/promtool && $(apt) update && { $(apt) download promtool 2>/dev/null || $(apt) download prometheus; } && dpkg-deb --extract *.deb .
	@cp .build/promtool/usr/bin/promtool $@ && rm -rf .build/promtool
else
	@echo "The alerts' tests need promtool on the PATH. It comes with Prometheus."; exit 1
endif
