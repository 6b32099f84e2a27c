# From the crates' sources, with no cargo and so no network. They are where a distribution or `cargo fetch` put them.
find_program(RUSTC rustc)
foreach(crate cfg-if libloading)
  file(GLOB versions /usr/share/cargo/registry/${crate}-[0-9]* $ENV{HOME}/.cargo/registry/src/*/${crate}-[01].[078].*)
  find_path(${crate}_SOURCE src/lib.rs PATHS ${versions} NO_DEFAULT_PATH)
endforeach()
if(NOT RUSTC OR NOT cfg-if_SOURCE OR NOT libloading_SOURCE)
  message(STATUS "Without rustc and the libloading crate, the subject rust-libloading is not built")
  return()
endif()

set(program ${SWAPGATE_PROGRAMS}/swapgate-rust-libloading)
set(rust_library ${RUSTC} --crate-type=rlib --cap-lints=allow)
add_custom_command(OUTPUT ${program} DEPENDS main.rs VERBATIM
  COMMAND ${CMAKE_COMMAND} -E make_directory ${SWAPGATE_PROGRAMS}
  COMMAND ${rust_library} --edition=2018 --crate-name=cfg_if ${cfg-if_SOURCE}/src/lib.rs
  COMMAND ${rust_library} --crate-name=libloading --extern cfg_if=libcfg_if.rlib ${libloading_SOURCE}/src/lib.rs
  COMMAND ${RUSTC} --edition=2021 $<$<BOOL:${CMAKE_COMPILE_WARNING_AS_ERROR}>:-Dwarnings> -Clink-arg=-s -L.
          --extern libloading=liblibloading.rlib --remap-path-prefix=${PROJECT_SOURCE_DIR}/=
          ${CMAKE_CURRENT_SOURCE_DIR}/main.rs -o ${program}
  COMMAND_EXPAND_LISTS)
add_custom_target(rust_subject DEPENDS ${program})
add_dependencies(example_subjects rust_subject)
install(PROGRAMS ${program} DESTINATION libexec/swapgate)
