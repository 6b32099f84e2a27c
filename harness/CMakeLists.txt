find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(PNG REQUIRED)
find_library(IBERTY iberty REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(elfutils REQUIRED IMPORTED_TARGET libelf libdw)
pkg_check_modules(libedit REQUIRED IMPORTED_TARGET libedit)

# What a subject written in C++ shares with the harness.
add_library(swapgate_protocol STATIC subject/protocol.cpp system/text.cpp)
target_include_directories(swapgate_protocol PUBLIC .)
target_link_libraries(swapgate_protocol PUBLIC fmt::fmt swapgate::runtime)

add_library(swapgate_harness STATIC
  check/check.cpp check/cleanup.cpp check/fields.cpp check/game.cpp check/hosted_game.cpp check/rollback.cpp
  check/rules.cpp check/runs.cpp check/statics_probe.cpp check/subject_game.cpp check/transparency.cpp check/upgrade.cpp
  driver/applicability.cpp driver/delivery.cpp driver/driver.cpp driver/editing_steps.cpp driver/environment.cpp
  driver/file_census.cpp driver/file_watch.cpp driver/hang_detector.cpp driver/process_census.cpp driver/requester.cpp
  driver/sampler.cpp driver/session.cpp driver/subject_run.cpp driver/witness.cpp
  evidence/events.cpp evidence/play.cpp evidence/sanitizer_reports.cpp evidence/timeline.cpp
  dwarf/debug_info.cpp dwarf/die.cpp dwarf/type_index.cpp dwarf/type_view.cpp
  explore/history.cpp explore/shrink.cpp
  generator/cache.cpp generator/generator.cpp generator/source.cpp generator/toolchain.cpp
  inspect/code_map.cpp inspect/hazards.cpp inspect/inspection.cpp inspect/layout_comparison.cpp
  inspect/layout_findings.cpp inspect/library_file.cpp inspect/link_map.cpp inspect/linking.cpp
  inspect/record_comparison.cpp inspect/rules.cpp inspect/slot_matching.cpp inspect/standard_types.cpp
  inspect/statics.cpp inspect/types.cpp
  latency/history.cpp latency/measure.cpp latency/swap_meter.cpp
  oracle/attempts.cpp oracle/authoring.cpp oracle/blame.cpp oracle/continuity.cpp oracle/exercised.cpp
  oracle/expectations.cpp oracle/findings.cpp oracle/frames.cpp oracle/growth.cpp oracle/images.cpp oracle/inventory.cpp
  oracle/lifetimes.cpp oracle/model.cpp oracle/oracle.cpp oracle/pointers.cpp oracle/residue.cpp oracle/sanitizers.cpp
  oracle/state_history.cpp oracle/store.cpp oracle/survival.cpp oracle/traced.cpp oracle/tuning_model.cpp
  results/baseline.cpp results/baseline_file.cpp results/verdicts.cpp
  review/review.cpp
  runner/case.cpp runner/debugger.cpp runner/handshake.cpp runner/output_folder.cpp runner/pool.cpp
  runner/machine.cpp runner/pages.cpp runner/rule_book.cpp runner/story.cpp runner/subject_build.cpp
  scenario/causes.cpp scenario/generation_reader.cpp scenario/matrix.cpp scenario/rules.cpp scenario/scenario.cpp
  scenario/scenario_reader.cpp scenario/scenario_writer.cpp scenario/vocabulary.cpp
  subject/subject.cpp
  system/activity.cpp system/files.cpp system/installation.cpp system/process_memory.cpp system/processes.cpp
  trace/address_space.cpp trace/holders.cpp trace/image_file.cpp trace/monitor.cpp trace/rules.cpp trace/stale_code.cpp
  trace/trace.cpp trace/traced_process.cpp trace/use_after_unload.cpp)
target_include_directories(swapgate_harness SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
target_link_libraries(swapgate_harness PUBLIC swapgate_protocol swapgate::authoring swapgate_reports PkgConfig::elfutils
                                       PRIVATE PNG::PNG ${IBERTY})

get_filename_component(c_compiler ${CMAKE_C_COMPILER} NAME)
get_filename_component(cxx_compiler ${CMAKE_CXX_COMPILER} NAME)
list(JOIN SWAPGATE_SANITIZER_FLAGS " " sanitizer_flags)
set_property(SOURCE generator/toolchain.cpp PROPERTY COMPILE_DEFINITIONS
  SWAPGATE_C_COMPILER="${c_compiler}" SWAPGATE_CXX_COMPILER="${cxx_compiler}" SWAPGATE_SANITIZER_FLAGS="${sanitizer_flags}")
set_property(SOURCE cli/command_line.cpp generator/generator.cpp runner/case.cpp PROPERTY COMPILE_DEFINITIONS
  SWAPGATE_VERSION="${PROJECT_VERSION}" SWAPGATE_PRESET="${SWAPGATE_PRESET}")

add_executable(swapgate
  cli/command_line.cpp cli/doctor_command.cpp cli/explore_command.cpp cli/gate.cpp cli/list_command.cpp
  cli/replay_command.cpp cli/report_command.cpp cli/review_command.cpp cli/run_command.cpp cli/subject_command.cpp
  play/console.cpp play/line_input.cpp play/play.cpp)
target_link_libraries(swapgate PRIVATE swapgate_harness CLI11::CLI11 PkgConfig::libedit)
set_target_properties(swapgate PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

add_executable(swapgate-host-core-subject
  host_core_subject/authoring_verbs.cpp host_core_subject/lease_holder.cpp host_core_subject/main.cpp)
target_link_libraries(swapgate-host-core-subject PRIVATE swapgate_protocol swapgate::authoring)
add_executable(swapgate-specimen-host host_core_subject/specimen_host.cpp)
target_link_libraries(swapgate-specimen-host PRIVATE swapgate::runtime)
add_executable(swapgate-stock-host check/stock_host.cpp)
target_link_libraries(swapgate-stock-host PRIVATE swapgate::runtime)
add_library(swapgate-heap-watch MODULE check/heap_watch.c)
add_library(swapgate-trace MODULE
  trace/agent/calls.c trace/agent/events.c trace/agent/faults.c trace/agent/heap.c trace/agent/originals.c)
target_compile_options(swapgate-trace PRIVATE -fvisibility=hidden -fno-builtin -fno-plt -U_FORTIFY_SOURCE)
# The loader gives it a namespace of its own, where the C library would be loaded a second time.
add_library(swapgate-audit MODULE trace/agent/audit.c trace/agent/events.c trace/agent/static_tls.c)
target_compile_options(swapgate-audit PRIVATE -ffreestanding -fno-stack-protector)
target_link_options(swapgate-audit PRIVATE -nostdlib LINKER:-z,defs)

set(agents swapgate-heap-watch swapgate-trace swapgate-audit)  # They live in other people's processes.
foreach(agent IN LISTS agents)
  target_compile_options(${agent} PRIVATE -O2 -fno-sanitize=all ${SWAPGATE_MODULE_OPTIONS})
  target_link_options(${agent} PRIVATE -fno-sanitize=all)
endforeach()

set(programs swapgate-host-core-subject swapgate-specimen-host swapgate-stock-host ${agents})
install(TARGETS ${programs} DESTINATION libexec/swapgate)
install(TARGETS swapgate EXPORT swapgate DESTINATION bin)
add_executable(swapgate::swapgate ALIAS swapgate)
set_target_properties(${programs} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${SWAPGATE_PROGRAMS}
                                             LIBRARY_OUTPUT_DIRECTORY ${SWAPGATE_PROGRAMS})
add_dependencies(swapgate ${programs} example_subjects)

if(SWAPGATE_BUILD_TESTS)
  add_subdirectory(tests)
endif()
