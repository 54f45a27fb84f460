#!/usr/bin/env bash
# Tests other platforms from Debian on x64, as root: check_platforms.sh [PLATFORM]...
# The platforms are in the list at the end.
set -euo pipefail
cd "$(dirname "$0")/.."
home="$PWD/build/platforms"
mkdir -p "$home"
# Outside the checkout, since Wine's folder has a link to / that a linter would follow.
scratch="$(mktemp -d)"
trap '[[ ! -d "$scratch/wine" ]] || WINEPREFIX="$scratch/wine" wineserver --wait; rm -rf "$scratch"' EXIT

needs() {
  dpkg -s "$@" > /dev/null 2>&1 || { apt-get update -qq && apt-get install -y -qq --no-install-recommends "$@"; }
}

# The standard library is built from source, since few targets' own can be had beside this toolchain.
cross() {
  PATH="$PWD/build/rust/bin:$PATH" RUSTC_BOOTSTRAP=1 CARGO_TARGET_DIR="$home/target" CARGO_PROFILE_DEV_DEBUG=false \
    cargo "$1" -Zbuild-std --locked "${@:2}"
}

with_wine() {
  needs gcc-mingw-w64-x86-64 wine wine64
  export WINEPREFIX="$scratch/wine" WINEDEBUG=-all LC_ALL=C.UTF-8
  wine wineboot --init
  # Rust asks this library for random bytes, and Wine 8 lacks it.
  x86_64-w64-mingw32-gcc -shared -o "$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll" -xc - -ladvapi32 <<'C'
#include <windows.h>
#include <ntsecapi.h>
__declspec(dllexport) BOOL WINAPI ProcessPrng(PBYTE bytes, SIZE_T count) { return RtlGenRandom(bytes, count); }
C
}

with_qemu() {
  needs gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user
  export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc
}

windows() {
  with_wine
  export CARGO_TARGET_X86_64_PC_WINDOWS_GNU_RUNNER=wine
  # Wine has neither cargo, which the snapshots ask for their folder, nor git and patch.
  INSTA_WORKSPACE_ROOT="$PWD" cross test --target x86_64-pc-windows-gnu --features cli,syntax -- --skip git_and_patch
}

arm() {
  with_qemu
  export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER="qemu-aarch64 -L /usr/aarch64-linux-gnu"
  cross test --target aarch64-unknown-linux-gnu --features syntax --tests
}

# Builds both bindings for a target, unoptimised, and goes to a folder that has both packages and the tests.
# The other arguments name the two libraries as cargo makes them, each followed by the name that its host loads.
lay_out_bindings() {
  (
    unset PYO3_PYTHON
    PYO3_BUILD_EXTENSION_MODULE=1 CARGO_PROFILE_DEV_OPT_LEVEL=0 CARGO_INCREMENTAL=0 \
      cross build --target "$1" -p guarded-edits-python -p guarded-edits-node
  )
  local out="$scratch/$1" built="$home/target/$1/debug"
  mkdir -p "$out/node/native"
  .venv/bin/pip install --quiet --no-compile --target "$out/site" pytest colorama
  cp -r python/guarded_edits "$out/site" && rm -f "$out"/site/guarded_edits/*.so
  git ls-files -z package.json pyproject.toml examples scripts tests | xargs -0 cp --parents -t "$out"
  cp -r node/dist "$out/node"
  cp "$built/$2" "$out/site/guarded_edits/$3"
  cp "$built/$4" "$out/node/native/$5"
  cd "$out"
}

# What the release runs on each platform. `other_python` and `other_node` start that platform's own.
smoke_tests() {
  export PYTHONPATH=site PYTHONIOENCODING=utf-8
  other_python -m pytest -q tests/python/test_{cases,threads}.py
  other_python examples/demo.py
  other_node --test-reporter=dot tests/node/cases.test.mjs
  other_node examples/demo.mjs
}

windows_bindings() (
  with_wine
  [[ -d "$home/win-64" ]] || micromamba create -qy -p "$home/win-64" --platform win-64 -c conda-forge python=3.11 nodejs=20
  # napi wants this library to link to under MinGW, though it looks up each function at run time.
  x86_64-w64-mingw32-gcc -shared -o "$home/libnode.dll" -xc /dev/null
  LIBNODE_PATH="$home" PYO3_CROSS_PYTHON_VERSION=3.11 lay_out_bindings x86_64-pc-windows-gnu \
    _native.dll _native.pyd guarded_edits_node.dll win32-x64.node
  wine winecfg -v win10
  # Under Wine, Python needs pipes as its standard streams, and Node needs files.
  other_python() { true | wine "$home/win-64/python.exe" "$@" 2>&1 | cat; }
  other_node() {
    local status=0
    wine "$home/win-64/node.exe" "$@" < /dev/null > output 2>&1 || status=$?
    cat output
    return "$status"
  }
  smoke_tests
)

arm_bindings() (
  with_qemu
  needs mmdebstrap
  local root="$scratch/arm"
  mmdebstrap --quiet --variant=extract --arch=arm64 --include=python3,nodejs trixie "$root"
  ln -s usr/lib "$root/lib"
  PYO3_CROSS=1 PYO3_CROSS_PYTHON_VERSION=3.13 lay_out_bindings aarch64-unknown-linux-gnu \
    lib_native.so _native.so libguarded_edits_node.so linux-arm64-gnu.node
  other_python() { qemu-aarch64 -L "$root" "$root/usr/bin/python3" "$@"; }
  other_node() { qemu-aarch64 -L "$root" "$root/usr/bin/node" "$@"; }
  smoke_tests
)

# Without its SDK no C compiles. SQLite is spared by linking to the system's, but TLS cannot be, so no `postgres` or `cli`.
check_without_c() {
  LIBSQLITE3_SYS_USE_PKG_CONFIG=1 SQLITE3_NO_PKG_CONFIG=1 cross check --target "$1" --features host
}

macos() {
  check_without_c aarch64-apple-darwin
}

musl() {
  check_without_c x86_64-unknown-linux-musl
}

# The binding reads strings in CPython's own layout, so each version is a build of its own.
on_python() {
  local python="$home/$1/bin/python"
  [[ -x "$python" ]] || micromamba create -qy -p "$home/$1" -c conda-forge "$2" pip pytest
  rm -rf "$home/wheels"
  PYO3_PYTHON="$python" .venv/bin/maturin build --release --locked --interpreter "$python" --out "$home/wheels"
  "$python" -m pip install --quiet --force-reinstall --no-index "$home"/wheels/*.whl
  "$python" -m pytest -q tests/python/test_{threads,cases}.py
}

pythons() {
  on_python oldest python=3.10
  on_python newest python-gil=3.14
}

threads() {
  on_python free-threaded python-freethreading=3.14
}

(($#)) || set -- windows windows_bindings arm arm_bindings musl macos pythons threads
for platform in "$@"; do
  echo "== $platform"
  "$platform"
done
