cmake_minimum_required(VERSION 3.25)
project(pond CXX)

if(NOT TARGET swapgate::runtime)
  find_package(swapgate REQUIRED)
endif()
find_package(SDL2 QUIET)

add_library(pond_engine STATIC engine/canvas.cpp)
target_link_libraries(pond_engine PUBLIC swapgate::runtime)
if(SDL2_FOUND)
  target_sources(pond_engine PRIVATE engine/sdl_window.cpp)
  target_link_libraries(pond_engine PRIVATE SDL2::SDL2)
else()
  target_sources(pond_engine PRIVATE engine/no_window.cpp)
endif()

swapgate_add_module(pond SOURCES module.cpp pond.cpp)
swapgate_add_host(pond_host SOURCES engine/host.cpp LIBRARIES pond_engine)

add_executable(pond_shipped engine/shipped.cpp)
target_link_libraries(pond_shipped PRIVATE pond_static pond_engine swapgate::authoring)
target_link_options(pond_shipped PRIVATE LINKER:--as-needed)
