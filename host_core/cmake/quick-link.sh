#!/bin/sh
# Usage: quick-link.sh GNU|Clang COMMAND...
#
# Runs a link command of CMake's. If the module has been linked before and the command chooses no linker, it tries a
# faster one. If that is missing or fails, it runs the command as it was given.
compiler_id=$1
shift

output='' previous=''
for word; do
  case $word in -fuse-ld=* | --ld-path=* | -B* | @*) exec "$@" ;; esac
  [ "$previous" != -o ] || output=$word
  previous=$word
done
[ -f "$output" ] || exec "$@"

# LLD would leave out any object that GCC has compiled with -flto, and say nothing.
if command -v ld.mold >/dev/null; then
  linker=mold
elif [ "$compiler_id" = Clang ] && command -v ld.lld >/dev/null; then
  linker=lld
else
  exec "$@"
fi

messages=$("$@" -fuse-ld="$linker" 2>&1) || exec "$@"
[ -z "$messages" ] || printf '%s\n' "$messages" >&2
