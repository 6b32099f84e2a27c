# Builds for 64-bit Windows on Linux, with Clang, LLD and MinGW's libraries. Its debug info goes into PDBs.
set(CMAKE_SYSTEM_NAME Windows)
set(CMAKE_SYSTEM_PROCESSOR x86_64)
find_program(CMAKE_C_COMPILER NAMES clang-19 clang REQUIRED)
find_program(CMAKE_CXX_COMPILER NAMES clang++-19 clang++ REQUIRED)
set(CMAKE_RC_COMPILER x86_64-w64-mingw32-windres)
foreach(language C CXX)
  set(CMAKE_${language}_COMPILER_TARGET x86_64-w64-mingw32)
  set(CMAKE_${language}_FLAGS_INIT "--start-no-unused-arguments -gcodeview --end-no-unused-arguments")
endforeach()

# Clang does not find Debian's folder of GCC's libraries by itself.
find_program(SWAPGATE_MINGW NAMES x86_64-w64-mingw32-g++-posix x86_64-w64-mingw32-g++ REQUIRED)
execute_process(COMMAND ${SWAPGATE_MINGW} -print-libgcc-file-name OUTPUT_VARIABLE swapgate_libgcc
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
cmake_path(GET swapgate_libgcc PARENT_PATH swapgate_gcc_folder)

# -S drops the DWARF of MinGW's start-up code, beside which some tools would not look for the PDB.
foreach(kind EXE SHARED MODULE)
  set(CMAKE_${kind}_LINKER_FLAGS_INIT "-fuse-ld=lld -static -pthread -L${swapgate_gcc_folder} -Wl,--pdb=,-S")
endforeach()
