# Release archives and wheels: `goreleaser release --clean` on a tag writes them to dist/.
version: 2
project_name: emucal

before:
  hooks:
    - .ci/licenses licenses

builds:
  - main: ./cmd/emucal
    env: [CGO_ENABLED=0]
    goos: [linux, darwin]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X github.com/emucal/emucal/internal/version.version=v{{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"
    hooks:
      post: python3 -B python/backend/emucal_build.py "{{ .Path }}" {{ .Os }} {{ .Arch }} {{ .Version }} dist

archives:
  - formats: [tar.gz]
    wrap_in_directory: true
    files:
      - LICENSE
      - README.md
      - CHANGELOG.md
      - docs
      - licenses
      - plugins/python/pyproject.toml
      - plugins/python/emucal_plugin/*.{py,binpb,typed}

# CHANGELOG.md says what changed, and the archives are uploaded nowhere.
changelog:
  disable: true
release:
  disable: true
