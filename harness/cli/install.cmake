# The shells' completion and the man page, in the folders where each is looked for.
set(shells ${CMAKE_CURRENT_LIST_DIR}/shells)
file(CREATE_LINK ${shells} ${PROJECT_BINARY_DIR}/share/swapgate/shells SYMBOLIC)
install(DIRECTORY ${shells} DESTINATION share/swapgate)
install(FILES ${shells}/swapgate.bash DESTINATION share/bash-completion/completions RENAME swapgate)
install(FILES ${shells}/swapgate.fish DESTINATION share/fish/vendor_completions.d)
# Under /usr, the zsh of Debian and Ubuntu reads only the second.
foreach(folder site-functions vendor-completions)
  install(FILES ${shells}/swapgate.zsh DESTINATION share/zsh/${folder} RENAME _swapgate)
endforeach()

# The program writes the page at installation, so that a build need not be able to run it, as under a sanitizer.
set(man_page ${CMAKE_CURRENT_BINARY_DIR}/swapgate.1)
install(CODE "
  file(REMOVE [[${man_page}]])  # An earlier installation may have been root's.
  execute_process(COMMAND [[$<TARGET_FILE:swapgate>]] manual OUTPUT_FILE [[${man_page}]] COMMAND_ERROR_IS_FATAL ANY)")
install(FILES ${man_page} DESTINATION share/man/man1)
