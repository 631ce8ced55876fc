version: "2"
linters:
  default: standard
  enable:
  - bodyclose
  - copyloopvar
  - depguard
  - errorlint
  - exhaustive
  - gocritic
  - intrange
  - misspell
  - nolintlint
  - revive
  - unconvert
  - unparam
  - usestdlibvars
  settings:
    depguard:
      rules:
        internal:
          files: ["${base-path}/internal/**"]
          deny:
          - pkg: github.com/evenkeel/evenkeel/controllers
            desc: controllers use what is under internal/, and not the other way round
        decision:
          files: ["${base-path}/balancer/**", "!$test"]
          list-mode: strict
          allow: [$gostd]
        controllers:
          files: ["${base-path}/controllers/**", "!${base-path}/controllers/balancer/**"]
          deny:
          - pkg: github.com/evenkeel/evenkeel/internal/pass
            desc: only the Balancer's controller runs a pass
    exhaustive:
      default-signifies-exhaustive: true
  exclusions:
    presets:
    - std-error-handling
formatters:
  enable:
  - goimports
  settings:
    goimports:
      local-prefixes:
      - github.com/evenkeel/evenkeel
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
