# Keep drivers from probing the network.
export SNOWFLAKE_DISABLE_PLATFORM_DETECTION := true
export SF_DISABLE_MINICORE := true
export AWS_EC2_METADATA_DISABLED := true
export DO_NOT_TRACK := 1

PYTHON_TOOLS := .tools/engines/python/bin
PYTHON := .ci/engines/*.py internal/publish/export/launch.py $(wildcard bench/peers/*.py)
FUZZ_TIME ?= 1m

.PHONY: build install dist demo test test-engines fuzz lint bench

build:
	go build -o bin/starloom ./cmd/starloom

install:
	go install ./cmd/starloom

dist:
	.ci/dist

demo: build
	@PATH="$(CURDIR)/bin:$$PATH" examples/late_orders/demo.sh

test:
	go test -timeout 20m ./...

test-engines:
	.ci/engines/with .ci/engines/test

fuzz:
	go test ./spec -run '^$$' -fuzz FuzzModel -fuzztime $(FUZZ_TIME) -fuzzminimizetime 1x
	go test ./spec -run '^$$' -fuzz FuzzSettings -fuzztime $(FUZZ_TIME) -fuzzminimizetime 1x
	go test ./internal/sqltext -run '^$$' -fuzz FuzzSplit -fuzztime $(FUZZ_TIME)

lint:
	go vet ./...
	go tool -modfile=.ci/lint/go.mod golangci-lint run ./...
	.ci/engines/install
	$(PYTHON_TOOLS)/ruff check --no-cache --select E,F,I,B,ANN --line-length 120 $(PYTHON)
	$(PYTHON_TOOLS)/mypy --strict --ignore-missing-imports --cache-dir .tools/mypy $(PYTHON)

bench: build
	go run ./bench $(BENCH)
