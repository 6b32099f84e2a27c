#!/bin/sh
# Builds the host core for Windows, and the engine on it, unless they are up to date.  Usage: build.sh SHARE TREE
set -e
mkdir -p "$2"
exec 9>"$2/lock"
flock 9
export SWAPGATE_GENERATOR=1
unset CFLAGS CXXFLAGS LDFLAGS
test -f "$2/build.ninja" ||
  cmake -S "$(dirname "$0")" -B "$2" -G Ninja -DSHARE="$1" --toolchain "$1/cmake/windows-gcc.cmake"
cmake --build "$2" --parallel "$(nproc)"
