#!/usr/bin/env bash
# Builds each package, checks what it holds, and uses it from outside the checkout.
set -euo pipefail
root="$(cd "$(dirname "$0")/.." && pwd)"
bin="$root/.venv/bin"
out="$(mktemp -d)"
trap 'rm -rf "$out"' EXIT
cd "$root"

# Fails if a listing has a line that the pattern does not allow.
holds_only() {
  if grep -vE "$1"; then
    echo "The package holds the stray files above." >&2
    return 1
  fi
}

echo "== One version"
version="$("$bin/python" scripts/version.py)"

echo "== The crate"
cargo package --quiet --locked --allow-dirty --no-verify -p guarded-edits
# As the linter compiles it, so that no dependency is compiled again.
tar -xzf "target/package/guarded-edits-$version.crate" -C "$out"
cargo check --quiet --locked --release --config profile.release.strip=true --target-dir target \
  --manifest-path "$out/guarded-edits-$version/Cargo.toml"
cargo package --quiet --locked --allow-dirty -p guarded-edits --list |
  holds_only '^(src/.*\.(rs|m?js|css|html|scm|sh)|Cargo\.(toml|toml\.orig|lock)|\.cargo_vcs_info\.json|README\.md|LICENSE)$'

echo "== The wheel and the sdist"
"$bin/maturin" build --quiet --release --locked --interpreter "$bin/python" --out "$out"
# As the release does. It is the same format, and 7% smaller than maturin leaves it.
advzip --quiet --recompress --shrink-normal "$out"/*.whl
"$bin/maturin" sdist --out "$out"
(($(wc -c < "$(echo "$out"/*.whl)") < 11000000)) || { echo "The wheel must stay under 11 MB."; exit 1; }
"$bin/twine" check --strict "$out"/*.whl "$out"/*.tar.gz
"$bin/python" -c 'import sys, zipfile; print(*zipfile.ZipFile(sys.argv[1]).namelist(), sep="\n")' "$out"/*.whl |
  holds_only '^guarded_edits/((_\w+/)?\w+\.pyi?|py\.typed|_native\..*so)$|\.dist-info/'
tar -tzf "$out"/*.tar.gz | cut -d/ -f2- |
  holds_only '^(core|python)/.*\.(rs|m?js|css|html|scm|sh|toml|py|pyi|typed|md)$|^(core/)?LICENSE$|^(Cargo\.(toml|lock)|PKG-INFO|README\.md|pyproject\.toml)$'
"$bin/python" -m venv "$out/venv"
"$out/venv/bin/pip" install --quiet --no-index "$out"/*.whl
[[ "$("$out/venv/bin/guarded-edits" --version)" == "guarded-edits $version" ]]
"$out/venv/bin/pip" install --quiet pytest
(cd "$out" && venv/bin/python "$root/examples/demo.py" > /dev/null)
(cd "$out" && venv/bin/pytest -q -p no:cacheprovider "$root/tests/python/test_cases.py")
(cd "$out" && venv/bin/pytest -q -p no:cacheprovider "$root/tests/python/workspace/test_syntax.py" -k a_break_is)

echo "== The npm tarball"
npm pack --silent --pack-destination "$out"
tarball="$out/guarded-edits-$version.tgz"
tar -tzf "$tarball" |
  holds_only '^package/(node/dist/([a-z]+/)*[a-z-]+\.(m?js|d\.m?ts)|node/dist/web/((engine|strings)\.wasm|package\.json)|node/native/[a-z0-9-]+\.node|package\.json|README\.md|LICENSE)$'
tar -tzf "$tarball" package/node/dist/web/{engine,strings}.wasm
npx publint run --strict "$tarball"
npx attw --quiet "$tarball"
mkdir -p "$out/project/tests"
cp -r tests/cases tests/node "$out/project/tests"
cd "$out/project"
echo '{"private": true}' > package.json
npm install --silent "$tarball"
[[ "$(ls node_modules)" == guarded-edits ]]
[[ "$(npx --no -- guarded-edits --version)" == "guarded-edits $version" ]]
GUARDED_EDITS_TRACES="$root/../shared/traces" node --test --test-reporter=dot tests/node/cases.test.mjs
cp -r "$root/examples" . && node examples/demo.mjs > /dev/null
"$root/node_modules/.bin/tsc" --noEmit --strict --module nodenext --types "" tests/node/usage.mts
if [[ -n "${NODE22:-}" ]]; then
  npm install --silent ai@7 zod
  "$NODE22" --test --test-reporter=dot tests/node/ai-sdk.test.mjs
fi

echo "== A release's npm packages"
mkdir -p "$out/release/project"
tar -xzf "$tarball" -C "$out/release"
cd "$out/release/package"
mv node/native ../modules
node "$root/node/scripts/release.mjs" ../modules https://example.com/guarded-edits
npm pack --silent . ./build/npm/* --pack-destination ..
cd ../project
echo '{"private": true}' > package.json
npm install --silent ../*.tgz
[[ "$(npx --no -- guarded-edits --version)" == "guarded-edits $version" && ! -e node_modules/guarded-edits/node/native ]]
echo "The packages are sound."
