install(DIRECTORY ../docs DESTINATION share/doc/swapgate)
install(FILES ../README.md ../CHANGELOG.md DESTINATION share/doc/swapgate)

# Libraries that have no archive travel with the programs. Those of a compiler are taken from the user's machine.
install(RUNTIME_DEPENDENCY_SET libraries_of_the_program DESTINATION lib/swapgate
        PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|gcc_s|stdc\\+\\+|asan|tsan|ubsan)\\.so")
set_target_properties(swapgate PROPERTIES INSTALL_RPATH "$ORIGIN/../lib/swapgate")
set_target_properties(swapgate-host-core-subject swapgate-one-process-subject PROPERTIES
                      INSTALL_RPATH "$ORIGIN/../../lib/swapgate")
foreach(program swapgate swapgate-host-core-subject swapgate-one-process-subject)
  # Unlike a RUNPATH, an RPATH also serves what those libraries need in turn.
  target_link_options(${program} PRIVATE LINKER:--disable-new-dtags)
endforeach()

find_program(DPKG_SHLIBDEPS dpkg-shlibdeps)
set(CPACK_GENERATOR TGZ)
if(DPKG_SHLIBDEPS)
  list(APPEND CPACK_GENERATOR DEB)
endif()
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Test harness and host core for native hot reload")
set(CPACK_PACKAGE_CONTACT "The Swapgate project")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# The catalogue compiles real modules with these. The -dev packages are what its static libraries link.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "binutils, binutils-gold | binutils (<< 2.44), cmake (>= 3.25), g++, gcc, lld, make, \
mold, ninja-build, pkg-config, rustc, libdw-dev, libelf-dev, libpng-dev, libtomlplusplus-dev")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "gdb, git, libsdl2-dev")
include(CPack)
