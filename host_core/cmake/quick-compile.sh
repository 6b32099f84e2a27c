#!/bin/sh
# Usage: quick-compile.sh GNU|Clang TREE COMMAND...
#
# Runs a C++ compile command of CMake's. For a file that is being edited, it first precompiles the headers that do not
# change, and keeps them in the build folder TREE. Whatever goes wrong, it runs the command as it was given.
#
# CMake's own precompiled headers would slow each clean build, force one list of headers on all files ahead of their
# macros, and get in the way of ccache and clangd.
compiler_id=$1 tree=$2
shift 2
scripts=${0%/*}
store=$tree/swapgate-precompiled
kept_limit=6       # Each takes about 100 MB.
limit_per_minute=4 # A change of branch looks like many edits.
limit_before_edits=2
newline='
'
# With GCC's flag, the object still depends on each header. With Clang's, their templates are instantiated only once.
if [ "$compiler_id" = GNU ]; then compiler_flag=-fpch-deps; else compiler_flag=-fpch-instantiate-templates; fi

# Sets `source`, `object`, the include `folders`, and the `settings` that do not name this file. Fails for a command
# that brings headers of its own, or that hides its words.
read_command() {
  source='' object='' folders='' settings='' reports_headers='' previous=''
  for word; do
    case $word in
      -include* | --include* | -imacros* | -iquote* | -I- | -Wp,-i* | -x* | -Xclang | -fmodule* | @*) return 1 ;;
      -MD) reports_headers=yes ;; # Without it, -fpch-deps crashes GCC 12.
      -I?*) folders=$folders${word#-I}$newline ;;
    esac
    [ "$previous" != -I ] || folders=$folders$word$newline
    case $previous in
      -c) source=$word ;;
      -o) object=$word ;;
      -MT | -MF) ;;
      *) settings=$settings$word$newline ;;
    esac
    previous=$word
  done
  [ -f "$source" ] && [ -n "$object" ] && [ -n "$reports_headers" ]
}

# compile_alike WORD... runs the command with these words in place of its source and its outputs.
compile_alike() (
  set -f
  IFS=$newline
  # shellcheck disable=SC2046
  exec $(printf %s "$settings" | grep -vxE -e '-(c|o|MD|MT|MF)') -x c++-header "$@" 9>&-
)

# It replaces its shell, so call it only within $(...).
stable_headers() {
  export SOURCE="$source" FOLDERS="$folders" TAKES_LIBRARIES="$1" LC_ALL=C
  exec awk -f "$scripts/stable-headers.awk"
}

# A renamed folder or a link that leads elsewhere brings other files, and changes none of their times.
identities() { xargs stat -L -c '%d %i' <"$entry/inputs"; }

# The time of the last change of any kind counts, since an installed header keeps the time at which it was written.
# shellcheck disable=SC2016
is_current() {
  [ -f "$header.gch" ] && identities | cmp -s - "$entry/identities" &&
    changed=$(xargs sh -c 'find -H "$@" -cnewer "$0"' "$entry/begun" <"$entry/inputs") && [ -z "$changed" ]
}

is_edited() { [ -f "$object" ] && [ -n "$(find -H "$source" -newer "$object")" ]; }

count() { find "$store" "$@" | wc -l; }

# `swapgate play` leaves its lock in the tree. There an edit is sure to come.
is_worth_making() {
  if is_edited; then
    [ "$(count -name begun -mmin -1)" -lt $limit_per_minute ]
  else
    [ -f "$tree/swapgate-build.lock" ] && [ "$(count -name begun)" -lt $limit_before_edits ]
  fi
}

# The source includes each header a second time, which must do nothing. A library may lack its include guard.
choose_headers() {
  surely_guarded=$(stable_headers '')
  [ "$headers" != "$surely_guarded" ] || return 0
  printf '%s\n' "$headers" swapgate_second_reading "$headers" >"$entry/twice.hpp"
  compile_alike -E -P -dD "$entry/twice.hpp" | LC_ALL=C awk -f "$scripts/second-reading.awk" || headers=$surely_guarded
}

give_up() {
  rm -f "$header.gch"
  touch "$entry/failed"
  return 1
}

# Makes room for one more, and removes what an interrupted build has left.
# shellcheck disable=SC2012
evict() (
  find "$store" -name unfinished -mmin +10 -exec rm -f {} +
  cd "$store" && ls -t ./*/used | tail -n +$kept_limit | while read -r used; do
    rm -f "$used" "${used%used}headers.hpp.gch"
  done
)

precompile() {
  flock -n 9 && [ -z "$(find "$entry" -name failed -mmin -10)" ] || return
  rm -f "$header.gch"
  evict
  choose_headers
  printf '%s\n' "$headers" >"$header"
  touch -r "$source" "$header" # A build tool would take a newer one for an edit during the build.
  touch "$entry/begun"
  compile_alike "$compiler_flag" -MD -MT inputs -MF "$entry/rule" -o "$entry/unfinished" -c "$header" || give_up || return
  sed -e '1s/^inputs://' -e 's/\\$//' -e 's/\$\$/$/g' -e "s/['\"]/\\\\&/g" "$entry/rule" >"$entry/inputs" &&
    identities >"$entry/identities" && mv "$entry/unfinished" "$header.gch"
}

prepare() {
  read_command "$@" || return
  case $1 in *ccache*) is_edited || return ;; esac # It may have the object, but cannot tell with a precompiled header.
  [ -d "$store" ] || is_worth_making || return
  headers=$(stable_headers yes) && [ -n "$headers" ] || return
  key=$(printf '%s\n' "$PWD" "$CPATH" "$CPLUS_INCLUDE_PATH" "$settings" "$headers" | cksum)
  entry=$store/${key% *}
  header=$entry/headers.hpp
  is_current || { is_worth_making && mkdir -p "$entry" && precompile 9>"$entry/lock"; } || return
  true >"$entry/used"
}

prepare "$@" >/dev/null 2>&1 || exec "$@"

if messages=$("$@" -pipe "$compiler_flag" -include "$header" 2>&1); then
  [ -z "$messages" ] || printf '%s\n' "$messages" >&2
  exit 0
fi
# An error is reported as the given command reports it. If that finds none, the precompiled header was to blame.
"$@" || exit
give_up || true
