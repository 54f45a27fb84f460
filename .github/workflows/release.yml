# Builds wheels and npm binaries for every platform. A tag such as v1.2.3 also publishes them.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  wheels:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-24.04, libc: "2_28" }
          - { os: ubuntu-24.04, libc: musllinux_1_2 }
          - { os: ubuntu-24.04-arm, libc: "2_28" }
          - { os: ubuntu-24.04-arm, libc: musllinux_1_2 }
          - { os: macos-15, libc: "off" }
          - { os: macos-15-intel, libc: "off" }
          - { os: windows-2025, libc: "off" }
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
      # One wheel for each version: the binding reads CPython's strings in place, which abi3 cannot.
      - uses: PyO3/maturin-action@v1
        with:
          manylinux: ${{ matrix.libc }}
          args: --release --locked --out dist --interpreter 3.10 3.11 3.12 3.13 3.14
      - name: Run the cases on the wheel
        if: matrix.libc != 'musllinux_1_2'
        run: |
          python -m pip install --no-index --find-links dist guarded-edits
          python -m pip install pytest
          python -m pytest tests/python/test_cases.py
      - uses: actions/upload-artifact@v4
        with:
          name: python-${{ matrix.os }}-${{ matrix.libc }}
          path: dist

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
      BUILD: npm ci --ignore-scripts && node node/scripts/build.mjs && node --test tests/node/cases.test.mjs
      IMAGE: ${{ matrix.image }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 20
      - name: Build, and run the cases
        if: ${{ !matrix.image }}
        shell: bash
        run: sh -c "$BUILD"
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

  publish:
    if: github.ref_type == 'tag'
    needs: [wheels, sdist, node]
    runs-on: ubuntu-24.04
    environment: release
    permissions:
      contents: read
      id-token: write
    steps:
      - uses: actions/checkout@v5
      - name: Publish the crate
        run: cargo publish --locked -p guarded-edits
        env:
          CARGO_REGISTRY_TOKEN: ${{ secrets.CARGO_REGISTRY_TOKEN }}
      - uses: actions/download-artifact@v5
        with:
          pattern: python-*
          path: dist
          merge-multiple: true
      - uses: pypa/gh-action-pypi-publish@release/v1
      - uses: actions/download-artifact@v5
        with:
          pattern: node-*
          path: build/modules
          merge-multiple: true
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - name: Publish to npm
        run: |
          npm ci --ignore-scripts
          node node/scripts/build.mjs --no-native
          node node/scripts/release.mjs build/modules
          registry="$(npm config get registry)"
          npm config set "${registry#https:}:_authToken" "$NPM_TOKEN"
          for package in build/npm/*; do npm publish "./$package"; done
          npm publish
        env:
          NPM_TOKEN: ${{ secrets.NPM_TOKEN }}
