# Run by `make release`, which sets VERSION.
version: 2
project_name: anlyond

builds:
  - main: ./cmd/anlyond
    env: [CGO_ENABLED=0]
    goos: [linux, darwin]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -X anlyond/internal/release.name={{ .Version }}"]

archives:
  - formats: [tar.gz]
    wrap_in_directory: true
    files: [README.md, CHANGELOG.md, docs, deploy/alerts.yaml]

checksum:
  name_template: checksums.txt

# In a clone with no remote, goreleaser knows neither the tag nor the commit.
snapshot:
  version_template: "{{ .Env.VERSION }}"

release:
  disable: true
