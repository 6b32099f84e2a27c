#!/bin/sh
# Runs the compiler for a subject's own build. Witnesses its start, its end and any overlap with another, and
# commits the build fault in the plan.
read -r generation fault gate <"${0%/*}/plan"

witness() {
  echo "$SWAPGATE_PLAY $$ $$ $generation 0 0 $1 ${2:-}" >>"$SWAPGATE_WITNESS/events"
}

exec 8>>"$SWAPGATE_WITNESS/compiling"
flock --nonblock 8 || witness build-overlap
witness build-start

case $fault in
  compiler-killed) exec sh -c 'kill -KILL $$' ;;
  hang) witness build-hang && exec sleep 1000000 ;;
  flood) yes 'module.c:1:1: warning: planted warning, one of very many' | head -c 6000000 ;;
esac
# A compiler may leave a server running, which must not hold the lock, and is not the subject's.
SWAPGATE_GENERATOR=1 "$@" 8>&-
status=$?
[ "$fault" != flood ] || yes 'module.c:1:1: note: planted note, one of very many' | head -c 2000000

# The gate holds a compiler that has read its source and has yet to finish its output.
if [ "$gate" != - ]; then
  witness gate "$gate"
  flock --shared "$SWAPGATE_WITNESS/gate.$gate" true
  touch -c CMakeFiles/compiled.dir/module.c.o
fi
witness build-end
exit $status
