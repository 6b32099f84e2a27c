# A toolchain file for the compilers that `./dev newest` takes from conda-forge. They bring a C library of their own, and
# are pointed at this machine's instead, since the other libraries were built against that one.
set(newest ${CMAKE_CURRENT_LIST_DIR}/../build/tools/newest)
cmake_path(NORMAL_PATH newest)
set(triple x86_64-linux-gnu)
foreach(language C CXX)
  set(CMAKE_${language}_FLAGS_INIT "--sysroot=/ -idirafter /usr/include/${triple} -B/usr/lib/${triple}")
endforeach()
foreach(kind EXE MODULE)
  set(CMAKE_${kind}_LINKER_FLAGS_INIT -L/usr/lib/${triple})
endforeach()
set(CMAKE_LIBRARY_ARCHITECTURE ${triple})
set(CMAKE_BUILD_RPATH ${newest}/lib)
set(fmt_DIR ${newest}/lib/cmake/fmt CACHE PATH "")
