# What `cmake --install` puts under the prefix. The package is made of the same, with the prefix /usr.
include(GNUInstallDirs)

install(TARGETS outbox)
# The manual keeps the checkout's layout, so that its links work.
install(FILES README.md TYPE DOC)
install(DIRECTORY config docs examples systemd TYPE DOC USE_SOURCE_PERMISSIONS PATTERN __pycache__ EXCLUDE)
install(FILES systemd/outbox.sysusers DESTINATION lib/sysusers.d RENAME outbox.conf)

# The rest depends on the built program, or on a prefix that may be chosen only now.
set(generated ${PROJECT_BINARY_DIR}/generated)
install(CODE "
  set(program \"$<TARGET_FILE:outbox>\")
  set(source \"${PROJECT_SOURCE_DIR}\")
  set(generated \"${generated}\")
  set(bindir \"${CMAKE_INSTALL_BINDIR}\")")
install(SCRIPT cmake/generate.cmake)
install(DIRECTORY ${generated}/man1 TYPE MAN)
install(DIRECTORY ${generated}/system DESTINATION lib/systemd)
install(FILES ${generated}/bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME outbox)
install(FILES ${generated}/zsh DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/site-functions RENAME _outbox)
# After `sudo cmake --install`, nothing of root's may be in the way of the next installation.
install(CODE [[file(REMOVE_RECURSE "${generated}")]])
