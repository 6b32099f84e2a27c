# The game project of a subject that builds for itself. The harness writes module.c, generation.cmake and plan.
cmake_minimum_required(VERSION 3.21)
project(specimen C)

include(generation.cmake)
set(CMAKE_C_COMPILER_LAUNCHER sh ${CMAKE_SOURCE_DIR}/compile-wrapper.sh)

add_library(specimen MODULE module.c)
target_compile_options(specimen PRIVATE ${compile_flags})
target_link_options(specimen PRIVATE ${link_flags})
set_target_properties(specimen PROPERTIES LIBRARY_OUTPUT_DIRECTORY "found by the file API")

if(build_fault STREQUAL "configure-error")
  message(FATAL_ERROR "planted configure error")
elseif(build_fault STREQUAL "no-artifact")
  add_custom_command(TARGET specimen POST_BUILD COMMAND ${CMAKE_COMMAND} -E rm $<TARGET_FILE:specimen> VERBATIM)
endif()
