# The programs should start on other distributions, so they link a library statically wherever it has an archive.
# Each such library gets a linker script, which -lNAME finds first, and which names the archive and all that it needs.
include(CheckCXXSourceCompiles)
find_package(PkgConfig REQUIRED)
set(scripts ${PROJECT_BINARY_DIR}/archives)
file(MAKE_DIRECTORY ${scripts})
add_link_options(-L${scripts})

# prefer_archives(PACKAGE...) takes the archives of all of these, or of none.
function(prefer_archives first)
  pkg_check_modules(with_${first} REQUIRED ${ARGV})
  set(names ${with_${first}_STATIC_LIBRARIES})
  list(REMOVE_ITEM names dl m pthread)
  list(REMOVE_DUPLICATES names)
  set(group "GROUP(")
  foreach(name IN LISTS names)
    find_library(ARCHIVE_${name} lib${name}.a HINTS ${with_${first}_LIBDIR})
    string(APPEND group "\"${ARCHIVE_${name}}\" ")
    list(APPEND archives ${ARCHIVE_${name}})
  endforeach()
  if(archives MATCHES "-NOTFOUND")
    return()
  endif()

  # An archive may lack a part, as Debian 13's libelf.a does.
  list(POP_FRONT archives own)
  set(CMAKE_REQUIRED_LIBRARIES -Wl,--whole-archive ${own} -Wl,--no-whole-archive ${archives})
  check_cxx_source_compiles("int main() {}" ARCHIVE_OF_${first}_LINKS)
  if(ARCHIVE_OF_${first}_LINKS)
    foreach(name IN LISTS with_${first}_LIBRARIES)
      file(CONFIGURE OUTPUT ${scripts}/lib${name}.a CONTENT "${group}-lm)\n")
    endforeach()
  endif()
endfunction()

prefer_archives(libdw libelf)  # They hand each other their objects, so there must be one copy of each.
foreach(package libedit libpng pugixml tomlplusplus zlib)
  prefer_archives(${package})
endforeach()
