# What a build for Windows needs besides.
add_compile_definitions(_WIN32_WINNT=0x0A00 _CRT_SECURE_NO_WARNINGS)
add_compile_definitions(XXH_NO_INLINE_HINTS=1)  # With -Og, GCC fails to inline what xxHash insists on.
if(MSVC)
  add_compile_options(/bigobj /utf-8 /permissive- /Zc:preprocessor)
elseif(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  add_compile_options(-Wa,-mbig-obj)
endif()
