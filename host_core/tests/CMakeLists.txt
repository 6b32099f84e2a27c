function(add_test_module name source)
  add_library(${name} MODULE ${source})
  target_link_libraries(${name} PRIVATE swapgate::module)
  target_link_options(${name} PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/../cmake/module.map)
  target_compile_options(${name} PRIVATE ${SWAPGATE_MODULE_OPTIONS} $<$<COMPILE_LANGUAGE:CXX>:-fno-exceptions>)
  target_compile_definitions(${name} PRIVATE ${ARGN})
endfunction()

add_test_module(puppet_module puppet_module.c)
add_test_module(counter_by_1 counter_module.cpp POINTS_PER_FRAME=1)
add_test_module(counter_by_10 counter_module.cpp POINTS_PER_FRAME=10)
add_test_module(failing_live failing_live_module.cpp)
add_test_module(entryless entryless_module.c)
foreach(damage 1 10)
  add_library(hunter_rules_${damage} SHARED hunter_rules.cpp)
  target_compile_definitions(hunter_rules_${damage} PRIVATE DAMAGE=${damage})
  set_target_properties(hunter_rules_${damage} PROPERTIES OUTPUT_NAME hunter_rules LIBRARY_OUTPUT_DIRECTORY rules_${damage})
endforeach()
add_test_module(hunter hunter_module.cpp)
add_test_module(hunter_plain_finish hunter_module.cpp PLAIN_FINISH)
foreach(module hunter hunter_plain_finish)
  target_link_libraries(${module} PRIVATE hunter_rules_1)
  set_target_properties(${module} PROPERTIES BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH $ORIGIN)
endforeach()
add_library(mended_member OBJECT cannot_cross.cpp)
target_link_libraries(mended_member PRIVATE swapgate::module)
add_test(NAME Value.AMemberThatCannotCrossGivesOneError
         COMMAND ${CMAKE_COMMAND} -DCOMPILER=${CMAKE_CXX_COMPILER} -P ${CMAKE_CURRENT_SOURCE_DIR}/cannot_cross.cmake)
add_custom_command(TARGET counter_by_1 POST_BUILD VERBATIM
  COMMAND ${CMAKE_OBJCOPY} --only-keep-debug $<TARGET_FILE:counter_by_1> counter.debug
  COMMAND ${CMAKE_OBJCOPY} --strip-all --add-gnu-debuglink=counter.debug $<TARGET_FILE:counter_by_1> stripped.so)

add_library(injector OBJECT injector.cpp)
target_link_libraries(injector PUBLIC swapgate::runtime)
use_layers(injector support)
if(SWAPGATE_SANITIZER STREQUAL "thread" AND CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  target_link_options(injector INTERFACE -fno-sanitize-link-c++-runtime)  # It has an operator new of its own.
endif()

add_executable(test_host test_host.cpp)
target_link_libraries(test_host PRIVATE injector $<LINK_LIBRARY:WHOLE_ARCHIVE,swapgate_runtime>)
set_target_properties(test_host PROPERTIES LINK_LIBRARY_OVERRIDE_swapgate_runtime WHOLE_ARCHIVE)
add_test(NAME Runtime.LinksOnlyTheStandardLibraries
         COMMAND ${CMAKE_COMMAND} -DPROGRAM=$<TARGET_FILE:test_host> -P ${CMAKE_CURRENT_SOURCE_DIR}/runtime_links.cmake)

add_library(public_headers OBJECT public_headers.cpp)
target_link_libraries(public_headers PRIVATE swapgate::supervisor)
target_compile_options(public_headers PRIVATE -fno-exceptions -fno-rtti)

add_library(puppet OBJECT puppet.cpp)
target_link_libraries(puppet PUBLIC swapgate::supervisor)
target_include_directories(puppet PUBLIC .)
use_layers(puppet runtime)
target_link_options(puppet INTERFACE LINKER:--export-dynamic-symbol=puppet_entry)
target_compile_definitions(puppet PUBLIC
  PUPPET_MODULE="$<TARGET_FILE:puppet_module>" ENTRYLESS_MODULE="$<TARGET_FILE:entryless>"
  COUNTER_BY_1="$<TARGET_FILE:counter_by_1>" COUNTER_BY_10="$<TARGET_FILE:counter_by_10>"
  COUNTER_FAILING_LIVE="$<TARGET_FILE:failing_live>" COUNTER_STRIPPED="${CMAKE_CURRENT_BINARY_DIR}/stripped.so"
  HUNTER="$<TARGET_FILE:hunter>" HUNTER_PLAIN_FINISH="$<TARGET_FILE:hunter_plain_finish>"
  HUNTER_RULES_1="$<TARGET_FILE:hunter_rules_1>" HUNTER_RULES_10="$<TARGET_FILE:hunter_rules_10>"
  TEST_HOST="$<TARGET_FILE:test_host>")
add_custom_target(host_core_fixtures)
add_dependencies(host_core_fixtures puppet_module entryless counter_by_1 counter_by_10 failing_live test_host hunter
                 hunter_plain_finish hunter_rules_10)
add_dependencies(puppet host_core_fixtures)

add_unit_tests(host_core_test LIBRARIES puppet rapidcheck swapgate::authoring
               SOURCES array_test.cpp build_test.cpp checkpoint_test.cpp hunter_test.cpp project_test.cpp runtime_test.cpp
                       services_test.cpp shipped_game_test.cpp spare_host_test.cpp supervisor_test.cpp)
add_unit_tests(reloader_test SOURCES reloader_test.cpp LIBRARIES swapgate::reloader swapgate::runtime)
use_layers(reloader_test support)
target_compile_definitions(reloader_test PRIVATE
  PLAIN_MODULES="${CMAKE_CURRENT_BINARY_DIR}/libplain_" HUNTER="$<TARGET_FILE:hunter>"
  HUNTER_RULES_1="$<TARGET_FILE:hunter_rules_1>" HUNTER_RULES_10="$<TARGET_FILE:hunter_rules_10>")
add_dependencies(reloader_test hunter hunter_rules_10)
function(add_plain_module variant)
  add_test_module(plain_${variant} plain_module.c ${ARGN})
  target_compile_options(plain_${variant} PRIVATE -g)
  add_dependencies(reloader_test plain_${variant})
endfunction()
add_plain_module(first)
add_plain_module(edited EDITED POINTS=10)
add_plain_module(renamed RENAMED)
add_plain_module(rename_declared RENAME_DECLARED)
add_plain_module(forgetful FORGETFUL)
add_plain_module(crashing CRASHES)
add_plain_module(refusing REFUSES_TO_START)
add_plain_module(failing FAILS_IN_FRAME)
add_plain_module(sticky POINTS=0)

# The example's Makefile builds these. This is for the warnings and the linter.
add_library(c_example OBJECT ../examples/c/engine.c ../examples/c/game.c)
set_target_properties(c_example PROPERTIES UNITY_BUILD OFF)
target_link_libraries(c_example PRIVATE swapgate::module)

add_unit_tests(sweep_test SOURCES sweep_test.cpp LIBRARIES puppet injector)
add_unit_tests(value_test LIBRARIES swapgate::supervisor
               SOURCES random_type.cpp value_edit_test.cpp value_property_test.cpp value_test.cpp)
# They read their own debug info.
set_source_files_properties(value_edit_test.cpp value_test.cpp PROPERTIES COMPILE_OPTIONS -g2)
use_layers(value_test store)
use_layers(host_core_test authoring)
use_layers(sweep_test supervisor)
