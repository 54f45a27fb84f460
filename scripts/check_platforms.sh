#!/usr/bin/env bash
# Tests other platforms from Debian on x64, as root: check_platforms.sh [windows|arm|musl|macos|pythons|threads]...
set -euo pipefail
cd "$(dirname "$0")/.."
home="$PWD/build/platforms"
mkdir -p "$home"

needs() {
  dpkg -s "$@" > /dev/null 2>&1 || { apt-get update -qq && apt-get install -y -qq --no-install-recommends "$@"; }
}

# The standard library is built from source, since few targets' own can be had beside this toolchain.
cross() {
  PATH="$PWD/build/rust/bin:$PATH" RUSTC_BOOTSTRAP=1 CARGO_TARGET_DIR="$home/target" CARGO_PROFILE_DEV_DEBUG=false \
    cargo "$1" -Zbuild-std --locked "${@:2}"
}

windows() {
  needs gcc-mingw-w64-x86-64 wine wine64
  # Outside the checkout, since it has a link to / that a linter would follow.
  WINEPREFIX="$(mktemp -d)"
  trap 'wineserver --wait; rm -rf "$WINEPREFIX"' EXIT
  export WINEPREFIX WINEDEBUG=-all LC_ALL=C.UTF-8
  wine wineboot --init
  # Rust asks this library for random bytes, and Wine 8 lacks it.
  x86_64-w64-mingw32-gcc -shared -o "$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll" -xc - -ladvapi32 <<'C'
#include <windows.h>
#include <ntsecapi.h>
__declspec(dllexport) BOOL WINAPI ProcessPrng(PBYTE bytes, SIZE_T count) { return RtlGenRandom(bytes, count); }
C
  export CARGO_TARGET_X86_64_PC_WINDOWS_GNU_RUNNER=wine
  # Wine has neither cargo, which the snapshots ask for their folder, nor git and patch.
  INSTA_WORKSPACE_ROOT="$PWD" cross test --target x86_64-pc-windows-gnu --features cli,syntax -- --skip git_and_patch
}

arm() {
  needs gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user
  export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc
  export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER="qemu-aarch64 -L /usr/aarch64-linux-gnu"
  cross test --target aarch64-unknown-linux-gnu --features syntax --tests
}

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

(($#)) || set -- windows arm musl macos pythons threads
for platform in "$@"; do
  echo "== $platform"
  "$platform"
done
