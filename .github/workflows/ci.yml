# Runs the tests, the linters and the slower checks on each push and pull request.
name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    # .ci/run installs Debian's packages, and some tests need root. With an init, killed processes are reaped.
    container:
      image: rust:1.95-bookworm
      options: --init --cap-add SYS_PTRACE --shm-size 1g
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 20
      - uses: mamba-org/setup-micromamba@v2
      - run: |
          git config --global --add safe.directory "$PWD"
          apt-get update -qq && apt-get install -y -qq python3-dev python3-venv
          rustup component add clippy rustfmt
      - uses: Swatinem/rust-cache@v2
      - run: .ci/run
