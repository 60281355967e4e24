# A short build is over before the JIT's second compiler pays.
MVN := MAVEN_OPTS="-XX:TieredStopAtLevel=1 -XX:+UseSerialGC $$MAVEN_OPTS" mvn --quiet --batch-mode -Dstyle.color=never
CARGO_TEST := cargo test --locked --workspace --all-features
BOOT_LINES := 2.7.18 3.5.16 4.2.0

ORDERS := examples/orders/target/orders.jar
HIDDEN := examples/hidden/target/hidden.jar
SMALL := $(foreach boot,$(BOOT_LINES),$(foreach flavour,plain web,examples/small/target/$(flavour)-$(boot)/small.jar))
SMALL += $(foreach flavour,aot cloud,examples/small/target/$(flavour)-3.5.16/small.jar)
PLAIN := examples/small/target/plain-3.5.16/small.jar
MARKS_JAR := marks-java/target/coldstart-marks.jar
DESKTOP := examples/desktop/target/Notes.class

JAVA_FORMAT_VERSION := 1.28.0
JAVA_FORMAT := target/tools/google-java-format-$(JAVA_FORMAT_VERSION)-all-deps.jar
NODE_TOOLS := page/node_modules/.package-lock.json
PYTHON_TOOLS := target/tools/python/bin

sources = $(shell find $(1) -name target -prune -o -type f -name '$(2)' -print)
JAVA := $(call sources,probe examples marks-java bench,*.java)
PYTHON := $(call sources,bench packaging probe/python remedies,*.py)

# Many tests wait on a planted sleep, which leaves a core free.
TEST_THREADS ?= $(shell expr $$(getconf _NPROCESSORS_ONLN) + 1)

TARGET ?= $(shell uname -m)-unknown-linux-musl
OTHER_SYSTEMS := aarch64-apple-darwin x86_64-pc-windows-msvc

# These wait for the network while Rust compiles. No two share an installer, since none can run twice at once.
SET_UP := set-up-java set-up-tools set-up-runtimes
AT_ONCE := --no-print-directory --jobs
IN_TURN := --no-print-directory --jobs=1

.PHONY: demo quick test ci packages dist cross lint format schemas bench fuzz examples jdks runtimes
.PHONY: $(SET_UP) builds suites lint-rust lint-rest

## Builds everything, and profiles the example service.
demo: $(ORDERS)
	cargo build --release --locked
	target/release/coldstart run -- java -jar $(ORDERS)

## Runs the tests that need no JVM, browser or planted wait: those without #[ignore].
quick:
	QUICK_TESTS=1 PATH="$(CURDIR)/tests/no-jvm:$$PATH" $(CARGO_TEST) --quiet -- --test-threads $(TEST_THREADS)

## Runs every check and every test, and installs what they need.
test:
	scripts/need cc:gcc
	$(MAKE) $(AT_ONCE) lint-rust $(SET_UP)
	$(MAKE) $(IN_TURN) builds suites

## Does test, cross and dist, in less time than one after the other.
ci:
	scripts/need cc:gcc
	$(MAKE) $(AT_ONCE) lint-rust cross $(SET_UP)
	$(MAKE) $(AT_ONCE) builds dist
	$(MAKE) $(IN_TURN) suites

set-up-java:
	$(MAKE) $(IN_TURN) $(JAVA_FORMAT) examples

set-up-tools:
	$(MAKE) $(IN_TURN) packages $(NODE_TOOLS) $(PYTHON_TOOLS)/mypy

set-up-runtimes:
	$(MAKE) $(IN_TURN) jdks runtimes

# The tests come last, since an installation overwrites a part of what they are built from.
builds:
	$(MAKE) $(IN_TURN) lint-rest
	scripts/test-install $(PLAIN)
	scripts/static
	$(CARGO_TEST) --no-run

# These hold times against planted costs, so nothing may compile beside them.
suites: quick
	$(MVN) --file marks-java test
	$(MVN) --file probe test
	$(CARGO_TEST) -- --ignored --test-threads $(TEST_THREADS)
	npm --prefix page --silent test

## Builds the archive of a release under dist/, by default with a static binary for Linux, and its wheel and npm package.
dist: $(PLAIN)
	scripts/need python3 node:nodejs npm
	scripts/dist $(TARGET) $(PLAIN)

## Checks that all compiles for macOS and Windows.
cross:
	scripts/rust-target $(OTHER_SYSTEMS)
	cargo clippy --locked --workspace --all-features $(OTHER_SYSTEMS:%=--target %) -- -D warnings

# All at once, so that someone without root is told of them all at once.
packages:
	scripts/need cc:gcc python3 git openssl shellcheck chromium firefox-esr redis-server strace Xvfb:xvfb fc-list:fontconfig \
	  libXtst.so.6:libxtst6 libXi.so.6:libxi6 libXrender.so.1:libxrender1 \
	  podman runc catatonit busybox:busybox-static docker:docker.io musl-gcc:musl-tools \
	  $$(python3 -c 'import ensurepip' 2>/dev/null || echo ensurepip:python3-venv)

lint: lint-rust lint-rest

lint-rust:
	cargo fmt --all --check
	rustfmt --check --edition 2024 fuzz/*.rs
	cargo clippy --locked --workspace --all-targets --all-features -- -D warnings
	cargo clippy --locked --no-default-features -- -D warnings

lint-rest: $(NODE_TOOLS) $(JAVA_FORMAT) $(PYTHON_TOOLS)/mypy
	scripts/need shellcheck
	@echo "javac and google-java-format"
	@javac --release 8 -Xlint:all,-options -Werror -d target/lint/probe $(call sources,probe/src probe/stubs,*.java)
	@java -jar $(JAVA_FORMAT) --dry-run --set-exit-if-changed $(JAVA)
	npm --prefix page --silent run lint
	shellcheck scripts/* action/*.sh .ci/run tests/no-jvm/java
	$(PYTHON_TOOLS)/ruff check --quiet --no-cache $(PYTHON)
	$(PYTHON_TOOLS)/ruff format --quiet --no-cache --check $(PYTHON)
	$(PYTHON_TOOLS)/mypy --strict --cache-dir target/lint/mypy $(PYTHON)

format: $(NODE_TOOLS) $(JAVA_FORMAT) $(PYTHON_TOOLS)/mypy
	cargo fmt --all
	@java -jar $(JAVA_FORMAT) --replace $(JAVA)
	npm --prefix page --silent run format
	$(PYTHON_TOOLS)/ruff format --quiet --no-cache $(PYTHON)

## Writes schemas/ anew from the types, and docs/flags.md from the help.
schemas:
	WRITE_SCHEMAS=1 cargo test --locked --test cli -- schemas docs_flags

## Gives the figures of docs/benchmarks.md. BENCH=NAME runs one part.
bench: examples jdks $(NODE_TOOLS)
	scripts/need python3 hyperfine chromium
	cargo bench --locked --bench bench -- $(BENCH)

## Fuzzes each reader for SECONDS. It needs a nightly Rust and cargo-fuzz.
SECONDS ?= 600
fuzz: fuzz-jfr fuzz-event_lines

fuzz-%:
	mkdir -p fuzz/corpus/$*
	cargo +nightly fuzz run --sanitizer none --debug-assertions $* fuzz/corpus/$* tests/fixtures/sampled -- \
	  -max_total_time=$(SECONDS) -timeout=5 -print_final_stats=1

examples: $(ORDERS) $(HIDDEN) $(SMALL) $(DESKTOP)

# The tests on a JDK that cannot be had are skipped, with a message.
jdks:
	@for version in 8 11 17 21 25; do scripts/jdk $$version || true; done

runtimes:
	@for runtime in 'python 3.9' 'python 3.13' 'python 3.15' 'node 20' 'node 24' 'go 1.26'; do scripts/runtime $$runtime || true; done
	@for tool in 'actionlint 1.7.12' 'docker-compose 5'; do scripts/tool $$tool || true; done
	@for package in awslambdaric==4.2.3 mcp==2.4.1 pytest; do scripts/venv $$package || true; done

$(ORDERS): $(call sources,examples/orders,*)
	$(MVN) --file examples/orders package
	@touch $@

$(HIDDEN): $(call sources,examples/hidden,*)
	$(MVN) --file examples/hidden package
	@touch $@

examples/small/target/plain-%/small.jar: $(call sources,examples/small,*)
	$(MVN) --file examples/small package -Dboot=$*
	@touch $@

examples/small/target/web-%/small.jar: $(call sources,examples/small,*)
	$(MVN) --file examples/small package -Dboot=$* -Pweb
	@touch $@

examples/small/target/aot-%/small.jar: $(call sources,examples/small,*)
	$(MVN) --file examples/small package -Dboot=$* -Paot >/dev/null
	@touch $@

examples/small/target/cloud-%/small.jar: $(call sources,examples/small,*)
	$(MVN) --file examples/small package -Dboot=$* -Pcloud
	@touch $@

$(MARKS_JAR): $(call sources,marks-java,*)
	$(MVN) --file marks-java package -DskipTests
	@touch $@

$(DESKTOP): $(MARKS_JAR) $(wildcard examples/desktop/*.java)
	javac --release 11 -Xlint:all -Werror -cp $(MARKS_JAR) -d $(@D) examples/desktop/*.java

$(JAVA_FORMAT):
	$(MVN) org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy -DoutputDirectory=$(@D) \
	  -Dartifact=com.google.googlejavaformat:google-java-format:$(JAVA_FORMAT_VERSION):jar:all-deps

$(PYTHON_TOOLS)/mypy: Makefile
	scripts/need python3
	python3 -c 'import ensurepip' 2>/dev/null || scripts/need ensurepip:python3-venv
	python3 -m venv $(dir $(PYTHON_TOOLS))
	$(PYTHON_TOOLS)/pip install --quiet ruff==0.17.8 mypy==2.5.0 kubernetes-validate==1.37.0
	@touch $@

$(NODE_TOOLS): page/package-lock.json
	scripts/need node:nodejs npm
	npm --prefix page ci --silent --no-audit --no-fund
