GO_TEST_FLAGS ?=
PYTHON ?= python3

.PHONY: run build test test-sdk bench lint generate check-generated

# Try anlyond on a throwaway database, with a stand-in for Resend.
run: build
	@exec bin/anlyond dev

build:
	CGO_ENABLED=0 go build -trimpath -o bin/anlyond ./cmd/anlyond

# The Go tests. They start their own Postgres.
test:
	go test -count=1 $(GO_TEST_FLAGS) ./...

# The example agent and the official SDK, at the oldest version that we support and at the newest.
test-sdk: build .venv/installed
	.venv/bin/pip install --quiet anlyon==0.6.0
	.venv/bin/pytest
	.venv/bin/pip install --quiet --upgrade anlyon
	.venv/bin/pytest

bench:
	go test ./tests -run '^$$' -bench . -benchtime 3s

lint: .venv/installed
	go tool -modfile=tools/go.mod golangci-lint run
	.venv/bin/ruff check
	.venv/bin/ruff format --check
	.venv/bin/mypy

generate:
	go generate ./...

check-generated:
	@mkdir -p bin && cp internal/api/wire/wire.gen.go bin/wire.before
	go generate ./...
	@cmp -s bin/wire.before internal/api/wire/wire.gen.go || { echo 'The generated server was out of date. Commit it as it is now.'; exit 1; }
	go mod tidy -diff

.venv/installed: tests/sdk/requirements.txt examples/support-agent/requirements.txt
	$(PYTHON) -m venv .venv
	.venv/bin/pip install --quiet -r tests/sdk/requirements.txt
	touch $@
