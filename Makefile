# Every target installs what it needs, into .venv, node_modules and target.
PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
WITH_POSTGRES := $(BIN)/python scripts/with_postgres.py
# A copy, not a link, so that the adapters load the frameworks that stand beside it.
COPY := tests/frameworks/node_modules/guarded-edits
FUZZ_SECONDS ?= 300
export PYO3_PYTHON := $(BIN)/python

CORE := Cargo.toml Cargo.lock core/Cargo.toml $(shell find core/src -type f)

.PHONY: demo test lint format bench packages conformance frameworks faults fuzz generate

demo: .venv/.built node/dist/.built
	$(BIN)/python examples/demo.py
	node examples/demo.mjs

test: .venv/.built .venv/.tools node/dist/.built
	cargo test --locked --all-features
	GUARDED_EDITS_PORTABLE=1 cargo test --locked --all-features --test cases --test properties
	$(WITH_POSTGRES) node --test --test-reporter=spec tests/node/*.test.mjs
	$(WITH_POSTGRES) $(BIN)/pytest -q

lint: .venv/.built .venv/.tools node/dist/.built
	cargo fmt --all --check
	rustfmt --check --edition 2024 fuzz/fuzz_targets/*.rs
	cargo clippy --locked --workspace --all-features --all-targets -- -D warnings
	for features in '' workspace syntax store postgres tools host cli; do \
		cargo clippy --locked --no-default-features --features "$$features" -- -D warnings || exit 1; \
	done
	cargo clippy --manifest-path fuzz/Cargo.toml --config 'build.rustflags=["--cfg=fuzzing"]' -- -D warnings
	$(BIN)/python scripts/rust_surface.py | diff tests/surface-rust.txt -
	$(BIN)/ruff format --check
	$(BIN)/ruff check
	$(BIN)/mypy
	$(BIN)/mypy scripts
	$(BIN)/python -m mypy.stubtest guarded_edits._native
	npx biome ci
	npx tsc -p node --noEmit
	npx tsc --noEmit --strict --module nodenext --types "" tests/node/usage.mts

format: .venv/.tools node_modules/.installed
	cargo fmt --all
	rustfmt --edition 2024 fuzz/fuzz_targets/*.rs
	$(BIN)/ruff format
	$(BIN)/ruff check --fix
	npx biome check --write

bench: .venv/.built .venv/.tools node/dist/.built node_modules/better-sqlite3/build build/frameworks/.installed build/syntax/.fetched
	$(WITH_POSTGRES) $(BIN)/python bench/run.py $(SECTIONS)
	$(BIN)/python bench/real_misses.py
	$(BIN)/python bench/suggestions.py 2000 --seed 2
	$(BIN)/python bench/syntax.py 4000 --seed 2
	PYTHONPATH=python build/frameworks/bin/python bench/mishaps.py

# Builds each package, checks it, and installs it outside the checkout.
packages: .venv/.tools node/dist/.built
	scripts/check_packages.sh

# Needs Node 22; name one as NODE22 if the usual one is older.
conformance: node/dist/.built
	$(or $(NODE22),node) tests/node/conformance.mjs

# The agent frameworks are slow to install and pin each other, so they have homes of their own. Needs Node 22 too.
frameworks: .venv/.built node/dist/.built build/frameworks/.installed tests/frameworks/node_modules/.installed
	PYTHONPATH=python:tests/python build/frameworks/bin/pytest -q tests/frameworks
	build/frameworks/bin/mypy --config-file= --strict python/guarded_edits
	rm -rf $(COPY) && mkdir -p $(COPY)/node && cp package.json $(COPY) && cp -r node/dist node/native $(COPY)/node
	$(or $(NODE22),node) --test --test-reporter=spec tests/frameworks/*.test.mjs
	npx tsc --noEmit --strict --skipLibCheck --module nodenext --types node tests/frameworks/usage.mts

faults: .venv/.built .venv/.tools node/dist/.built
	$(WITH_POSTGRES) $(BIN)/pytest -qs --long $(addprefix tests/python/test_,faults.py postgres.py hosted.py forgetting.py limits.py open_file.py rebase.py patch_oracles.py) \
		$(wildcard tests/python/test_workspace_*.py)
	GUARDED_EDITS_ROUNDS=500000 node --test --test-reporter=spec tests/node/nodes.test.mjs

fuzz: .venv
	cargo fuzz --version || cargo install --locked cargo-fuzz
	$(BIN)/python fuzz/seed.py
	for target in $$(cargo fuzz list); do \
		cargo fuzz run --sanitizer none --codegen-units 16 $$target -- -max_total_time=$(FUZZ_SECONDS) -timeout=10 || exit 1; \
	done

# Rewrites the hosts' types and the snapshots of the public surface, after a change that is meant.
generate: .venv/.built .venv/.tools node_modules/.installed
	$(BIN)/python scripts/generate_types.py
	$(MAKE) node/dist/.built
	$(BIN)/python scripts/surface.py > tests/surface.txt
	$(BIN)/python scripts/rust_surface.py > tests/surface-rust.txt

.venv:
	$(PYTHON) -m venv .venv

.venv/.tools: requirements-dev.txt | .venv
	$(BIN)/pip install --quiet -r requirements-dev.txt
	touch $@

.venv/.built: $(CORE) pyproject.toml python/Cargo.toml $(wildcard python/src/*.rs) | .venv
	$(BIN)/pip install --quiet 'maturin~=1.16'
	env -u CONDA_PREFIX VIRTUAL_ENV=$(CURDIR)/.venv $(BIN)/maturin develop --release --locked
	touch $@

build/frameworks/.installed: tests/frameworks/requirements.txt
	$(PYTHON) -m venv build/frameworks
	build/frameworks/bin/pip install --quiet -r $<
	touch $@

# TypeScript's parser as a library, and real JSX and TSX files.
build/syntax/.fetched:
	for package in typescript@5.9.3 @edx/paragon@21.5.6 @tanstack/react-router@1.120.3; do \
		folder=$(@D)/$$(basename $${package%@*}) && mkdir -p $$folder && \
		tar -xzf $(@D)/$$(npm pack --silent --pack-destination $(@D) $$package) -C $$folder --strip-components 1 || exit 1; \
	done
	touch $@

tests/frameworks/node_modules/.installed: tests/frameworks/package-lock.json
	npm ci --ignore-scripts --prefix tests/frameworks
	touch $@

node_modules/.installed: package-lock.json
	npm ci --ignore-scripts
	touch $@

node/dist/.built: $(CORE) node_modules/.installed $(wildcard node/*.toml node/*.json node/src/*.rs node/lib/*)
	node node/scripts/build.mjs
	touch $@

# Only the benchmark's baseline and one test need this, and it compiles for minutes, so it is installed apart.
node_modules/better-sqlite3/build: node_modules/.installed
	npm install --no-save --ignore-scripts better-sqlite3@12
	cd node_modules/better-sqlite3 && npm run install
	touch $@
