version: "2"
linters:
  default: standard
  enable: [errorlint, nolintlint, unconvert]
  exclusions:
    presets: [std-error-handling]
  settings:
    errcheck:
      exclude-functions:
        # Generators and reports print into buffers, or to a terminal whose failure leaves nobody to tell.
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
        # These return their receiver, for chaining.
        - (*github.com/ireego/ireego/internal/diag.Error).Notef
        - (*github.com/ireego/ireego/internal/diag.Error).Hintf
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
run:
  allow-parallel-runners: true
