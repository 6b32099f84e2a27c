# A sanitizer that is not really on would pass everything. So each must catch a bug that the oracle is not told of.
function(add_canary name report)
  add_test(NAME Canary.${name} COMMAND swapgate-gate run --scenarios ${CMAKE_CURRENT_SOURCE_DIR} --filter canaries/${name}
                                       --out canary-${name} --cache ${PROJECT_BINARY_DIR}/cache)
  set_tests_properties(Canary.${name} PROPERTIES LABELS canary
                       PASS_REGULAR_EXPRESSION "\\[sanitizer, 1 scenario\\].*${report}.* 0 passed, 1 failed")
endfunction()

if(SWAPGATE_SANITIZER STREQUAL "address")
  add_canary(overflow "heap-buffer-overflow")
  add_canary(undefined "signed integer overflow")
  add_canary(leak "leak of .*traits\\.c:[0-9]+ in unloaded generation 2")
elseif(SWAPGATE_SANITIZER STREQUAL "thread")
  add_canary(race "data race")
endif()
