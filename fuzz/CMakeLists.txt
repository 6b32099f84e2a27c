# Each target is built once: with libFuzzer under the fuzz preset, and otherwise to replay its corpus as a test.
add_library(replay_corpus OBJECT replay_corpus.cpp)
target_link_libraries(replay_corpus PRIVATE swapgate::module)
use_layers(replay_corpus support)
add_custom_target(fuzzers)

# add_fuzzer(NAME LAYERS layer... [LIBRARIES library...] [SOURCES file...] SEEDS path...) builds only those layers and
# the ones that they use.
function(add_fuzzer name)
  cmake_parse_arguments(PARSE_ARGV 1 fuzzer "" "" "LAYERS;LIBRARIES;SOURCES;SEEDS")
  add_executable(fuzz_${name} ${name}.cpp ${fuzzer_SOURCES})
  add_dependencies(fuzzers fuzz_${name})
  use_layers(fuzz_${name} ${fuzzer_LAYERS})
  get_target_property(layers fuzz_${name} LAYER_ROOTS)
  list(TRANSFORM layers REPLACE "^.*/" "")
  list(REMOVE_DUPLICATES layers)
  add_library_of_layers(fuzz_${name}_layers ${layers})
  target_link_libraries(fuzz_${name} PRIVATE fuzz_${name}_layers swapgate::module ${fuzzer_LIBRARIES})
  if(SWAPGATE_FUZZ)
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  else()
    target_link_libraries(fuzz_${name} PRIVATE replay_corpus)
    add_test(NAME Corpus.${name} COMMAND fuzz_${name} ${fuzzer_SEEDS})
    set_tests_properties(Corpus.${name} PROPERTIES LABELS unit)
  endif()
  list(JOIN fuzzer_SEEDS "\n" seeds)
  file(GENERATE OUTPUT ${name}.seeds CONTENT "${seeds}\n")
endfunction()

find_package(PkgConfig REQUIRED)
pkg_check_modules(elfutils REQUIRED IMPORTED_TARGET libelf libdw)
set(corpus ${CMAKE_CURRENT_SOURCE_DIR}/corpus)
set(host_core ${PROJECT_SOURCE_DIR}/host_core)

add_fuzzer(checkpoint LAYERS state SEEDS ${corpus}/checkpoint ${corpus}/value)
add_fuzzer(control LAYERS reloader SEEDS ${corpus}/control)
add_fuzzer(migration LAYERS state SEEDS ${corpus}/migration)
add_fuzzer(value LAYERS state SEEDS ${corpus}/value)
add_fuzzer(pe LAYERS image LIBRARIES PkgConfig::elfutils SEEDS ${corpus}/pe)
add_fuzzer(image LAYERS image LIBRARIES PkgConfig::elfutils SEEDS $<TARGET_FILE:puppet_module> $<TARGET_FILE:entryless>)
add_dependencies(fuzz_image puppet_module entryless)

add_fuzzer(swap LAYERS runtime SOURCES ${host_core}/tests/puppet.cpp SEEDS ${corpus}/swap)
target_link_options(fuzz_swap PRIVATE LINKER:--export-dynamic-symbol=puppet_entry)
add_fuzzer(manifest LAYERS store LIBRARIES PkgConfig::elfutils SEEDS ${corpus}/manifest)
target_compile_definitions(fuzz_manifest PRIVATE TEST_HOST="$<TARGET_FILE:test_host>")
add_dependencies(fuzz_manifest test_host)
foreach(target fuzz_swap fuzz_manifest)
  target_include_directories(${target} PRIVATE ${host_core}/tests)
  target_compile_definitions(${target} PRIVATE PUPPET_MODULE="$<TARGET_FILE:puppet_module>")
  add_dependencies(${target} puppet_module)
endforeach()

# These readers are left out of the layer on Linux, but call nothing of Windows.
set(windows_readers codeview_types.cpp dwarf_entries.cpp pdb_entries.cpp pdb_file.cpp)
list(TRANSFORM windows_readers PREPEND ${host_core}/store/windows/)
add_fuzzer(windows_types LAYERS store LIBRARIES PkgConfig::elfutils SOURCES ${windows_readers}
           SEEDS ${corpus}/windows_types)
# make_seeds compiles this for windows_types and wasm. Here it is for the warnings and the linter.
add_library(anchored_module OBJECT anchored_module.cpp)

# These take the whole harness, since that names the many libraries which its layers need.
add_fuzzer(project LAYERS authoring system LIBRARIES swapgate_harness SEEDS ${corpus}/project)
add_fuzzer(protocol LAYERS gate LIBRARIES swapgate_harness SEEDS ${corpus}/protocol)
add_fuzzer(scenario LAYERS gate LIBRARIES swapgate_harness
           SEEDS ${PROJECT_SOURCE_DIR}/abi_fixtures/scenarios ${corpus}/scenario)
if(SWAPGATE_WITH_WABT AND WABT AND WABT_INCLUDE_DIR)
  add_fuzzer(wasm LAYERS debug_info LIBRARIES swapgate_harness SEEDS ${corpus}/wasm)
endif()
add_library(typed_module MODULE typed_module.cpp)
target_compile_options(typed_module PRIVATE -g -O0 -fno-sanitize=all ${SWAPGATE_MODULE_OPTIONS})
# Without the standard libraries, which each run would spend most of its time reading.
target_link_options(typed_module PRIVATE -fno-sanitize=all -nodefaultlibs LINKER:-z,noseparate-code)
add_fuzzer(inspect LAYERS tools LIBRARIES swapgate_harness SEEDS $<TARGET_FILE:typed_module>)
target_compile_definitions(fuzz_inspect PRIVATE TYPED_MODULE="$<TARGET_FILE:typed_module>")
add_dependencies(fuzz_inspect typed_module)
