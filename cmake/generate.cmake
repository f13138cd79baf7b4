# Runs during installation (see install.cmake): writes the man pages, the completion scripts, and units that
# name the installed program.
file(REMOVE_RECURSE "${generated}")
execute_process(COMMAND "${program}" manual "${generated}/man1" COMMAND_ERROR_IS_FATAL ANY)
foreach(shell bash zsh)
  execute_process(COMMAND "${program}" completion ${shell} OUTPUT_FILE "${generated}/${shell}"
                  COMMAND_ERROR_IS_FATAL ANY)
endforeach()

get_filename_component(prefix "${CMAKE_INSTALL_PREFIX}/" ABSOLUTE)
cmake_path(APPEND prefix "${bindir}" outbox OUTPUT_VARIABLE installed)
string(REPLACE "%" "%%" installed "${installed}")
if(installed MATCHES " ")
  set(installed "\"${installed}\"")
endif()
file(GLOB units RELATIVE "${source}/systemd" "${source}/systemd/*.service" "${source}/systemd/*.timer")
foreach(unit IN LISTS units)
  file(READ "${source}/systemd/${unit}" text)
  string(REPLACE "=/usr/bin/outbox" "=${installed}" text "${text}")
  file(WRITE "${generated}/system/${unit}" "${text}")
endforeach()
