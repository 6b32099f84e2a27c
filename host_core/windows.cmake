# What a build for Windows needs besides. The two libraries that it uses are one header each. On Linux those lie among
# that system's own headers, so the compiler is shown a copy of them.
set(dependencies ${CMAKE_CURRENT_BINARY_DIR}/dependencies)
foreach(header tl/expected.hpp xxhash.h)
  string(MAKE_C_IDENTIFIER SWAPGATE_${header} variable)
  string(TOUPPER ${variable} variable)
  find_file(${variable} ${header} PATHS /usr/include /usr/local/include CMAKE_FIND_ROOT_PATH_BOTH REQUIRED)
  configure_file(${${variable}} ${dependencies}/${header} COPYONLY)
endforeach()
set(XXHASH_INCLUDE_DIR ${dependencies})
if(NOT TARGET tl::expected)
  add_library(tl::expected INTERFACE IMPORTED)
  target_include_directories(tl::expected INTERFACE ${dependencies})
endif()
set(expected "")  # reloader.h does not need it, so neither does whoever links the libraries.

add_compile_definitions(_WIN32_WINNT=0x0A00 _CRT_SECURE_NO_WARNINGS)
add_compile_definitions(XXH_NO_INLINE_HINTS=1)  # With -Og, GCC fails to inline what xxHash insists on.
if(MSVC)
  add_compile_options(/bigobj /utf-8 /permissive- /Zc:preprocessor)
elseif(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  add_compile_options(-Wa,-mbig-obj)
endif()
