# The start of every script. Each path starts with "./", or is ".".
export LC_ALL=C
set -f
N='
'
R=$(printf '\r')
have() { command -v "$1" >/dev/null 2>&1; }
if have sha256sum; then SUM=sha256sum; elif have shasum; then SUM='shasum -a 256'; else SUM=cksum; fi
exists() { [ -e "$1" ] || [ -L "$1" ]; }

# Whether each folder above a path is one, and no link.
plain() {
  above=$1
  while above=${above%/*}; [ "$above" != . ]; do
    [ -d "$above" ] && [ ! -L "$above" ] || return 1
  done
}

# As text, since the shells that `find` starts need it too. It prints a link's target and a line break.
TARGET='target() { readlink "$1" 2>/dev/null || { line=$(ls -dl "$1"; echo .); line=${line#*"$1 -> "}; printf %s "${line%.}"; }; }'
eval "$TARGET"
