# Every target installs what it needs, into .venv, node_modules and target.
PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
WITH_POSTGRES := $(BIN)/python scripts/with_postgres.py
# A copy, not a link, so that the adapters load the frameworks next to it.
COPY := tests/frameworks/node_modules/guarded-edits
FUZZ_SECONDS ?= 300
export PYO3_PYTHON := $(BIN)/python

# `quick` is for tests. `release` is what users install, and what the benchmarks measure.
PROFILE ?= quick
CARGO_PROFILE := $(if $(filter quick,$(PROFILE)),--config $(CURDIR)/scripts/quick.toml)
CLIPPY := cargo clippy --locked --release
CARGO_TEST := cargo test --locked --release --all-features $(CARGO_PROFILE)
# A toolchain from conda-forge serves where Rust has no WebAssembly target.
HAS_WASM := $(wildcard $(shell rustc --print target-libdir --target wasm32-unknown-unknown))
WASM_RUST := $(if $(HAS_WASM),,build/rust/.installed)
WITH_WASM := $(if $(HAS_WASM),,GUARDED_EDITS_WASM_RUST=$(CURDIR)/build/rust/bin)
# So does Node 22, which the conformance suite and the AI SDK's version 7 need.
HAS_NODE22 := $(shell node -p 'parseInt(process.versions.node) >= 22 || ""')
export NODE22 ?= $(if $(HAS_NODE22),node,$(CURDIR)/build/tools/bin/node)
NODE22_TOOLS := $(if $(findstring /build/tools/,$(NODE22)),build/tools/.installed)

# The benchmarks compare with open-mcp-apps if its source is there.
PEER_SOURCE := ../shared/suites/open-mcp-apps.tar.xz
PEER := $(if $(wildcard $(PEER_SOURCE)),build/open-mcp-apps/.installed)

CORE := build/profile-$(PROFILE) Cargo.toml Cargo.lock core/Cargo.toml scripts/quick.toml $(shell find core/src -type f)

.PHONY: demo test test-rust test-python test-node check lint format accuracy bench packages sources web platforms conformance \
	frameworks faults fuzz generate

demo: .venv/.built node/dist/.built
	$(BIN)/python examples/demo.py
	node examples/demo.mjs

test: test-rust test-node test-python

# Each of these runs only the tests whose names have ONLY, if that is given.
test-rust:
	$(CARGO_TEST) --tests -- $(ONLY)
ifndef ONLY
	$(CARGO_TEST) --doc
	GUARDED_EDITS_PORTABLE=1 $(CARGO_TEST) --test suite -- cases:: properties::
endif

test-node: .venv/.tools node/dist/.built
	$(WITH_POSTGRES) node --test --test-reporter=spec $(if $(ONLY),--test-name-pattern='$(ONLY)') tests/node/*.test.mjs

test-python: .venv/.built .venv/.tools node/dist/.built
	$(WITH_POSTGRES) $(BIN)/pytest -q $(if $(ONLY),-k '$(ONLY)',--numprocesses=2 --dist=loadfile)

# Everything that must pass before a change lands.
check: test lint demo accuracy conformance frameworks web packages

lint: .venv/.built .venv/.tools node/dist/.built
	cargo fmt --all --check
	rustfmt --check --edition 2024 fuzz/fuzz_targets/*.rs
	$(CLIPPY) --workspace --all-features --all-targets -- -D warnings
	for features in '' workspace syntax store postgres tools host cli; do \
		$(CLIPPY) --no-default-features --features "$$features" -- -D warnings || exit 1; \
	done
	@# With the workspace's versions, profile and folder, the fuzz targets share its compiled dependencies.
	cp Cargo.lock fuzz
	cargo clippy --release --config profile.release.strip=true --target-dir target --manifest-path fuzz/Cargo.toml --no-default-features -- -D warnings
	$(BIN)/ruff format --check
	$(BIN)/ruff check
	$(BIN)/mypy
	$(BIN)/mypy scripts
	$(BIN)/python -m mypy.stubtest guarded_edits._native
	npx biome ci
	npx tsc -p node --noEmit
	npx tsc -p node/tsconfig.web.json --noEmit
	npx tsc --noEmit --strict --module nodenext --types "" tests/node/usage.mts

format: .venv/.tools node_modules/.installed
	cargo fmt --all
	rustfmt --edition 2024 fuzz/fuzz_targets/*.rs
	$(BIN)/ruff format
	$(BIN)/ruff check --fix
	npx biome check --write

# A short run of the benchmarks that fail if a suggestion is wrong.
accuracy: .venv/.built .venv/.tools node_modules/.installed
	$(BIN)/python bench/accuracy/real_misses.py
	$(BIN)/python bench/accuracy/suggestions.py 300

bench: .venv/.tools $(PEER) build/frameworks/.installed build/syntax/.fetched build/languages/.fetched tests/frameworks/node_modules/.installed
	$(MAKE) PROFILE=release .venv/.built node/dist/.built node_modules/better-sqlite3/build
	$(WITH_POSTGRES) $(BIN)/python bench/run.py $(SECTIONS)
	$(BIN)/python bench/accuracy/real_misses.py
	$(BIN)/python bench/accuracy/suggestions.py 2000 --seed 2
	$(BIN)/python bench/accuracy/syntax.py 4000 --seed 2
	$(BIN)/python bench/accuracy/languages.py
	PYTHONPATH=python build/frameworks/bin/python bench/mishaps.py
	PYTHONPATH=python build/frameworks/bin/python bench/remote.py

# Builds each package, checks it, and installs it outside the checkout.
packages: .venv/.tools node_modules/.installed $(WASM_RUST) $(NODE22_TOOLS)
	$(WITH_WASM) scripts/check_packages.sh

# Compiles the core three times, so it is not in CI.
sources: .venv/.tools
	scripts/check_sources.sh

# Builds the WebAssembly module, and runs the package in Chromium, in workerd, from bundles, and in Next.js, Bun and Deno.
web: .venv/.tools node/dist/.built $(WASM_RUST) build/runtimes/.installed
	$(WITH_WASM) node node/scripts/build.mjs --wasm $(CARGO_PROFILE)
	touch node/dist/.built
	PATH="$(if $(HAS_WASM),,$(CURDIR)/build/rust/bin:)$$PATH" cargo clippy --locked --profile wasm --target wasm32-unknown-unknown -p guarded-edits-wasm -- -D warnings
	PATH="$$PATH:$(CURDIR)/build/runtimes/node_modules/.bin" $(BIN)/pytest -q tests/runtimes

# Windows under Wine, Arm under qemu, checks for musl and macOS, and other Pythons; or those named as PLATFORMS.
platforms: .venv/.tools node/dist/.built build/rust/.installed
	micromamba install -qy -p build/rust -c conda-forge --no-deps rust-src=1.96.0
	scripts/check_platforms.sh $(PLATFORMS)

conformance: node/dist/.built $(NODE22_TOOLS)
	$(NODE22) tests/node/conformance.mjs

# The agent frameworks are slow to install and pin each other, so they have homes of their own.
frameworks: .venv/.built node/dist/.built build/frameworks/.installed tests/frameworks/node_modules/.installed $(NODE22_TOOLS)
	PYTHONPATH=python build/frameworks/bin/pytest -q tests/frameworks
	build/frameworks/bin/mypy --config-file= --cache-dir=build/frameworks/mypy --strict python/guarded_edits
	rm -rf $(COPY) && mkdir -p $(COPY)/node && cp package.json $(COPY) && cp -r node/dist node/native $(COPY)/node
	$(NODE22) --test --test-reporter=spec tests/frameworks/*.test.mjs
	npx tsc --noEmit --strict --skipLibCheck --module nodenext --types node tests/frameworks/usage.mts

faults: .venv/.built .venv/.tools node/dist/.built
	$(WITH_POSTGRES) $(BIN)/pytest -qs --long tests/python/test_limits.py \
		$(addprefix tests/python/store/test_,faults.py postgres.py hosted.py forgetting.py open_file.py rebase.py) \
		$(wildcard $(addprefix tests/python/workspace/test_,patch_*.py workspace_*.py))
	GUARDED_EDITS_ROUNDS=500000 node --test --test-reporter=spec tests/node/nodes.test.mjs

fuzz: .venv
	cargo fuzz --version || cargo install --locked cargo-fuzz
	$(BIN)/python fuzz/seed.py
	for target in $$(cargo fuzz list); do \
		cargo fuzz run --sanitizer none --codegen-units 16 $$target -- -max_total_time=$(FUZZ_SECONDS) -timeout=10 || exit 1; \
	done

# Rewrites the hosts' types from the Rust ones.
generate: .venv/.built .venv/.tools node_modules/.installed
	$(BIN)/python scripts/generate_types.py

# Whatever depends on the profile is built again when that changes.
build/profile-%:
	mkdir -p build && rm -f build/profile-* && touch $@

.venv:
	$(PYTHON) -m venv .venv

.venv/.tools: requirements-dev.txt | .venv
	$(BIN)/pip install --quiet -r requirements-dev.txt
	touch $@

.venv/.built: $(CORE) pyproject.toml python/Cargo.toml $(wildcard python/src/*.rs) | .venv
	$(BIN)/pip install --quiet 'maturin~=1.16'
	env -u CONDA_PREFIX VIRTUAL_ENV=$(CURDIR)/.venv $(BIN)/maturin develop --release --locked $(CARGO_PROFILE)
	touch $@

build/frameworks/.installed: tests/frameworks/requirements.txt
	$(PYTHON) -m venv build/frameworks
	build/frameworks/bin/pip install --quiet --no-compile -r $<
	touch $@

build/rust/.installed:
	micromamba create -qy -p $(@D) -c conda-forge --no-deps $(addsuffix =1.96.0,rust rust-std-x86_64-unknown-linux-gnu rust-std-wasm32-unknown-unknown)
	touch $@

build/tools/.installed:
	micromamba create -qy -p $(@D) -c conda-forge nodejs=22 actionlint
	touch $@

build/runtimes/.installed: Makefile
	npm install --silent --no-save --prefix $(@D) bun@1.5 deno@2.9 next@16.5 react@19 react-dom@19
	touch $@

# TypeScript's parser as a library, and real JSX and TSX files.
build/syntax/.fetched:
	for package in typescript@5.9.3 @edx/paragon@21.5.6 @tanstack/react-router@1.120.3; do \
		folder=$(@D)/$$(basename $${package%@*}) && mkdir -p $$folder && \
		tar -xzf $(@D)/$$(npm pack --silent --pack-destination $(@D) $$package) -C $$folder --strip-components 1 || exit 1; \
	done
	touch $@

build/open-mcp-apps/.installed: $(NODE22_TOOLS)
	mkdir -p build && tar -xf $(PEER_SOURCE) -C build
	cd $(@D) && PATH="$(dir $(NODE22)):$$PATH" npm install --silent
	touch $@

build/languages/.fetched: bench/accuracy/fetch_languages.sh
	$<
	touch $@

tests/frameworks/node_modules/.installed: tests/frameworks/package-lock.json
	npm ci --ignore-scripts --prefix tests/frameworks
	touch $@

node_modules/.installed: package-lock.json
	npm ci --ignore-scripts
	touch $@

node/dist/.built: $(CORE) node_modules/.installed $(wildcard node/*.toml node/*.json node/src/*.rs) $(shell find node/lib node/web -type f)
	node node/scripts/build.mjs --no-wasm $(CARGO_PROFILE)
	touch $@

# Only the benchmark's baseline and one test need this. Optimised, it compiles for minutes, which the test can do without.
node_modules/better-sqlite3/build: node_modules/.installed build/profile-$(PROFILE)
	npm install --no-save --ignore-scripts better-sqlite3@12
	cd node_modules/better-sqlite3 && $(if $(filter quick,$(PROFILE)),CFLAGS=-O0 CXXFLAGS=-O0) npm run install
	touch $@
