version: "2"
run:
  tests: true
linters:
  default: standard
  enable: [bodyclose, copyloopvar, errorlint, funlen, misspell, nilerr, rowserrcheck, unconvert, unparam]
  settings:
    funlen: {lines: 70, statements: 50}
    errcheck:
      # Reports go through a buffer, whose Flush is checked.
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
  exclusions:
    rules:
      - linters: [errcheck]
        source: ^\s*defer [\w.]+\.Close\(\)$
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
