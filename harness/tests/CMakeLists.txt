add_unit_tests(harness_test SOURCES oracle_test.cpp program_test.cpp scenario_test.cpp LIBRARIES swapgate_harness)
target_include_directories(harness_test PRIVATE ${PROJECT_SOURCE_DIR}/host_core/tests)
target_compile_definitions(harness_test PRIVATE BUILD_PREFIX="${PROJECT_BINARY_DIR}")
add_dependencies(harness_test swapgate sloppy_subject)

add_executable(sloppy_subject sloppy_loader.c ${PROJECT_SOURCE_DIR}/abi_fixtures/subjects/close-then-open/main.c)
target_compile_definitions(sloppy_subject PRIVATE dlopen=sloppy_dlopen dlclose=sloppy_dlclose)

configure_file(scenario_tests.cmake.in scenario_tests.cmake @ONLY)
set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES ${CMAKE_CURRENT_BINARY_DIR}/scenario_tests.cmake)

add_test(NAME Mutants.ApplyAndCoverEveryRule
         COMMAND ${PROJECT_SOURCE_DIR}/host_core/tests/mutants/check $<TARGET_FILE:swapgate>)
