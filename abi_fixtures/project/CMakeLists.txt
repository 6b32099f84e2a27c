# The game project of a subject that builds for itself. The harness writes module.c, plan, the *.cmake files
# and the object files of the parts that no edit changes.
cmake_minimum_required(VERSION 3.21)
set(ENV{SWAPGATE_GENERATOR} 1)  # A server that the compiler starts is not the subject's.
include(target.cmake)
project(specimen C)

include(generation.cmake)
set(CMAKE_C_COMPILER_LAUNCHER sh ${CMAKE_SOURCE_DIR}/compile-wrapper.sh)
set(CMAKE_C_LINKER_LAUNCHER env SWAPGATE_GENERATOR=1)

set(artifact ${CMAKE_BINARY_DIR}/${built_file})
add_library(compiled OBJECT module.c)
target_compile_options(compiled PRIVATE ${compile_flags})
if(own_build)
  file(MAKE_DIRECTORY ${CMAKE_BINARY_DIR}/output)
  add_custom_target(specimen COMMAND ${own_build} DEPENDS compiled VERBATIM)
else()
  add_library(specimen MODULE $<TARGET_OBJECTS:compiled>)
  target_link_options(specimen PRIVATE ${link_flags})
  list(TRANSFORM shared_objects PREPEND ${CMAKE_SOURCE_DIR}/)
  target_link_libraries(specimen PRIVATE ${shared_objects})
  set_target_properties(specimen PROPERTIES LIBRARY_OUTPUT_DIRECTORY output)
  if(WIN32)
    set_target_properties(specimen PROPERTIES PREFIX "")
  endif()
endif()

if(build_fault STREQUAL "configure-error")
  message(FATAL_ERROR "planted configure error")
elseif(build_fault STREQUAL "no-artifact")
  add_custom_command(TARGET specimen POST_BUILD COMMAND ${CMAKE_COMMAND} -E rm ${artifact} VERBATIM)
endif()
