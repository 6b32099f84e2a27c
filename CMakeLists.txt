cmake_minimum_required(VERSION 3.25)
project(swapgate VERSION 0.1.0 LANGUAGES C CXX)

set(CMAKE_C_STANDARD 11)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_options(-Wall -Wextra -Wshadow -Wconversion -Wno-missing-field-initializers)

include(CTest)
include(sanitizer_presets/flags.cmake)

if(BUILD_TESTING)
  find_package(GTest REQUIRED)
  find_package(rapidcheck REQUIRED)
  include(GoogleTest)
  function(add_unit_tests name)
    cmake_parse_arguments(PARSE_ARGV 1 tests "" "" "SOURCES;LIBRARIES")
    add_executable(${name} ${tests_SOURCES})
    target_compile_options(${name} PRIVATE -O0)  # Halves their time to compile.
    target_link_libraries(${name} PRIVATE ${tests_LIBRARIES} GTest::gmock GTest::gtest_main)
    gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES
                         PROPERTIES ENVIRONMENT RC_PARAMS=seed=1 TIMEOUT 600 LABELS unit)
  endfunction()
endif()

# The program finds its data relative to itself, so the build tree has the layout of an installation.
set(SWAPGATE_PROGRAMS ${PROJECT_BINARY_DIR}/libexec/swapgate)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/swapgate)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/host_core/include ${PROJECT_BINARY_DIR}/include SYMBOLIC)
foreach(folder abi_fixtures/adapter abi_fixtures/starter abi_fixtures/project abi_fixtures/scenarios abi_fixtures/specimen abi_fixtures/subjects host_core/cmake)
  get_filename_component(name ${folder} NAME)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${folder} ${PROJECT_BINARY_DIR}/share/swapgate/${name} SYMBOLIC)
endforeach()

add_subdirectory(host_core)
add_subdirectory(reports)
add_subdirectory(abi_fixtures)
add_subdirectory(harness)
if(BUILD_TESTING)
  add_subdirectory(fuzz)
  add_subdirectory(sanitizer_presets)
endif()
