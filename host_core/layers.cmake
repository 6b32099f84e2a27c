# The source is built in layers. A layer can include its own folders and those of the layers that it uses, and no
# others: each has an include path of its own, in the build tree, with links to just those folders.

# use_layers(TARGET LAYER...) lets a target include these layers, and all that they use.
function(use_layers target)
  foreach(layer IN LISTS ARGN)
    get_target_property(roots ${layer}_layer LAYER_ROOTS)  # Fails for a layer that comes later, so there is no cycle.
    target_include_directories(${target} PRIVATE ${roots})
    set_property(TARGET ${target} APPEND PROPERTY LAYER_ROOTS ${roots})
  endforeach()
endfunction()

# precompile_headers(TARGET) spares the project's own build most of its parsing. It takes the precompiled.hpp of the
# folder that PRECOMPILED names, which makes the target precompiled_FOLDER.
function(precompile_headers target)
  set(shared precompiled_${PRECOMPILED})
  if(NOT PROJECT_IS_TOP_LEVEL)
    return()
  elseif(NOT TARGET ${shared})
    file(CONFIGURE OUTPUT precompiled.cpp CONTENT "")
    add_library(${shared} OBJECT ${CMAKE_CURRENT_BINARY_DIR}/precompiled.cpp)
    target_include_directories(${shared} SYSTEM PRIVATE ${SWAPGATE_SINGLE_HEADERS})
    target_link_libraries(${shared} PRIVATE ${PRECOMPILED_LIBRARIES})
    target_precompile_headers(${shared} PRIVATE ${PROJECT_SOURCE_DIR}/${PRECOMPILED}/precompiled.hpp)
  endif()
  target_precompile_headers(${target} REUSE_FROM ${shared})
endfunction()

# add_layer(NAME [FOLDERS folder...] [USES layer...] [EXCEPT regex]) makes the object library NAME_layer from every .cpp
# file under the folders. The default folder is NAME.
function(add_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 layer "" "EXCEPT" "FOLDERS;USES")
  if(NOT layer_FOLDERS)
    set(layer_FOLDERS ${name})
  endif()
  set(root ${CMAKE_CURRENT_BINARY_DIR}/layers/${name})
  foreach(folder IN LISTS layer_FOLDERS)
    cmake_path(GET folder PARENT_PATH parent)
    if(CMAKE_HOST_WIN32)  # A link needs a privilege there, so nothing keeps the layers apart.
      set(root ${CMAKE_CURRENT_SOURCE_DIR})
    else()
      file(MAKE_DIRECTORY ${root}/${parent})
      file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${folder} ${root}/${folder} SYMBOLIC)
    endif()
    file(GLOB_RECURSE found CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${folder}/*.cpp)
    list(APPEND sources ${found})
  endforeach()
  if(layer_EXCEPT)
    list(FILTER sources EXCLUDE REGEX ${layer_EXCEPT})
  endif()
  add_library(${name}_layer OBJECT ${sources})
  target_link_libraries(${name}_layer PRIVATE swapgate::module)
  target_include_directories(${name}_layer SYSTEM PRIVATE ${SWAPGATE_SINGLE_HEADERS})
  target_include_directories(${name}_layer PRIVATE ${root})
  set_property(TARGET ${name}_layer PROPERTY LAYER_ROOTS ${root})
  use_layers(${name}_layer ${layer_USES})
  precompile_headers(${name}_layer)
endfunction()

# add_library_of_layers(NAME LAYER...) makes a static library of their objects.
function(add_library_of_layers name)
  list(TRANSFORM ARGN REPLACE "^.+$" "$<TARGET_OBJECTS:\\0_layer>" OUTPUT_VARIABLE objects)
  add_library(${name} STATIC ${objects})
endfunction()

# link_packages(TARGET PACKAGE...) links libraries that pkg-config knows. They are named as -lNAME, so that whoever links
# an installed target needs no CMake package of theirs, and may have them in another folder.
function(link_packages target)
  foreach(package IN LISTS ARGN)
    pkg_check_modules(${package} REQUIRED ${package})
    target_link_libraries(${target} PRIVATE ${${package}_LIBRARIES})
    target_link_directories(${target} INTERFACE "$<BUILD_INTERFACE:${${package}_LIBRARY_DIRS}>")
  endforeach()
endfunction()

# include_packages(TARGET PACKAGE...) lets a target include their headers.
function(include_packages target)
  foreach(package IN LISTS ARGN)
    pkg_check_modules(${package} REQUIRED ${package})
    target_include_directories(${target} SYSTEM PRIVATE ${${package}_INCLUDE_DIRS})
    target_compile_options(${target} PRIVATE ${${package}_CFLAGS_OTHER})
  endforeach()
endfunction()
