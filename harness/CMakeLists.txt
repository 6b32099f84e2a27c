find_package(CLI11 REQUIRED)
find_library(IBERTY iberty REQUIRED)
find_library(ZYDIS Zydis REQUIRED)

# From the bottom up. What a layer leaves out belongs to the small programs further down.
add_layer(system USES support)
add_layer(targets USES system image)
add_layer(results USES system documents)
add_layer(subjects USES targets results EXCEPT "^subjects/host_core/")
add_layer(gate USES subjects image EXCEPT "^gate/oracle/checkers/"
          FOLDERS gate/scenario gate/targets gate/generator gate/evidence gate/driver gate/oracle gate/explore gate/runner)
add_layer(checkers FOLDERS gate/oracle/checkers USES gate)
add_layer(gate_plugins FOLDERS gate/plugins USES gate)
add_layer(debug_info USES system image EXCEPT "^debug_info/pdb/converter/")
add_layer(tools USES subjects debug_info supervisor EXCEPT stock_host.cpp)
add_layer(cli USES gate EXCEPT "^cli/(commands/|editions/|review)")
target_sources(cli_layer PRIVATE cli/commands/run.cpp)
add_layer(commands FOLDERS cli/commands USES cli tools EXCEPT "/run.cpp$")
target_sources(commands_layer PRIVATE cli/editions/whole.cpp cli/review.cpp)

set(gate_layers system targets results subjects gate checkers gate_plugins)
foreach(layer IN LISTS gate_layers ITEMS debug_info tools cli commands)
  target_link_libraries(${layer}_layer PRIVATE fmt::fmt swapgate_reports)
endforeach()
target_link_libraries(cli_layer PRIVATE CLI11::CLI11)

file(GLOB checkers CONFIGURE_DEPENDS gate/oracle/checkers/*.cpp)
if(SWAPGATE_PRESET STREQUAL "release")  # Checkers are what changes most, so few are compiled together.
  set_target_properties(checkers_layer PROPERTIES UNITY_BUILD_BATCH_SIZE 5)
endif()
list(TRANSFORM checkers REPLACE "^.*/(.*)\\.cpp$" "check_\\1")
list(JOIN checkers ", " checkers)
configure_file(gate/oracle/checker_list.cpp.in checker_list.cpp @ONLY)
target_sources(gate_layer PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/checker_list.cpp)

get_filename_component(c_compiler ${CMAKE_C_COMPILER} NAME)
get_filename_component(cxx_compiler ${CMAKE_CXX_COMPILER} NAME)
list(JOIN SWAPGATE_SANITIZER_FLAGS " " sanitizer_flags)
set_property(SOURCE gate/generator/toolchain.cpp PROPERTY COMPILE_DEFINITIONS
  SWAPGATE_C_COMPILER="${c_compiler}" SWAPGATE_CXX_COMPILER="${cxx_compiler}" SWAPGATE_SANITIZER_FLAGS="${sanitizer_flags}")
set_property(SOURCE system/installation.cpp PROPERTY COMPILE_DEFINITIONS
  SWAPGATE_VERSION="${PROJECT_VERSION}" SWAPGATE_PRESET="${SWAPGATE_PRESET}")

add_library_of_layers(swapgate_gate ${gate_layers})
target_link_libraries(swapgate_gate PUBLIC fmt::fmt swapgate::authoring swapgate_reports PRIVATE ${IBERTY} ${ZYDIS})
link_packages(swapgate_gate libdw libelf libpng zlib)
add_library_of_layers(swapgate_harness debug_info tools)
target_link_libraries(swapgate_harness PUBLIC swapgate_gate)
link_packages(swapgate_harness libedit)

# Without wabt, `inspect` answers a WebAssembly file with the package to install.
option(SWAPGATE_WITH_WABT "Read WebAssembly files, if wabt is installed" ON)
find_library(WABT wabt)
find_path(WABT_INCLUDE_DIR wabt/binary-reader-nop.h)
if(SWAPGATE_WITH_WABT AND WABT AND WABT_INCLUDE_DIR)
  file(STRINGS ${WABT_INCLUDE_DIR}/wabt/binary-reader-nop.h elem_expr REGEX BeginElemExpr)
  list(LENGTH elem_expr has_elem_expr)
  set_property(SOURCE debug_info/wasm/parser.cpp PROPERTY COMPILE_DEFINITIONS
               SWAPGATE_HAS_WABT $<$<BOOL:${has_elem_expr}>:SWAPGATE_WABT_HAS_ELEM_EXPR>)
  target_include_directories(debug_info_layer SYSTEM PRIVATE ${WABT_INCLUDE_DIR})
  target_link_libraries(swapgate_harness PRIVATE ${WABT})
endif()

add_executable(swapgate $<TARGET_OBJECTS:cli_layer> $<TARGET_OBJECTS:commands_layer>)
target_link_libraries(swapgate PRIVATE swapgate_harness)
set_target_properties(swapgate PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

add_executable(swapgate-gate $<TARGET_OBJECTS:cli_layer> cli/editions/gate_alone.cpp)
use_layers(swapgate-gate cli)
target_link_libraries(swapgate-gate PRIVATE swapgate_gate)
precompile_headers(swapgate-gate)
set_target_properties(swapgate-gate PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec)
add_dependencies(swapgate-gate swapgate-host-core-subject swapgate-specimen-host)

# Of the host core, it sees only the installed headers and `support`.
add_executable(swapgate-host-core-subject
  subjects/host_core/adapter.cpp subjects/host_core/authoring_verbs.cpp subjects/host_core/lease_holder.cpp)
use_layers(swapgate-host-core-subject subjects)
target_link_libraries(swapgate-host-core-subject PRIVATE swapgate_gate)
precompile_headers(swapgate-host-core-subject)
target_link_options(swapgate-host-core-subject PRIVATE LINKER:--as-needed)
add_executable(swapgate-one-process-subject ../abi_fixtures/subjects/one-process/main.cpp)
target_link_libraries(swapgate-one-process-subject PRIVATE swapgate::reloader swapgate_adapter)
add_executable(swapgate-specimen-host subjects/host_core/specimen_host.cpp)
target_link_libraries(swapgate-specimen-host PRIVATE swapgate::runtime)
add_executable(swapgate-stock-host tools/check/stock_host.cpp)
target_link_libraries(swapgate-stock-host PRIVATE swapgate::runtime)
add_library(swapgate-heap-watch MODULE tools/check/heap_watch.c)

# An agent is two libraries: one that is preloaded, and an auditor for the loader.
function(add_agent preloaded auditor folder)
  cmake_parse_arguments(PARSE_ARGV 3 arg "" "" "PRELOADED;AUDITOR")
  list(TRANSFORM arg_PRELOADED PREPEND ${folder}/)
  list(TRANSFORM arg_AUDITOR PREPEND ${folder}/)
  set(shared targets/linux/agent)
  add_library(${preloaded} MODULE ${arg_PRELOADED} ${shared}/bare_calls.c ${shared}/hooks.c)
  target_compile_options(${preloaded} PRIVATE -fvisibility=hidden -fno-builtin -fno-plt -U_FORTIFY_SOURCE)
  # The loader gives it a namespace of its own, where the C library would be loaded a second time.
  add_library(${auditor} MODULE ${arg_AUDITOR} ${shared}/bare_calls.c ${shared}/static_tls.c)
  target_compile_options(${auditor} PRIVATE -ffreestanding)
  target_link_options(${auditor} PRIVATE -nostdlib LINKER:-z,defs)
  foreach(library ${preloaded} ${auditor})
    target_include_directories(${library} PRIVATE ${shared})
    target_compile_options(${library} PRIVATE -fno-stack-protector)
    target_compile_definitions(${library} PRIVATE _GNU_SOURCE=)
  endforeach()
endfunction()
add_agent(swapgate-trace swapgate-audit tools/trace/agent
          PRELOADED calls.c children.c events.c faults.c handlers.c handles.c heap.c ledger.c originals.c system_calls.c
          AUDITOR audit.c events.c)
add_agent(swapgate-engine swapgate-engine-audit subjects/engine/agent PRELOADED images.c posts.c AUDITOR audit.c)
target_link_options(swapgate-engine PRIVATE LINKER:--entry=take_loader_news)
# They live in other people's processes.
set(agents swapgate-heap-watch swapgate-trace swapgate-audit swapgate-engine swapgate-engine-audit)
foreach(agent IN LISTS agents)
  target_compile_options(${agent} PRIVATE -O2 -fno-strict-aliasing -fno-sanitize=all ${SWAPGATE_MODULE_OPTIONS})
  target_link_options(${agent} PRIVATE -fno-sanitize=all)
  set_target_properties(${agent} PROPERTIES UNITY_BUILD OFF)  # glibc declares that its calls never come back to a file.
endforeach()

set(programs swapgate-host-core-subject swapgate-one-process-subject swapgate-specimen-host swapgate-stock-host ${agents})
install(TARGETS ${programs} DESTINATION libexec/swapgate)
install(TARGETS swapgate EXPORT swapgate RUNTIME_DEPENDENCY_SET libraries_of_the_program DESTINATION bin)
add_executable(swapgate::swapgate ALIAS swapgate)
include(cli/install.cmake)
set_target_properties(${programs} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${SWAPGATE_PROGRAMS}
                                             LIBRARY_OUTPUT_DIRECTORY ${SWAPGATE_PROGRAMS})
# A run starts this host thousands of times, and loading the C++ library would be much of each start. Each scenario's
# supervisor reads the whole file, most of which would be debug info; debuggers follow the link to that.
if(SWAPGATE_SANITIZER STREQUAL "none" AND CMAKE_OBJCOPY)
  include(CheckLinkerFlag)
  check_linker_flag(CXX -static-libstdc++ HAS_STATIC_LIBSTDCXX)
  if(HAS_STATIC_LIBSTDCXX)
    target_link_options(swapgate-specimen-host PRIVATE -static-libstdc++ -static-libgcc LINKER:--gc-sections)
  endif()
  set(host $<TARGET_FILE:swapgate-specimen-host>)
  add_custom_command(TARGET swapgate-specimen-host POST_BUILD VERBATIM
    COMMAND ${CMAKE_OBJCOPY} --only-keep-debug ${host} ${host}.debug
    COMMAND ${CMAKE_OBJCOPY} --strip-debug --add-gnu-debuglink=${host}.debug ${host})
endif()
add_subdirectory(debug_info/pdb/converter)
add_dependencies(swapgate ${programs} example_subjects swapgate_shipped)

if(SWAPGATE_BUILD_TESTS)
  add_subdirectory(tests)
endif()
