find_package(Threads REQUIRED)
find_package(tl-expected REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(PkgConfig REQUIRED)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
pkg_check_modules(elfutils REQUIRED IMPORTED_TARGET libelf libdw)

add_library(swapgate_module INTERFACE)
target_include_directories(swapgate_module INTERFACE include)

add_library(swapgate_runtime STATIC
  os/channel.cpp os/crash.cpp os/file.cpp os/loader.cpp os/lock.cpp os/memory.cpp os/process.cpp os/seam.cpp
  runtime/arena.cpp runtime/blackboard.cpp runtime/checkpoint_reader.cpp runtime/checkpoint_writer.cpp
  runtime/control.cpp runtime/holdings.cpp runtime/host.cpp runtime/instance.cpp runtime/jobs.cpp
  runtime/journal.cpp
  runtime/migration.cpp runtime/outcome.cpp runtime/resources.cpp runtime/runtime.cpp runtime/schema.cpp
  runtime/strays.cpp runtime/unloader.cpp)
target_include_directories(swapgate_runtime SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
target_link_libraries(swapgate_runtime PUBLIC swapgate_module tl::expected Threads::Threads)

add_library(swapgate_supervisor STATIC
  supervisor/build.cpp supervisor/build_log.cpp supervisor/cmake_tree.cpp supervisor/host_binary.cpp
  supervisor/host_process.cpp supervisor/image_checks.cpp supervisor/image_dynamic.cpp
  supervisor/image_reader.cpp supervisor/lineage.cpp supervisor/play.cpp
  supervisor/reload.cpp supervisor/store.cpp supervisor/supervisor.cpp supervisor/symbolizer.cpp
  supervisor/watchdog.cpp)
target_include_directories(swapgate_supervisor SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
target_link_libraries(swapgate_supervisor PUBLIC swapgate_runtime PRIVATE nlohmann_json::nlohmann_json PkgConfig::elfutils)

add_library(swapgate::module ALIAS swapgate_module)
add_library(swapgate::runtime ALIAS swapgate_runtime)
add_library(swapgate::supervisor ALIAS swapgate_supervisor)

if(BUILD_TESTING)
  add_subdirectory(tests)
endif()
