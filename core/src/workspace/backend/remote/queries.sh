# Functions that print the records of records.rs. TIMES is set if a file's times are wanted, and NONCE is random.
if stat -c %s . >/dev/null 2>&1; then
  FORMAT='0 0'
  [ -z "$TIMES" ] || case $(stat -c %.3Y .) in *.???) FORMAT='%.3Y %.3W' ;; *) FORMAT='%Y %W' ;; esac
  STAT="st() { stat -c '%A %s %u %g %h %i $FORMAT %n//' \"\$@\"; }"
elif stat -f %Sp . >/dev/null 2>&1; then
  STAT="st() { stat -f '%Sp %z %u %g %l %i %m %B %N//' \"\$@\"; }"
else
  STAT='st() { for f; do line=$(ls -dlni "$f") || return; set -- $line; printf "%s %s %s %s %s %s 0 0 %s//\n" "$2" "$6" "$4" "$5" "$3" "$1" "$f"; done; }'
fi

# A path that has gone since it was found is no failure.
LIBRARY="set -f; $TARGET; $STAT"'
about() {
  st "$@" || { gone=; for f; do [ -e "$f" ] || [ -L "$f" ] || gone=1; done; [ "$gone" ] || echo X; }
  for f; do
    if [ -L "$f" ]; then printf "L%s\000" "$f"; target "$f"; printf "\000"
    elif [ ! -r "$f" ] || { [ -d "$f" ] && [ ! -x "$f" ]; }; then printf "U%s\000" "$f"; fi
  done
}
ended() { printf "\n%s%s%s\n" "$NONCE" "$NONCE" "$1"; }
batch() {
  before=$(st "$@") && printf "B\n%s\n=\n" "$before" && { cat "$@" && [ "$before" = "$(st "$@")" ] && ended + && return; ended -; }
  for f; do printf "S%s\000" "$f"; if cat "$f"; then ended +; else ended -; fi; done
}
send() { find "$@" -prune -type f -size "-${MOST}c" -exec sh -c "$CALL" batch {} +; }
matching() {
  grep -l -e "$LITERALS" "$@"
  [ $? -le 1 ] && return
  closed=; for f; do [ -r "$f" ] || { printf "%s\n" "$f"; closed=1; }; done
  [ "$closed" ] || echo !
}'
# `sh -c "$CALL" NAME` calls one of those. As an argument, their text would have braces that `find` takes for its own.
CALL='eval "$LIBRARY"; "$0" "$@"'
export LIBRARY CALL MOST LITERALS NONCE
eval "$LIBRARY"

# Calls a function with those of the paths that exist, and that no link leads to.
with_present() {
  action=$1
  shift
  for f; do
    shift
    if plain "$f" && exists "$f"; then set -- "$@" "$f"; fi
  done
  [ $# = 0 ] || "$action" "$@"
}

# Calls a function with the lines of a text.
with_lines() { [ -z "$2" ] || printf '%s\n' "$2" | sed 's/./\\&/g' | xargs sh -c "$CALL" $1 || echo X; }

# Each of these takes folders. PRUNED is the test for the folders in them that are not entered.
tree() { find "$@" \( \( $PRUNED \) -prune -o -name '*' \) -exec sh -c "$CALL" about {} + || echo F; }
sums() { find "$@" \( $PRUNED \) -prune -o -type f ! -path "*$N*" -size -16777217c -exec $SUM {} + | sed 's/^/H/'; }
named() { find "$@" \( $PRUNED \) -prune -o -type f \( $NAMES \) -exec sh -c "$CALL" send {} +; }
narrowed() {
  find "$@" \( \( $PRUNED \) -prune -o ! -type f -o -name .git -o $NAMES -o -path "*$N*" \) \
    -exec sh -c "$CALL" about {} + || echo F
  found=$(find "$@" \( $PRUNED \) -prune -o -type f ! -path "*$N*" -exec sh -c "$CALL" matching {} +) || echo F
  case $N$found in *"$N!"*) echo X ;; esac
  with_lines about "$found"
}
