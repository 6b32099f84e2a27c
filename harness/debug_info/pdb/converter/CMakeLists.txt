# swapgate-pdb is optional, and `swapgate` does not depend on it. LLVM's own CMake package would look for much more.
find_program(LLVM_CONFIG llvm-config-19)
if(LLVM_CONFIG)
  execute_process(COMMAND ${LLVM_CONFIG} --includedir OUTPUT_VARIABLE llvm_headers OUTPUT_STRIP_TRAILING_WHITESPACE)
endif()
if(NOT LLVM_CONFIG OR NOT EXISTS ${llvm_headers}/llvm/DebugInfo/PDB/Native/PDBFile.h)
  message(STATUS "Without llvm-19-dev, inspect reads no PDB files")
  return()
endif()

# Linked statically, it starts seven times as fast, and needs no LLVM where it is installed.
execute_process(COMMAND ${LLVM_CONFIG} --link-static --libfiles debuginfopdb demangle
                OUTPUT_VARIABLE llvm_libraries RESULT_VARIABLE lacks_static_libraries ERROR_QUIET)
if(lacks_static_libraries)  # Arch has none, and Fedora has them in a package of their own.
  execute_process(COMMAND ${LLVM_CONFIG} --link-shared --libfiles debuginfopdb demangle
                  OUTPUT_VARIABLE llvm_libraries COMMAND_ERROR_IS_FATAL ANY)
endif()
separate_arguments(llvm_libraries UNIX_COMMAND "${llvm_libraries}")
find_library(ZSTD NAMES zstd libzstd.so.1 REQUIRED)

add_executable(swapgate-pdb built_in_types.cpp classes.cpp definitions.cpp main.cpp program.cpp read_symbols.cpp
                            read_types.cpp template_arguments.cpp write_tables.cpp zig_types.cpp ../../zig_names.cpp)
use_layers(swapgate-pdb debug_info)
target_include_directories(swapgate-pdb PRIVATE $<TARGET_PROPERTY:swapgate_reports,INTERFACE_INCLUDE_DIRECTORIES>)
target_include_directories(swapgate-pdb SYSTEM PRIVATE ${llvm_headers})
target_link_libraries(swapgate-pdb PRIVATE ${llvm_libraries} z ${ZSTD})
# It limits its own address space, which leaves no room for a sanitizer's shadow memory.
target_compile_options(swapgate-pdb PRIVATE -fno-sanitize=all)
target_link_options(swapgate-pdb PRIVATE -fno-sanitize=all LINKER:--gc-sections LINKER:--as-needed)
set_target_properties(swapgate-pdb PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${SWAPGATE_PROGRAMS})
install(TARGETS swapgate-pdb DESTINATION libexec/swapgate)
