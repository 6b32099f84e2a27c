set(SWAPGATE_PRESET "release" CACHE STRING "What results call this build")

# The harness builds modules with the same flags, so that they match the host.
set(SWAPGATE_SANITIZER "none" CACHE STRING "none, address (with undefined and leak) or thread")
if(SWAPGATE_SANITIZER STREQUAL "address")
  set(SWAPGATE_SANITIZER_FLAGS -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
elseif(SWAPGATE_SANITIZER STREQUAL "thread")
  set(SWAPGATE_SANITIZER_FLAGS -fsanitize=thread)
elseif(NOT SWAPGATE_SANITIZER STREQUAL "none")
  message(FATAL_ERROR "SWAPGATE_SANITIZER is '${SWAPGATE_SANITIZER}', not none, address or thread")
endif()
add_compile_options(${SWAPGATE_SANITIZER_FLAGS})
add_link_options(${SWAPGATE_SANITIZER_FLAGS})

# libFuzzer crashes once a library with its coverage counters is unloaded, so test modules opt out of both kinds.
option(SWAPGATE_FUZZ "Build the targets in fuzz/ with libFuzzer" OFF)
option(SWAPGATE_COVERAGE "Count branches, with Clang" OFF)
if(SWAPGATE_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
  set(SWAPGATE_MODULE_OPTIONS -fno-sanitize=fuzzer-no-link)
elseif(SWAPGATE_COVERAGE)
  # Relocated counters live in the profile's file, so a process that is killed still counts.
  add_compile_options(-fprofile-instr-generate -fcoverage-mapping "SHELL:-mllvm -runtime-counter-relocation"
                      -fprofile-update=atomic)
  add_link_options($<$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>:-fprofile-instr-generate>)
  set(SWAPGATE_MODULE_OPTIONS -fno-profile-instr-generate -fno-coverage-mapping)
endif()
