add_unit_tests(harness_test LIBRARIES swapgate_harness SOURCES
  check_subject_test.cpp difference_test.cpp
  check_test.cpp inspect_test.cpp layout_test.cpp lenient_oracle_test.cpp oracle_test.cpp
  inspect_carried_test.cpp inspect_change_test.cpp inspect_host_test.cpp inspect_loader_test.cpp
  inspect_revision_test.cpp program_test.cpp rhythm_test.cpp scenario_test.cpp subject_test.cpp yardstick_test.cpp)

# They build programs with the usual compiler, which could not link libraries that are instrumented.
if(SWAPGATE_SANITIZER STREQUAL "none" AND NOT SWAPGATE_COVERAGE)
  find_package(nlohmann_json REQUIRED)
  add_unit_tests(product_test LABEL product LIBRARIES swapgate_harness nlohmann_json::nlohmann_json SOURCES
    check_play_test.cpp check_session_test.cpp generator_test.cpp manual_test.cpp
    baseline_test.cpp latency_test.cpp machine_test.cpp merge_test.cpp play_test.cpp trace_test.cpp
    first_example_test.cpp trace_memory_test.cpp trace_surroundings_test.cpp verdict_test.cpp)
  list(APPEND test_programs product_test)

  add_executable(broken_subject broken_subject.c)
  target_include_directories(broken_subject PRIVATE ${PROJECT_SOURCE_DIR}/abi_fixtures/starter)
  target_link_libraries(broken_subject PRIVATE swapgate_adapter)
  set_target_properties(broken_subject PROPERTIES ENABLE_EXPORTS ON)
  target_compile_options(broken_subject PRIVATE -O0)  # Or its leaks would be optimised away.
  add_dependencies(product_test broken_subject)

  add_executable(traced_engine fixtures/traced_engine.cpp)
  set_target_properties(traced_engine PROPERTIES BUILD_RPATH $ORIGIN)
  foreach(generation 1 2)
    add_library(traced_game${generation} MODULE fixtures/traced_game.cpp fixtures/traced_habits.cpp)
    target_compile_definitions(traced_game${generation} PRIVATE GENERATION=${generation})
  endforeach()
  add_executable(without_call fixtures/without_call.c)
  add_executable(killed_reloader fixtures/killed_reloader.c)
  foreach(target without_call killed_reloader traced_engine traced_game1 traced_game2)
    target_compile_options(${target} PRIVATE -O0 -g)
    add_dependencies(product_test ${target})
  endforeach()
  target_compile_definitions(product_test PRIVATE TRACED_ENGINE="$<TARGET_FILE:traced_engine>"
                                                  KILLED_RELOADER="$<TARGET_FILE:killed_reloader>"
                                                  WITHOUT_CALL="$<TARGET_FILE:without_call>"
                                                  TRACED_GAMES="${CMAKE_CURRENT_BINARY_DIR}/libtraced_game")

  add_unit_tests(machine_rights_test LABEL product LIBRARIES swapgate_harness SOURCES doctor_test.cpp sanitizer_test.cpp)
  list(APPEND test_programs machine_rights_test)
  add_dependencies(machine_rights_test without_call)
  target_compile_definitions(machine_rights_test PRIVATE WITHOUT_CALL="$<TARGET_FILE:without_call>")

  add_unit_tests(engine_test LABEL product LIBRARIES swapgate_harness SOURCES engine_test.cpp set_aside_test.cpp)
  list(APPEND test_programs engine_test)
  add_executable(small_engine fixtures/small_engine.c)
  add_library(small_game MODULE fixtures/small_game.c)
  target_compile_options(small_game PRIVATE -O0 -g)
  add_dependencies(engine_test small_engine small_game)
  target_compile_definitions(engine_test PRIVATE SMALL_ENGINE="$<TARGET_FILE:small_engine>"
                                                 SMALL_GAME="$<TARGET_FILE:small_game>")

  add_unit_tests(windows_test LABEL product LIBRARIES swapgate_harness SOURCES windows_host_test.cpp windows_test.cpp)
  list(APPEND test_programs windows_test)

  add_unit_tests(wasm_gate_test LABEL product LIBRARIES swapgate_harness SOURCES wasm_gate_test.cpp wasm_editor_test.cpp)
  list(APPEND test_programs wasm_gate_test)
  target_compile_definitions(wasm_gate_test PRIVATE MANUAL="${PROJECT_SOURCE_DIR}/docs/webassembly.md")

  add_unit_tests(wasm_and_zig_test LABEL product LIBRARIES swapgate_harness SOURCES inspect_wasm_test.cpp zig_test.cpp)
  list(APPEND test_programs wasm_and_zig_test)
  add_dependencies(wasm_and_zig_test small_engine)
  target_compile_definitions(wasm_and_zig_test PRIVATE SMALL_ENGINE="$<TARGET_FILE:small_engine>")

  add_unit_tests(dll_test LABEL product LIBRARIES swapgate_harness SOURCES dll_layout_test.cpp dll_loading_test.cpp)
  list(APPEND test_programs dll_test)

  add_unit_tests(cli_test LABEL product LIBRARIES swapgate_harness SOURCES cli_test.cpp first_steps_test.cpp)
  list(APPEND test_programs cli_test)
  add_library(example_engine OBJECT ../../docs/example/engine.c ../../docs/example/game.c)  # For warnings and the linter.
  set_target_properties(example_engine PROPERTIES UNITY_BUILD OFF)
  foreach(reader bash zsh fish man)
    add_test(NAME InstalledHelp.${reader} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/installed_help ${PROJECT_BINARY_DIR} ${reader})
    set_tests_properties(InstalledHelp.${reader} PROPERTIES LABELS product TIMEOUT 300 SKIP_RETURN_CODE 77)
  endforeach()

  add_test(NAME Installed.ServesAUserWhoIsNotRoot COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/installed ${PROJECT_BINARY_DIR})
  set_tests_properties(Installed.ServesAUserWhoIsNotRoot PROPERTIES LABELS product COST 1000)
  foreach(example c guide rust)
    add_test(NAME Example.${example} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/examples ${PROJECT_BINARY_DIR} ${example})
    set_tests_properties(Example.${example} PROPERTIES LABELS product TIMEOUT 900 SKIP_RETURN_CODE 77)
  endforeach()
  foreach(part c headers limits make ninja play settings)
    add_test(NAME QuickEdits.${part} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/quick_edits ${PROJECT_BINARY_DIR} ${part})
    set_tests_properties(QuickEdits.${part} PROPERTIES LABELS product TIMEOUT 300)
  endforeach()
  add_test(NAME State.CrossesWithLibcxx COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/libcxx ${PROJECT_BINARY_DIR})
  set_tests_properties(State.CrossesWithLibcxx PROPERTIES LABELS product TIMEOUT 300 SKIP_RETURN_CODE 77)
endif()
foreach(program harness_test ${test_programs})
  target_include_directories(${program} PRIVATE ${PROJECT_SOURCE_DIR}/host_core/tests)
  target_compile_definitions(${program} PRIVATE BUILD_PREFIX="${PROJECT_BINARY_DIR}"
                                                FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures")
  use_layers(${program} gate_plugins tools)
  add_dependencies(${program} swapgate sloppy_subject)
endforeach()

# The tests compile these themselves. This is for the warnings and the linter.
add_library(harness_fixtures OBJECT fixtures/flawed_game.c fixtures/scripted_game.c fixtures/layouts.cpp
                                    fixtures/containers_game.cpp)
target_link_libraries(harness_fixtures PRIVATE swapgate::module)
set_target_properties(harness_fixtures PROPERTIES UNITY_BUILD OFF)

add_executable(sloppy_subject sloppy_loader.c ${PROJECT_SOURCE_DIR}/abi_fixtures/subjects/close-then-open/main.c)
target_compile_definitions(sloppy_subject PRIVATE dlopen=sloppy_dlopen dlclose=sloppy_dlclose dlsym=sloppy_dlsym)
set_target_properties(sloppy_subject PROPERTIES UNITY_BUILD OFF)
target_link_libraries(sloppy_subject PRIVATE swapgate_adapter)

configure_file(scenario_tests.cmake.in scenario_tests.cmake @ONLY)
set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES ${CMAKE_CURRENT_BINARY_DIR}/scenario_tests.cmake)

add_test(NAME OneProcess.PassesTheGate
         COMMAND swapgate run --subject one-process --out one-process --cache ${PROJECT_BINARY_DIR}/cache)
set_tests_properties(OneProcess.PassesTheGate PROPERTIES LABELS baseline COST 900 PROCESSORS 2)

add_test(NAME Mutants.ApplyAndCoverEveryRule
         COMMAND ${PROJECT_SOURCE_DIR}/host_core/tests/mutants/check $<TARGET_FILE:swapgate>)

# What a reloader with undefined behaviour does depends on how it and its modules are compiled.
if(CMAKE_C_COMPILER_ID STREQUAL "GNU" AND SWAPGATE_SANITIZER STREQUAL "none")
  foreach(subject close-then-open patcher rust-libloading signal-guard versioned-copy)
    add_test(NAME Baseline.${subject}
             COMMAND swapgate run --subject ${subject} --out baseline-${subject} --cache ${PROJECT_BINARY_DIR}/cache
                     --baseline ${PROJECT_SOURCE_DIR}/abi_fixtures/subjects/${subject}/baseline.toml)
    set_tests_properties(Baseline.${subject} PROPERTIES LABELS baseline FAIL_REGULAR_EXPRESSION "known failure is fixed")
  endforeach()
endif()
