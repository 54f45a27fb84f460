# A commit, and the settling of one that is in doubt. shell_commit.rs sets TOKEN, and defines `stage`, `folders`, `shows_made`
# and `files`. The last calls its argument for each file with: a number, the old and the new path, whether it is replaced
# in place, and the old and the new checksums. $T has each new file as nNUMBER until it is placed, and each old one as oNUMBER.
trap '' HUP INT PIPE TERM
T=./.guarded-edits-$TOKEN
LOCK=./.guarded-edits-00000000000000000000000000000000-lock
finish() { echo "guarded-edits $*"; exit; }
clean() { rm -rf "$T" "$T-sent"; }
# `git clean` must not take what is set aside.
own_folder() { mkdir -p "$1" && echo '*' > "$1/.gitignore"; }

# A command may arrive twice or late, so each commit leaves a mark for a day or more: done, or off if it is given up.
MARKS=${TMPDIR:-/tmp}/.guarded-edits-$(id -u)
{ [ -d "$MARKS" ] || mkdir -m 700 "$MARKS"; [ -w "$MARKS" ] && [ ! -L "$MARKS" ]; } 2>/dev/null || MARKS=${LOCK%lock}marks
mark() { own_folder "$MARKS" && printf '' > "$MARKS/$TOKEN-$1"; }
is_done() { [ -e "$T/done" ] || [ -e "$MARKS/$TOKEN-done" ]; }
give_up() { mark off; clean; finish "$@"; }

is_stale() {
  [ -f "$LOCK" ] && read -r pid since < "$LOCK" || pid=
  case $pid,$since in ,* | *, | *[!0-9,]* | *,*,*) [ "$tries" -gt 20 ]; return ;; esac
  ! { kill -0 "$pid" || [ -d "/proc/$pid" ]; } || grep -qs '^State:.Z' "/proc/$pid/status" || [ $(($(date +%s) - since)) -gt 600 ]
}

lock() {
  tries=0
  until (set -C; echo "$$ $(date +%s)" > "$LOCK") 2>/dev/null; do
    tries=$((tries + 1))
    [ -w . ] || { echo "the root is not writable"; finish $1; }
    if is_stale 2>/dev/null; then rm -f "$LOCK"; fi
    [ "$tries" -lt 200 ] || return
    sleep 0.025 2>/dev/null || { sleep 1; tries=$((tries + 39)); }
  done
  trap 'rm -f "$LOCK"' EXIT
}

# Whether a path has these checksums, which start with l for a link and f for a file. Empty ones are not known.
has() {
  [ "$2" ] || { exists "$1"; return; }
  if [ -L "$1" ]; then set -- "$2" l $(target "$1" | $SUM); elif [ -f "$1" ]; then set -- "$2" f $($SUM < "$1"); else return 1; fi
  case $1 in "$2"*/"$3"/*) ;; *) return 1 ;; esac
}
is_file() { plain "$1" && [ -f "$1" ] && [ ! -L "$1" ]; }

is_staged() { at=$1; [ -z "$3" ] || has "$T/n$1" "$6"; }
is_unchanged() { at=$1; [ -z "$2" ] || { plain "$2" && has "$2" "$5"; }; }
is_made() { if [ "$3" ]; then plain "$3" && has "$3" "$6"; else ! exists "$2"; fi; }

leave() {
  at=$1
  if [ "$4" ]; then ln "$2" "$T/o$1" 2>/dev/null || cp -p "$2" "$T/o$1"; elif [ "$2" ]; then mv "$2" "$T/o$1"; fi
}
arrive() {
  at=$1
  [ "$3" ] || return 0
  plain "$3" && { [ "$4" ] || ! exists "$3"; } || { why=changed; return 1; }
  # A new file takes the group of a folder that asks for that.
  if [ -z "$2" ] && [ -g "${3%/*}" ]; then chgrp -h "$(ls -dn "${3%/*}" | awk '{ print $4; exit }')" "$T/n$1" 2>/dev/null; fi
  mv -f "$T/n$1" "$3"
}
make_folder() {
  if plain "$1" && ! exists "$1"; then mkdir "$1" && { [ -z "$2" ] || { chown "$3" "$1" 2>/dev/null; chmod "$2" "$1"; }; }; fi
}
remove_folder() { ! plain "$1" || rmdir "$1" 2>/dev/null || :; }

# These two can be run again. What anyone else has written since stays.
unarrive() {
  [ "$3" ] && ! exists "$T/n$1" && plain "$3" && has "$3" "$6" || return 0
  if [ -z "$4" ]; then mv "$3" "$T/n$1"; elif exists "$T/o$1"; then mv -f "$T/o$1" "$3"; fi
}
unleave() {
  [ -z "$4" ] && exists "$T/o$1" || return 0
  if plain "$2" && ! exists "$2"; then mv "$T/o$1" "$2"; else mv "$T/o$1" "./${2##*/}.$TOKEN.$1"; fi
}
roll_back() { files unarrive && folders back && files unleave || finish stuck; }

conclude() {
  mark done
  clean
  case $TOKEN in 0*) find "$MARKS" -type f -mtime +0 -exec rm -f {} + ;; esac 2>/dev/null
  finish done
}

# Ends what an earlier run of this commit has left.
take_over() {
  ! is_done || conclude
  if [ -e "$T/begun" ]; then roll_back; fi
}

commit() {
  at=0 why=failed
  if ! lock "failed 0"; then
    # The lock's holder may be another run of this commit.
    mark off && [ ! -e "$T" ] && ! is_done || finish stuck
    clean
    finish busy
  fi
  take_over
  rm -rf "$T"
  own_folder "$T" && [ ! -e "$MARKS/$TOKEN-off" ] || give_up failed 0
  stage && files is_staged || failed=$at
  files is_unchanged || give_up changed $at
  [ -z "$failed" ] && printf '' > "$T/begun" || give_up failed ${failed:-0}
  files leave && folders forth && files arrive && printf '' > "$T/done" && conclude
  roll_back
  give_up $why $at
}

settle() {
  # If the commit has not started yet, it never will.
  mark off && lock stuck || finish stuck
  take_over
  # The marks may be gone, as after a restart.
  if [ ! -e "$T" ] && shows_made && files is_made; then conclude; fi
  give_up absent
}
failed=
