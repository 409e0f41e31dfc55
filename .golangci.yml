version: "2"

run:
  allow-parallel-runners: true

linters:
  default: standard
  enable:
    - bidichk
    - bodyclose
    - copyloopvar
    - durationcheck
    - errorlint
    - gocheckcompilerdirectives
    - gocritic
    - misspell
    - nilnesserr
    - nolintlint
    - reassign
    - revive
    - rowserrcheck
    - unconvert
    - usestdlibvars
    - wastedassign
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      rules:
        - name: context-as-argument
          arguments:
            - allowTypesBefore: "*testing.T,*testing.B,testing.TB"
        - name: context-keys-type
        - name: dot-imports
        - name: error-naming
        - name: error-return
        - name: errorf
        - name: exported
          arguments: [disableChecksOnMethods]
        - name: indent-error-flow
        - name: package-comments
        - name: range
        - name: receiver-naming
        - name: superfluous-else
        - name: time-naming
        - name: unreachable-code
        - name: unused-parameter
        - name: var-declaration
  exclusions:
    presets:
      - std-error-handling # Close, Flush, printing and os.Remove

formatters:
  enable:
    - gofmt

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
