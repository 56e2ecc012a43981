# Keep drivers from probing the network.
export SNOWFLAKE_DISABLE_PLATFORM_DETECTION := true
export SF_DISABLE_MINICORE := true
export AWS_EC2_METADATA_DISABLED := true
export DO_NOT_TRACK := 1
export DBT_SEND_ANONYMOUS_USAGE_STATS := false
export SQLMESH__DISABLE_ANONYMIZED_ANALYTICS := true
export SPARK_LOCAL_IP := 127.0.0.1

PYTHON_TOOLS := .tools/engines/python/bin
PYTHON := .ci/engines/*.py internal/publish/export/launch.py $(wildcard bench/peers/*.py)
FUZZ_TIME ?= 1m

# test-long draws a new seed unless it is given one. With CRASH_STRIDE=n, the lesser sweeps try every nth crash.
# MODELS is how many random models it draws for each kind of plan.
ifndef SEED
SEED := $(shell date +%s)
endif
CRASH_STRIDE ?= 1
MODELS ?= 60

.PHONY: build install dist demo test test-long test-engines fuzz lint bench

build:
	go build -o bin/starloom ./cmd/starloom

install:
	go install ./cmd/starloom

dist:
	.ci/dist

demo: build
	@PATH="$(CURDIR)/bin:$$PATH" examples/late_orders/demo.sh

test:
	go test -parallel 4 -timeout 20m ./internal/e2e ./...

test-long:
	@echo "To repeat this run: make test-long SEED=$(SEED) CRASH_STRIDE=$(CRASH_STRIDE) MODELS=$(MODELS)"
	go test -parallel 4 -timeout 2h ./internal/e2e -long -rapid.seed=$(SEED) -crash.stride=$(CRASH_STRIDE) -drawn.cases=$(MODELS)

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
