# outbox_library(NAME [USES target...] [PRIVATE library...])
# Makes the library outbox_NAME from every source in the calling folder. USES names the project's own
# targets; third-party libraries are PRIVATE, so that their headers stay out of other folders.
function(outbox_library name)
  cmake_parse_arguments(ARG "" "" "USES;PRIVATE" ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  list(TRANSFORM ARG_USES PREPEND outbox_)
  if(NOT sources)
    add_library(outbox_${name} INTERFACE)
    target_link_libraries(outbox_${name} INTERFACE ${ARG_USES})
    return()
  endif()
  add_library(outbox_${name} STATIC ${sources})
  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR PARENT_PATH parent)
  target_include_directories(outbox_${name} PUBLIC ${parent})
  target_link_libraries(outbox_${name} PUBLIC ${ARG_USES} PRIVATE ${ARG_PRIVATE})
endfunction()

# outbox_embed(TARGET FUNCTION FOLDER PATTERN)
# Compiles the files under FOLDER that match PATTERN, which may be a list, into TARGET, as
# `std::span<const outbox::EmbeddedFile> outbox::FUNCTION()`, sorted by path.
function(outbox_embed target function folder pattern)
  list(TRANSFORM pattern PREPEND ${folder}/)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS ${pattern})
  set(output ${CMAKE_CURRENT_BINARY_DIR}/${function}.cpp)
  add_custom_command(
    OUTPUT ${output}
    COMMAND ${CMAKE_COMMAND} -DFUNCTION=${function} -DFOLDER=${folder} "-DFILES=${files}" -DOUTPUT=${output}
            -P ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
    DEPENDS ${files} ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
    VERBATIM)
  target_sources(${target} PRIVATE ${output})
  set_source_files_properties(${output} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON
                                                   COMPILE_OPTIONS -Wno-overlength-strings)
endfunction()
