version: "2"
linters:
  default: standard
  enable:
  - bodyclose
  - copyloopvar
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
