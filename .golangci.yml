version: "2"
linters:
  default: standard
  enable: [errorlint, nolintlint, unconvert]
  exclusions:
    presets: [std-error-handling]
  settings:
    errcheck:
      # Generators and reports print into buffers, or to a terminal whose failure leaves nobody to tell.
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
run:
  allow-parallel-runners: true
