include(CMakeFindDependencyMacro)
find_dependency(Threads)
include(${CMAKE_CURRENT_LIST_DIR}/swapgate-targets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/swapgate-functions.cmake)
