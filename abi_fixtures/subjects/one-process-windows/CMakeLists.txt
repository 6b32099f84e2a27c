# build.sh makes this for Windows. SHARE is Swapgate's share/swapgate.
cmake_minimum_required(VERSION 3.25)
project(one_process_windows C CXX)
set(CMAKE_CXX_STANDARD 20)

# Joined and not optimised, it compiles several times as fast.
set(CMAKE_UNITY_BUILD ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
add_subdirectory(${SHARE}/source swapgate EXCLUDE_FROM_ALL)

add_executable(engine main.cpp)
target_include_directories(engine PRIVATE ${SHARE}/adapter)
target_link_libraries(engine PRIVATE swapgate::reloader)
target_link_options(engine PRIVATE -s LINKER:--no-insert-timestamp)
