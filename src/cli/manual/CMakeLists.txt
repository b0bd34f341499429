# The man pages and the completions, written into the build folder's share/ as they are installed.
string(TIMESTAMP date "%Y-%m-%d" UTC)
add_executable(write-manual main.c option_list.c man.c bash.c zsh.c fish.c)
target_link_libraries(write-manual PRIVATE tacho_cli)

set(share "${CMAKE_BINARY_DIR}/share")
set(folders man/man1 bash-completion/completions zsh/site-functions fish/vendor_completions.d)
list(TRANSFORM folders PREPEND "${share}/")
add_custom_command(
  OUTPUT "${share}/man/man1/tacho.1"
  COMMAND "${CMAKE_COMMAND}" -E rm -rf "${share}"
  COMMAND "${CMAKE_COMMAND}" -E make_directory ${folders}
  COMMAND write-manual "${CMAKE_CURRENT_SOURCE_DIR}" "${share}" ${date}
  DEPENDS write-manual tacho.1 tacho.bash tacho.zsh tacho.fish
  COMMENT "Writing the man pages and completions"
  VERBATIM)
add_custom_target(manual ALL DEPENDS "${share}/man/man1/tacho.1")
install(DIRECTORY "${share}" DESTINATION .)
