# The shells' completion and the man page, in the folders where each is looked for.
set(shells ${CMAKE_CURRENT_LIST_DIR}/shells)
file(CREATE_LINK ${shells} ${PROJECT_BINARY_DIR}/share/swapgate/shells SYMBOLIC)
install(DIRECTORY ${shells} DESTINATION share/swapgate)
install(FILES ${shells}/swapgate.bash DESTINATION share/bash-completion/completions RENAME swapgate COMPONENT help)
install(FILES ${shells}/swapgate.fish DESTINATION share/fish/vendor_completions.d COMPONENT help)
# Under /usr, the zsh of Debian and Ubuntu reads only the second.
foreach(folder site-functions vendor-completions)
  install(FILES ${shells}/swapgate.zsh DESTINATION share/zsh/${folder} RENAME _swapgate COMPONENT help)
endforeach()

# The program writes the page at installation, so that a build need not be able to run it, as under a sanitizer.
# It is renamed into place, which works beside another installation, and after one by root.
set(man_page ${CMAKE_CURRENT_BINARY_DIR}/swapgate.1)
install(CODE "
  execute_process(COMMAND [[$<TARGET_FILE:swapgate>]] manual OUTPUT_VARIABLE page COMMAND_ERROR_IS_FATAL ANY)
  string(RANDOM unique)
  file(WRITE \"${man_page}.\${unique}\" \"\${page}\")
  file(RENAME \"${man_page}.\${unique}\" [[${man_page}]])" COMPONENT help)
install(FILES ${man_page} DESTINATION share/man/man1 COMPONENT help)
