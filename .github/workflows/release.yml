# Builds wheels and npm binaries for every platform. A tag such as v1.2.3 also publishes them.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

env:
  PYTHONIOENCODING: utf-8
  CASES: >-
    python -m pip install --no-index --find-links dist guarded-edits && python -m pip install pytest &&
    python -m pytest tests/python/test_cases.py tests/python/test_threads.py && python examples/demo.py

jobs:
  wheels:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-24.04, target: x86_64-unknown-linux-gnu, libc: "2_28" }
          - { os: ubuntu-24.04, target: x86_64-unknown-linux-musl, libc: musllinux_1_2 }
          - { os: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu, libc: "2_28" }
          - { os: ubuntu-24.04-arm, target: aarch64-unknown-linux-musl, libc: musllinux_1_2 }
          - { os: macos-15, target: aarch64-apple-darwin, libc: "off" }
          - { os: macos-15-intel, target: x86_64-apple-darwin, libc: "off" }
          - { os: windows-2025, target: x86_64-pc-windows-msvc, libc: "off" }
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: |
            3.10
            3.11
            3.12
            3.13
            3.14
            3.15
      # One wheel for each version: the binding reads CPython's strings in place, which abi3 cannot.
      - uses: PyO3/maturin-action@v1
        with:
          target: ${{ matrix.target }}
          manylinux: ${{ matrix.libc }}
          rust-toolchain: stable
          args: --release --locked --out dist --interpreter 3.10 3.11 3.12 3.13 3.14 3.15
      # Apart, since a free-threaded Python also answers to the plain version's name.
      - uses: actions/setup-python@v6
        with:
          python-version: |
            3.14t
            3.15t
      - uses: PyO3/maturin-action@v1
        with:
          target: ${{ matrix.target }}
          manylinux: ${{ matrix.libc }}
          rust-toolchain: stable
          args: --release --locked --out dist --interpreter python3.14t python3.15t
      - name: Run the cases on a wheel, on Alpine
        if: matrix.libc == 'musllinux_1_2'
        run: docker run --rm --volume "$PWD:/project" --workdir /project python:3.14-alpine sh -c "$CASES"
      - uses: actions/upload-artifact@v4
        with:
          name: python-${{ matrix.target }}
          path: dist

  wheel-cases:
    needs: wheels
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel, windows-2025]
        python: ["3.10", "3.11", "3.12", "3.13", "3.14", "3.15", 3.14t, 3.15t]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - uses: actions/download-artifact@v5
        with:
          pattern: python-*-*
          path: dist
          merge-multiple: true
      - shell: bash
        run: sh -c "$CASES"

  sdist:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
      - name: Check that the tag is the version
        if: github.ref_type == 'tag'
        run: test "v$(python3 scripts/version.py)" = "$GITHUB_REF_NAME"
      - uses: PyO3/maturin-action@v1
        with:
          command: sdist
          args: --out dist
      - name: Install it, and edit files
        run: |
          rustup update stable
          python3 -m venv "$RUNNER_TEMP/venv"
          "$RUNNER_TEMP/venv/bin/pip" install dist/*.tar.gz
          "$RUNNER_TEMP/venv/bin/python" examples/demo.py
      - uses: actions/upload-artifact@v4
        with:
          name: python-sdist
          path: dist

  node:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-24.04, image: "node:20-bullseye", platform: linux-x64-gnu }
          - { os: ubuntu-24.04, image: "node:20-alpine", platform: linux-x64-musl }
          - { os: ubuntu-24.04-arm, image: "node:20-bullseye", platform: linux-arm64-gnu }
          - { os: ubuntu-24.04-arm, image: "node:20-alpine", platform: linux-arm64-musl }
          - { os: macos-15, platform: darwin-arm64 }
          - { os: macos-15-intel, platform: darwin-x64 }
          - { os: windows-2025, platform: win32-x64 }
    runs-on: ${{ matrix.os }}
    env:
      BUILD: >-
        npm ci --ignore-scripts && node node/scripts/build.mjs --no-wasm &&
        node --test tests/node/cases.test.mjs && node examples/demo.mjs
      IMAGE: ${{ matrix.image }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 20
      - name: Build, and run the cases
        if: ${{ !matrix.image }}
        shell: bash
        run: rustup update stable && sh -c "$BUILD"
      - name: Build against an old glibc or musl, and run the cases
        if: matrix.image
        run: |
          docker run --rm --env BUILD --volume "$PWD:/project" --workdir /project "$IMAGE" sh -ec "
            if command -v apk; then apk add build-base curl; fi
            curl -fsS https://sh.rustup.rs | sh -s -- -y --profile minimal
            . ~/.cargo/env
            $BUILD"
      - uses: actions/upload-artifact@v4
        with:
          name: node-${{ matrix.platform }}
          path: node/native/${{ matrix.platform }}.node
          if-no-files-found: error

  # Everything is packed before anything is published, since no registry takes a version back.
  npm:
    needs: node
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - uses: actions/download-artifact@v5
        with:
          pattern: node-*
          path: build/modules
          merge-multiple: true
      - name: Build the WebAssembly module, and pack
        run: |
          rustup update stable && rustup target add wasm32-unknown-unknown
          npm ci --ignore-scripts
          node node/scripts/build.mjs --no-native --wasm
          node node/scripts/release.mjs build/modules "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY"
          mkdir -p build/packed/platforms
          npm pack ./build/npm/* --pack-destination build/packed/platforms
          npm pack --pack-destination build/packed
      - uses: actions/upload-artifact@v4
        with:
          name: npm
          path: build/packed

  # A job for each registry, so that a failed one can be run again.
  publish-crate:
    if: github.ref_type == 'tag'
    needs: [wheel-cases, sdist, npm]
    runs-on: ubuntu-24.04
    environment: release
    steps:
      - uses: actions/checkout@v5
      - run: rustup update stable && cargo publish --locked -p guarded-edits
        env:
          CARGO_REGISTRY_TOKEN: ${{ secrets.CARGO_REGISTRY_TOKEN }}

  publish-python:
    if: github.ref_type == 'tag'
    needs: [wheel-cases, sdist, npm]
    runs-on: ubuntu-24.04
    environment: release
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          pattern: python-*
          path: dist
          merge-multiple: true
      - run: sudo apt-get update && sudo apt-get install -y advancecomp && advzip --recompress --shrink-normal dist/*.whl
      - uses: pypa/gh-action-pypi-publish@release/v1
        with:
          skip-existing: true

  publish-npm:
    if: github.ref_type == 'tag'
    needs: [wheel-cases, sdist, npm]
    runs-on: ubuntu-24.04
    environment: release
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          name: npm
      # Its npm is new enough for trusted publishing.
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - name: Publish what is not there yet, the platforms first
        run: |
          case "$GITHUB_REF_NAME" in *-*) tag=next ;; *) tag=latest ;; esac
          for package in ./platforms/*.tgz ./*.tgz; do
            id="$(tar -xzOf "$package" package/package.json | jq -r '.name + "@" + .version')"
            [ -n "$(npm view --silent "$id" version)" ] || npm publish --access public --tag "$tag" "$package"
          done
