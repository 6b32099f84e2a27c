# Fails if PROGRAM, which links all of the runtime, needs any library beyond the standard ones.
cmake_minimum_required(VERSION 3.25)
execute_process(COMMAND readelf --dynamic ${PROGRAM} OUTPUT_VARIABLE dynamic COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL "[A-Za-z0-9_.+-]+\\.so[0-9.]*" needed "${dynamic}")
if(NOT "libc.so.6" IN_LIST needed)
  message(FATAL_ERROR "cannot read the libraries of ${PROGRAM}")
endif()
# The last four come with a sanitizer.
list(FILTER needed EXCLUDE REGEX "^(ld-linux.*|lib(c|m|stdc\\+\\+|gcc_s|asan|ubsan|tsan|resolv))\\.so")
if(needed)
  message(FATAL_ERROR "the runtime needs ${needed}")
endif()
