# A project of its own, for Windows. It takes the host core as an engine would, with windows-clang.cmake. Each module is
# made twice: by Clang with a PDB, and by GCC with DWARF.
cmake_minimum_required(VERSION 3.25)
project(windows_cases C CXX)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_UNITY_BUILD ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
add_subdirectory(../../.. swapgate)
add_compile_options(-Wall -Wextra -Wshadow -Wconversion -Wno-missing-field-initializers)

add_executable(cases cases.cpp)
target_link_libraries(cases PRIVATE swapgate::reloader)

add_executable(shipped ../../examples/c/game.c shipped_engine.c)
target_link_libraries(shipped PRIVATE swapgate::shipped)
set_target_properties(shipped PROPERTIES UNITY_BUILD OFF)

add_library(engine_library MODULE engine_library.c)
target_link_libraries(engine_library PRIVATE swapgate::reloader)
set_target_properties(engine_library PROPERTIES PREFIX "")

<<<<<<< HEAD
# The first program of the tests' Wine server.
add_executable(desktop_holder ../../../abi_fixtures/wine/desktop_holder.c)

# The subject builds this itself. This is for the warnings and the linter.
add_library(subject OBJECT ../../../abi_fixtures/subjects/one-process-windows/main.cpp)
target_include_directories(subject PRIVATE ../../../abi_fixtures/adapter)
target_link_libraries(subject PRIVATE swapgate::module)
=======
# The harness builds these when it needs them. This is for the linter.
cmake_path(SET fixtures NORMALIZE ${CMAKE_CURRENT_SOURCE_DIR}/../../../abi_fixtures)
add_library(subjects OBJECT EXCLUDE_FROM_ALL
  ${fixtures}/subjects/one-process-windows/main.cpp ${fixtures}/subjects/windows-editor/main.cpp
  ${fixtures}/wine/desktop_holder.c ${fixtures}/wine/output_writer.c
  ${fixtures}/../harness/tests/fixtures/broken_windows_subject.c)
target_include_directories(subjects PRIVATE ${fixtures}/adapter ${fixtures}/starter)
target_link_libraries(subjects PRIVATE swapgate::module)
set_target_properties(subjects PROPERTIES UNITY_BUILD OFF)
>>>>>>> main

function(add_clang_module name source)
  swapgate_add_module(${name} SOURCES ${source})
  target_compile_definitions(${name} PRIVATE ${ARGN})
  set_target_properties(${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY clang)
endfunction()

function(add_gcc_module name source)
  list(TRANSFORM ARGN PREPEND -D)
  set(compiler x86_64-w64-mingw32-gcc-posix)
  if(source MATCHES "cpp$")
    set(compiler x86_64-w64-mingw32-g++-posix -std=c++20)
  endif()
  file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/gcc)
  add_custom_command(OUTPUT gcc/${name}.dll DEPFILE gcc/${name}.d VERBATIM
    COMMAND ${compiler} -g -static -shared -I${CMAKE_CURRENT_SOURCE_DIR}/../../include ${ARGN}
            ${CMAKE_CURRENT_SOURCE_DIR}/${source} -o gcc/${name}.dll -MD -MF gcc/${name}.d)
  add_custom_target(gcc_${name} ALL DEPENDS gcc/${name}.dll)
endfunction()

function(add_modules)
  add_clang_module(${ARGN})
  add_gcc_module(${ARGN})
endfunction()

add_modules(first ../plain_module.c)
add_modules(edited ../plain_module.c EDITED POINTS=10)
add_modules(forgetful ../plain_module.c FORGETFUL)
add_modules(layouts layouts_module.cpp)
add_modules(layouts_edited layouts_module.cpp EDITED)
add_clang_module(unruly unruly_module.c)

foreach(points 1 10)
  add_library(rules_${points} SHARED rules.c)
  target_compile_definitions(rules_${points} PRIVATE POINTS=${points})
  set_target_properties(rules_${points} PROPERTIES PREFIX "" OUTPUT_NAME rules RUNTIME_OUTPUT_DIRECTORY rules_${points}
                                                   ARCHIVE_OUTPUT_DIRECTORY rules_${points})
endforeach()
add_clang_module(ruled unruly_module.c HAS_RULES)
target_link_libraries(ruled PRIVATE rules_1)
