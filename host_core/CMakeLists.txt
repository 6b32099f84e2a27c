find_package(Threads REQUIRED)
find_package(tl-expected REQUIRED)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

function(add_host_library name)
  add_library(swapgate_${name} ${ARGN})
  add_library(swapgate::${name} ALIAS swapgate_${name})
  set_target_properties(swapgate_${name} PROPERTIES EXPORT_NAME ${name})
  install(TARGETS swapgate_${name} EXPORT swapgate ARCHIVE DESTINATION lib)
endfunction()

add_host_library(module INTERFACE)
target_include_directories(swapgate_module INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
                                                     $<INSTALL_INTERFACE:include>)

add_host_library(runtime STATIC
  os/channel.cpp os/crash.cpp os/file.cpp os/loader.cpp os/lock.cpp os/memory.cpp os/process.cpp os/seam.cpp os/watch.cpp
  runtime/arena.cpp runtime/blackboard.cpp runtime/checkpoint_arrays.cpp runtime/checkpoint_reader.cpp
  runtime/checkpoint_tables.cpp runtime/checkpoint_writer.cpp runtime/control.cpp runtime/digest.cpp runtime/digest_avx2.cpp
  runtime/holdings.cpp runtime/host.cpp runtime/image_shelf.cpp runtime/instance.cpp
  runtime/jobs.cpp runtime/journal.cpp runtime/live_editing.cpp runtime/migration.cpp runtime/outcome.cpp
  runtime/property.cpp runtime/property_table.cpp runtime/resources.cpp runtime/runtime.cpp runtime/schema.cpp
  runtime/shipped_game.cpp runtime/strays.cpp runtime/text.cpp runtime/unloader.cpp)
set_property(SOURCE runtime/digest_avx2.cpp PROPERTY COMPILE_OPTIONS -mavx2 -O3)
target_compile_features(swapgate_runtime PUBLIC cxx_std_20)
target_include_directories(swapgate_runtime SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
target_link_libraries(swapgate_runtime PUBLIC swapgate_module tl::expected Threads::Threads)

if(SWAPGATE_BUILD_EDITOR)
  find_package(nlohmann_json REQUIRED)
  find_package(PkgConfig REQUIRED)
  pkg_check_modules(elfutils REQUIRED libelf libdw)
  pkg_check_modules(formats REQUIRED tomlplusplus libpng)

  # By their files, so that whoever links these needs none of the dependencies' CMake packages.
  add_host_library(supervisor STATIC
    supervisor/build.cpp supervisor/build_log.cpp supervisor/cmake_tree.cpp supervisor/host_binary.cpp
    supervisor/host_process.cpp supervisor/image_checks.cpp supervisor/image_dynamic.cpp supervisor/image_reader.cpp
    supervisor/lineage.cpp supervisor/play.cpp supervisor/reload.cpp supervisor/store.cpp supervisor/supervisor.cpp
    supervisor/symbolizer.cpp supervisor/watchdog.cpp)
  target_include_directories(swapgate_supervisor SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR} ${elfutils_INCLUDE_DIRS}
                             $<TARGET_PROPERTY:nlohmann_json::nlohmann_json,INTERFACE_INCLUDE_DIRECTORIES>)
  target_link_libraries(swapgate_supervisor PUBLIC swapgate_runtime PRIVATE ${elfutils_LINK_LIBRARIES})

  add_host_library(authoring STATIC
    authoring/cooking.cpp authoring/document.cpp authoring/editor.cpp authoring/host_link.cpp authoring/project.cpp
    authoring/session.cpp authoring/tuner.cpp authoring/tuning.cpp authoring/watcher.cpp)
  target_include_directories(swapgate_authoring SYSTEM PRIVATE ${formats_INCLUDE_DIRS})
  target_compile_options(swapgate_authoring PRIVATE ${formats_CFLAGS_OTHER})
  target_link_libraries(swapgate_authoring PUBLIC swapgate_supervisor PRIVATE ${formats_LINK_LIBRARIES})
endif()

include(cmake/swapgate-functions.cmake)

include(CMakePackageConfigHelpers)
set(package ${PROJECT_BINARY_DIR}/lib/cmake/swapgate)
write_basic_package_version_file(${package}/swapgate-config-version.cmake COMPATIBILITY SameMinorVersion)
foreach(file swapgate-config.cmake swapgate-functions.cmake module.map)
  configure_file(cmake/${file} ${package}/${file} COPYONLY)
  install(FILES cmake/${file} DESTINATION lib/cmake/swapgate)
endforeach()
export(EXPORT swapgate NAMESPACE swapgate:: FILE ${package}/swapgate-targets.cmake)
install(EXPORT swapgate NAMESPACE swapgate:: FILE swapgate-targets.cmake DESTINATION lib/cmake/swapgate)
install(FILES ${package}/swapgate-config-version.cmake DESTINATION lib/cmake/swapgate)
install(DIRECTORY include/ DESTINATION include)

if(SWAPGATE_BUILD_TESTS)
  add_subdirectory(tests)
endif()
