#!/usr/bin/env bash
# Installs from the sdist and from both git URLs of the last commit, outside the checkout, and edits files with each.
# The README's examples then run on the two packages from git.
set -euo pipefail
root="$(cd "$(dirname "$0")/.." && pwd)"
out="$(mktemp -d)"
trap 'rm -rf "$out"' EXIT
# So that the dependencies are compiled once. In the checkout's own, the sdist's old dates would pass for built.
export CARGO_TARGET_DIR="$out/target"
unset PYO3_PYTHON

(cd "$root" && .venv/bin/maturin sdist --out "$out")
cp -r "$root/examples" "$out"
cd "$out"

for source in "$out"/*.tar.gz "git+file://$root"; do
  echo "== pip install $source"
  "$root/.venv/bin/python" -m venv --clear venv
  venv/bin/pip install --quiet --no-cache-dir "$source"
  venv/bin/python examples/demo.py > /dev/null
done

echo "== npm install git+file://$root"
echo '{"private": true}' > package.json
npm_config_allow_git=root npm install --silent "git+file://$root"
node examples/demo.mjs > /dev/null

echo "== The README's examples"
venv/bin/pip install --quiet "guarded-edits[anthropic]" mcp pytest
npm_config_allow_git=root npm install --silent ai
GUARDED_EDITS_NODE_MODULES="$out/node_modules" venv/bin/pytest -q -p no:cacheprovider "$root/tests/python/test_docs.py" \
  -k 'an_example_runs and README'
echo "Each source installs and edits files."
