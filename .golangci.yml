version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - errorlint
    - intrange
    - misspell
    - nilnesserr
    - nolintlint
    - unconvert
    - unparam
    - usestdlibvars
    - wastedassign
  settings:
    errcheck:
      exclude-functions:
        - (*github.com/google/renameio/v2.PendingFile).Cleanup
  exclusions:
    presets:
      - std-error-handling

formatters:
  enable:
    - gofmt
