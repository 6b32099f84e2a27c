add_library(swapgate_adapter INTERFACE)
target_include_directories(swapgate_adapter INTERFACE adapter)

add_custom_target(example_subjects ALL)
foreach(main close-then-open/main.c patcher/main.c signal-guard/main.c versioned-copy/main.cpp)
  get_filename_component(name ${main} DIRECTORY)
  add_executable(swapgate-${name} subjects/${main})
  target_link_libraries(swapgate-${name} PRIVATE swapgate_adapter)
  # A C++ module needs the C++ half of Clang's sanitizer runtime in its host.
  set_target_properties(swapgate-${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${SWAPGATE_PROGRAMS} LINKER_LANGUAGE CXX)
  add_dependencies(example_subjects swapgate-${name})
  install(TARGETS swapgate-${name} DESTINATION libexec/swapgate)
endforeach()

add_subdirectory(subjects/rust-libloading)

# The generator compiles these anew for each generation. This is for the warnings and the linter.
add_library(swapgate_specimen OBJECT
  specimen/bulk.c specimen/cpp_part.cpp specimen/faults.c specimen/game.c
  specimen/linux_faults.c specimen/linux_health.c specimen/linux_witness.c
  specimen/kept_pointer.c specimen/missing_library.c specimen/stamp.c specimen/traits.c
  specimen/witness.c subjects/close-then-open/dialect.c subjects/host-core/dialect.c
  subjects/signal-guard/dialect.c subjects/versioned-copy/dialect.c subjects/patcher/dialect.c
  starter/adapter.c starter/dialect.c starter/reloader.c)
set_target_properties(swapgate_specimen PROPERTIES UNITY_BUILD OFF)
target_sources(swapgate_specimen PRIVATE specimen/windows_faults.c specimen/windows_health.c specimen/windows_witness.c)
target_include_directories(swapgate_specimen PRIVATE specimen)
target_compile_definitions(swapgate_specimen PRIVATE _GNU_SOURCE)
target_link_libraries(swapgate_specimen PRIVATE swapgate::module swapgate_adapter)
set_property(SOURCE subjects/host-core/dialect.c PROPERTY COMPILE_DEFINITIONS SPECIMEN_TRAIT_LEDGER)

set(wasm_sources specimen/wasm_faults.c specimen/wasm_health.c specimen/wasm_witness.c
                 subjects/wasm-checkpoint/dialect.c subjects/wasm-same-memory/dialect.c)
target_sources(swapgate_specimen PRIVATE ${wasm_sources})
set_property(SOURCE ${wasm_sources} PROPERTY COMPILE_DEFINITIONS SPECIMEN_WASM SPECIMEN_TRAIT_ALLOCATES)
set_property(SOURCE ${wasm_sources} PROPERTY COMPILE_OPTIONS -Wno-attributes)

# `swapgate play` builds the sample in a tree of its own. This is for the warnings, the linter and the tests.
if(SWAPGATE_BUILD_TESTS)
  add_subdirectory(sample)
  add_library(pond_without_window OBJECT sample/engine/no_window.cpp)
  target_link_libraries(pond_without_window PRIVATE swapgate::runtime)
endif()
