GO_TEST_FLAGS ?=
FUZZ_TIME ?= 30s
PYTHON ?= python3
BENCH ?= .
STORED ?= 5000000
VERSION := $(shell git describe --tags --always --dirty 2>/dev/null)

export DENO_NO_UPDATE_CHECK = 1
# Where .ci/run puts the programs that it had to fetch.
export PATH := $(PATH):$(CURDIR)/.tools/bin

.PHONY: run build release test test-sdk test-browser test-cluster test-deploy screenshot soak sabotage fuzz bench lint lint-go lint-scripts generate check-generated

# Try anlyond on a throwaway database, with stand-ins for the providers.
run: build
	@exec bin/anlyond dev

build:
	CGO_ENABLED=0 go build -ldflags '-X anlyond/internal/release.name=$(VERSION)' -o bin/anlyond ./cmd/anlyond

# Archives for Linux and macOS, and their checksums, in dist/. A snapshot needs no tag or remote, and publishes nothing.
release:
	VERSION='$(or $(VERSION),$(error git cannot name this source: run make release VERSION=v1.2.3))' goreleaser release --snapshot --clean

# The Go tests. They start their own Postgres.
test:
	go test -count=1 $(GO_TEST_FLAGS) ./...

# The example agent and the official SDK, at the oldest version that we support and, if there is one, at a newer; and schemathesis.
test-sdk: build .venv/installed
	.venv/bin/pip install --quiet anlyon==0.6.0
	.venv/bin/pytest tests/sdk
	.venv/bin/pip install --quiet --upgrade anlyon
	.venv/bin/pip freeze | grep -qx anlyon==0.6.0 || .venv/bin/pytest tests/sdk --ignore tests/sdk/test_contract.py

# The console, in the Chromium on the PATH.
test-browser: build .venv/installed
	.venv/bin/pytest tests/browser

# Three replicas under the SDK's load, with PgBouncer and with a standby.
test-cluster: .venv/installed
	go test ./tests -count=1 -tags cluster -run 'PgBouncer|Standby' $(GO_TEST_FLAGS)

# What is in deploy/, with no Docker engine or cluster. Needs goreleaser, helm, promtool and Docker's compose.
test-deploy: .venv/kubernetes-schemas
	goreleaser check
	helm lint --strict deploy/chart --set image=anlyond:test --set secret.name=anlyond
	promtool check rules deploy/alerts.yaml
	promtool test rules deploy/alerts_test.yaml
	go test ./tests -count=1 -tags deploy -run '^TestDeploy' $(GO_TEST_FLAGS)

# Takes the README's picture again.
screenshot: build .venv/installed
	.venv/bin/pytest tests/browser/screenshot.py

# The fault run at full length. SEED repeats an earlier one's choices.
soak:
	go test ./tests -count=1 -v -timeout 2h -run UnderFaults -soak.invocations 100000 -soak.faults 1000 $(SEED:%=-soak.seed %)

# Breaks each guarantee in turn, and fails unless the fault run notices.
sabotage:
	go test ./tests -count=1 -v -timeout 1h -tags sabotage -run 'CatchesEverySabotage|Guessing'

# Each fuzz target, for FUZZ_TIME. `make test` runs only their seeds.
fuzz:
	@grep -rEo '^func Fuzz\w+' internal | while IFS=': ' read -r file _ target; do \
		go test "./$$(dirname "$$file")" -run '^$$' -fuzz "^$$target$$" -fuzztime $(FUZZ_TIME) || exit 1; done

bench: .venv/installed
	go test ./tests -run '^$$' -bench '$(BENCH)' -benchtime 5s -timeout 2h -bench.stored $(STORED)

lint: lint-go lint-scripts

lint-go:
	go tool -modfile=tools/go.mod golangci-lint run

lint-scripts: .venv/installed
	.venv/bin/ruff check
	.venv/bin/ruff format --check
	.venv/bin/mypy
	.venv/bin/deno lint
	.venv/bin/deno check internal/console/assets/console.js

generate:
	go generate ./...

check-generated:
	@mkdir -p bin && cp internal/api/wire/wire.gen.go bin/wire.before
	go generate ./...
	@cmp -s bin/wire.before internal/api/wire/wire.gen.go || { echo 'The generated server was out of date. Commit it as it is now.'; exit 1; }
	go mod tidy -diff

.venv/installed: tests/requirements.txt integrations/pydantic-ai/pyproject.toml
	$(PYTHON) -m venv .venv
	.venv/bin/pip install --quiet -r tests/requirements.txt
	touch $@

# Apart from the rest, since it is 17,000 files that only test-deploy reads.
.venv/kubernetes-schemas: .venv/installed
	.venv/bin/pip install --quiet kubernetes-validate
	touch $@
