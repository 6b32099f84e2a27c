find_package(Threads REQUIRED)
include(layers.cmake)
set(PRECOMPILED host_core)

# Code for one system is in a folder of that name, in whichever layer needs it.
if(WIN32)
  set(other_system "/posix/")
  include(windows.cmake)
else()
  set(other_system "/windows/")
endif()

# Two libraries are one header each. The compiler is shown copies, since on Linux they lie among that system's own headers,
# which a build for Windows must not see. The public headers need the first, so it is installed with them.
set(SWAPGATE_SINGLE_HEADERS ${PROJECT_BINARY_DIR}/lib/swapgate/include CACHE INTERNAL "")
foreach(header tl/expected.hpp xxhash.h)
  string(MAKE_C_IDENTIFIER SWAPGATE_${header} variable)
  string(TOUPPER ${variable} variable)
  find_file(${variable} ${header} PATHS /usr/include /usr/local/include CMAKE_FIND_ROOT_PATH_BOTH REQUIRED)
  configure_file(${${variable}} ${SWAPGATE_SINGLE_HEADERS}/${header} COPYONLY)
endforeach()
install(DIRECTORY ${SWAPGATE_SINGLE_HEADERS}/tl DESTINATION lib/swapgate/include)

if(NOT MSVC)
  set(standard_libraries stdc++ m)
endif()

function(publish_library name)
  add_library(swapgate::${name} ALIAS swapgate_${name})
  set_target_properties(swapgate_${name} PROPERTIES EXPORT_NAME ${name} ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
  install(TARGETS swapgate_${name} EXPORT swapgate ARCHIVE DESTINATION lib)
endfunction()

add_library(swapgate_module INTERFACE)
target_include_directories(swapgate_module INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
                                                     $<INSTALL_INTERFACE:include>)
publish_library(module)

add_layer(support EXCEPT ${other_system})
add_layer(state USES support)
add_layer(runtime USES state)
add_layer(reloader USES runtime)
set_source_files_properties(support/digest_avx2.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON
                            COMPILE_OPTIONS "$<IF:$<BOOL:${MSVC}>,/arch:AVX2,-mavx2;-O3>")
# Joined to the rest, its static constructor would go into a shipped game too.
set_source_files_properties(support/os/windows/copies.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

add_library_of_layers(swapgate_runtime support state runtime reloader)
target_compile_features(swapgate_runtime PUBLIC cxx_std_20)
target_link_libraries(swapgate_runtime PUBLIC swapgate_module Threads::Threads)
target_include_directories(swapgate_runtime SYSTEM PUBLIC $<BUILD_INTERFACE:${SWAPGATE_SINGLE_HEADERS}>
                                                          $<INSTALL_INTERFACE:lib/swapgate/include>)
publish_library(runtime)

# The two libraries behind reloader.h name the C++ library, since a project in C alone would not link it.
set(libraries_for_pkg_config module shipped)
add_layer(shipped USES reloader)
add_library_of_layers(swapgate_shipped shipped)
target_link_libraries(swapgate_shipped PUBLIC swapgate_module PRIVATE swapgate_runtime ${standard_libraries})
publish_library(shipped)

if(SWAPGATE_BUILD_EDITOR OR WIN32)
  # Windows gets as much of the supervisor as the one-process reloader needs.
  set(left_out ${other_system})
  if(WIN32)
    string(APPEND left_out "|^image/(elf/|formats.cpp)|^supervisor/(supervisor|lease).cpp")
  endif()
  add_layer(image USES support EXCEPT ${left_out})
  add_layer(store USES image state EXCEPT ${left_out})
  add_layer(supervisor USES reloader store EXCEPT ${left_out})
  add_layer(one_process USES supervisor)

  add_library_of_layers(swapgate_supervisor image store supervisor)
  target_link_libraries(swapgate_supervisor PUBLIC swapgate_runtime PRIVATE $<$<BOOL:${WIN32}>:dbghelp>)
  publish_library(supervisor)
  add_library_of_layers(swapgate_reloader one_process)
  target_link_libraries(swapgate_reloader PUBLIC swapgate_module PRIVATE swapgate_supervisor ${standard_libraries})
  publish_library(reloader)
  list(APPEND libraries_for_pkg_config reloader)
endif()

if(SWAPGATE_BUILD_EDITOR AND NOT WIN32)
  find_package(nlohmann_json REQUIRED)
  find_package(PkgConfig REQUIRED)

  add_layer(documents USES support)
  add_layer(authoring USES documents supervisor)
  include_packages(image_layer libelf libdw)
  include_packages(store_layer libelf libdw)
  include_packages(documents_layer tomlplusplus)
  include_packages(authoring_layer tomlplusplus libpng)
  target_link_libraries(supervisor_layer PRIVATE nlohmann_json::nlohmann_json)

  link_packages(swapgate_supervisor libdw libelf)
  add_library_of_layers(swapgate_authoring documents authoring)
  target_link_libraries(swapgate_authoring PUBLIC swapgate_supervisor)
  link_packages(swapgate_authoring tomlplusplus libpng)
  publish_library(authoring)
endif()

# A shipping game links only the objects that it uses, and so no loader. Joined sources would bring all along.
if(PROJECT_IS_TOP_LEVEL AND SWAPGATE_PRESET STREQUAL "release" AND TARGET authoring_layer)
  set_target_properties(support_layer runtime_layer reloader_layer authoring_layer PROPERTIES UNITY_BUILD OFF)
endif()

include(cmake/swapgate-functions.cmake)

include(CMakePackageConfigHelpers)
set(package ${PROJECT_BINARY_DIR}/lib/cmake/swapgate)
write_basic_package_version_file(${package}/swapgate-config-version.cmake COMPATIBILITY SameMinorVersion)
foreach(file swapgate-config.cmake swapgate-functions.cmake module.map quick-compile.sh quick-link.sh
             second-reading.awk stable-headers.awk)
  configure_file(cmake/${file} ${package}/${file} COPYONLY)
  install(FILES cmake/${file} DESTINATION lib/cmake/swapgate)
endforeach()
export(EXPORT swapgate NAMESPACE swapgate:: FILE ${package}/swapgate-targets.cmake)
install(EXPORT swapgate NAMESPACE swapgate:: FILE swapgate-targets.cmake DESTINATION lib/cmake/swapgate)
install(FILES ${package}/swapgate-config-version.cmake DESTINATION lib/cmake/swapgate)
list(JOIN SWAPGATE_SANITIZER_FLAGS " " sanitizer_flags)
if(WIN32)
  set(libraries_for_pkg_config "")  # Their flags are for Linux.
endif()
foreach(name IN LISTS libraries_for_pkg_config)
  configure_file(cmake/swapgate-${name}.pc.in ${PROJECT_BINARY_DIR}/lib/pkgconfig/swapgate-${name}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/lib/pkgconfig/swapgate-${name}.pc DESTINATION lib/pkgconfig)
endforeach()
install(DIRECTORY include/ DESTINATION include)

if(SWAPGATE_BUILD_TESTS)
  add_subdirectory(tests)
endif()
