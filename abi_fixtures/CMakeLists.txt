add_executable(swapgate-close-then-open subjects/close-then-open/main.c)
# A C++ module needs the C++ half of Clang's sanitizer runtime in its host.
set_target_properties(swapgate-close-then-open PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${SWAPGATE_PROGRAMS} LINKER_LANGUAGE CXX)

# The generator compiles these anew for each generation. This is for the warnings and the linter.
add_library(swapgate_specimen OBJECT
  specimen/cpp_part.cpp specimen/faults.c specimen/game.c specimen/missing_library.c specimen/traits.c
  specimen/witness.c subjects/close-then-open/dialect.c subjects/host-core/dialect.c)
target_include_directories(swapgate_specimen PRIVATE specimen)
target_compile_definitions(swapgate_specimen PRIVATE _GNU_SOURCE)
target_link_libraries(swapgate_specimen PRIVATE swapgate::module)
