# Fails unless COMPILER gives one error for cannot_cross.cpp, which names the member and the ways out.
execute_process(COMMAND ${COMPILER} -std=c++20 -DUNMENDED -fsyntax-only -I${CMAKE_CURRENT_LIST_DIR}/../include
                        ${CMAKE_CURRENT_LIST_DIR}/cannot_cross.cpp ERROR_VARIABLE said)
string(REGEX MATCHALL "error:" errors "${said}")
if(NOT errors STREQUAL "error:" OR NOT said MATCHES "\"on_trigger\"" OR NOT said MATCHES "swapgate::Transient")
  message(FATAL_ERROR "the compiler said: ${said}")
endif()
