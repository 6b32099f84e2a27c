cmake_minimum_required(VERSION 3.25)
project(swapgate VERSION 0.1.0 LANGUAGES C CXX)

# A project that includes this one gets only the runtime, and needs only its dependencies, unless it asks for more.
include(CMakeDependentOption)
# For Windows there is no program, and the runtime comes with the one-process reloader.
cmake_dependent_option(SWAPGATE_BUILD_PROGRAM "Build the swapgate program" ${PROJECT_IS_TOP_LEVEL} "NOT WIN32" OFF)
cmake_dependent_option(SWAPGATE_BUILD_EDITOR "Build the supervisor and authoring libraries" OFF "NOT SWAPGATE_BUILD_PROGRAM" ON)
cmake_dependent_option(SWAPGATE_BUILD_TESTS "Build the tests" ON "SWAPGATE_BUILD_PROGRAM;PROJECT_IS_TOP_LEVEL" OFF)

set(CMAKE_C_STANDARD 11)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
if(NOT MSVC)
  add_compile_options(-Wall -Wextra -Wshadow -Wconversion -Wno-missing-field-initializers)
  add_compile_options(-fmacro-prefix-map=${PROJECT_BINARY_DIR}/=)  # An installed program names no build tree.
endif()
add_compile_options($<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wunused-const-variable=1>)
if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  # Clang 19 blames the caller of stable_sort for a deprecated function that libstdc++ 12 uses inside it.
  add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-Wno-deprecated-declarations>)
endif()
include(sanitizer_presets/flags.cmake)

if(SWAPGATE_BUILD_TESTS)
  enable_testing()
  find_package(GTest REQUIRED)
  find_package(rapidcheck REQUIRED)
  include(GoogleTest)
  function(add_unit_tests name)
    cmake_parse_arguments(PARSE_ARGV 1 tests "" "LABEL" "SOURCES;LIBRARIES")
    if(NOT tests_LABEL)
      set(tests_LABEL unit)
    endif()
    add_executable(${name} ${tests_SOURCES})
    target_compile_options(${name} PRIVATE -O0)  # Halves their time to compile.
    target_link_libraries(${name} PRIVATE ${tests_LIBRARIES} GTest::gmock GTest::gtest_main)
    gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES
                         PROPERTIES ENVIRONMENT RC_PARAMS=seed=1 TIMEOUT 600 LABELS ${tests_LABEL})
  endfunction()
endif()

if(SWAPGATE_BUILD_PROGRAM AND PROJECT_IS_TOP_LEVEL)
  include(packaging/archives.cmake)
endif()

add_subdirectory(host_core)
if(NOT SWAPGATE_BUILD_PROGRAM)
  return()
endif()

# The program finds its data relative to itself, so the build tree has the layout of an installation.
set(SWAPGATE_PROGRAMS ${PROJECT_BINARY_DIR}/libexec/swapgate)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/swapgate)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/host_core/include ${PROJECT_BINARY_DIR}/include SYMBOLIC)
foreach(folder abi_fixtures/adapter abi_fixtures/project abi_fixtures/sample abi_fixtures/scenarios abi_fixtures/specimen
               abi_fixtures/starter abi_fixtures/subjects abi_fixtures/wine host_core/bindings host_core/cmake
               host_core/examples reports/pages)
  get_filename_component(name ${folder} NAME)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${folder} ${PROJECT_BINARY_DIR}/share/swapgate/${name} SYMBOLIC)
  install(DIRECTORY ${folder} DESTINATION share/swapgate USE_SOURCE_PERMISSIONS PATTERN build EXCLUDE
          PATTERN target EXCLUDE)
endforeach()
install(DIRECTORY abi_fixtures/scenarios/build DESTINATION share/swapgate/scenarios)

# The host core's source, from which it is built for Windows when somebody asks for that.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/swapgate/source)
foreach(part CMakeLists.txt host_core sanitizer_presets)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${part} ${PROJECT_BINARY_DIR}/share/swapgate/source/${part} SYMBOLIC)
endforeach()
install(FILES CMakeLists.txt DESTINATION share/swapgate/source)
install(FILES sanitizer_presets/flags.cmake DESTINATION share/swapgate/source/sanitizer_presets)
install(DIRECTORY host_core DESTINATION share/swapgate/source REGEX "/host_core/(bindings|examples|tests)$" EXCLUDE)

# Without Chart.js, `report dashboard` says how to get it.
find_file(CHART_JS chart.min.js PATHS ${CMAKE_SYSTEM_PREFIX_PATH} ${PROJECT_SOURCE_DIR}/build/tools
          PATH_SUFFIXES share/javascript/chart.js node_modules/chart.js/dist DOC "chart.min.js of Chart.js 3")
if(CHART_JS)
  configure_file(${CHART_JS} share/swapgate/chart.js COPYONLY)
  install(FILES ${PROJECT_BINARY_DIR}/share/swapgate/chart.js DESTINATION share/swapgate)
endif()

find_package(fmt REQUIRED)
set(PRECOMPILED harness)
set(PRECOMPILED_LIBRARIES fmt::fmt)
add_subdirectory(reports)
add_subdirectory(abi_fixtures)
add_subdirectory(harness)
if(SWAPGATE_BUILD_TESTS)
  add_subdirectory(fuzz)
  add_subdirectory(sanitizer_presets)
  if(SWAPGATE_SANITIZER STREQUAL "none" AND NOT SWAPGATE_COVERAGE)
    add_subdirectory(bench)
  endif()
endif()

if(PROJECT_IS_TOP_LEVEL)
  add_subdirectory(packaging)
endif()
