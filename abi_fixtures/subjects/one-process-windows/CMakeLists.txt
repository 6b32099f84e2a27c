# build.sh makes this for Windows. SHARE is Swapgate's share/swapgate.
cmake_minimum_required(VERSION 3.25)
project(one_process_windows C CXX)
set(CMAKE_CXX_STANDARD 20)

# It builds fastest joined and with -Og. With no inlining at all, the archiver and the linker take longer than that saves.
add_compile_options(-Og)
set(CMAKE_UNITY_BUILD ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
add_subdirectory(${SHARE}/source swapgate EXCLUDE_FROM_ALL)

add_executable(engine main.cpp)
target_include_directories(engine PRIVATE ${SHARE}/adapter)
target_link_libraries(engine PRIVATE swapgate::reloader)
target_link_options(engine PRIVATE -s LINKER:--no-insert-timestamp)
