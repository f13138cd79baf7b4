find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)

# Optimising the tests themselves would cost more time than it saves.
add_compile_options($<$<CONFIG:Release>:-O0>)

add_subdirectory(support)

# Each folder is one GoogleTest program, FOLDER_tests.
foreach(suite unit parsers sql mcp senders engine e2e web upgrade faults)
  file(GLOB sources CONFIGURE_DEPENDS ${suite}/*.cpp)
  if(NOT sources)
    continue()
  endif()
  add_executable(${suite}_tests ${sources})
  target_link_libraries(${suite}_tests PRIVATE outbox_support outbox_cli outbox_command outbox_http outbox_smtp
                                               GTest::gmock_main rapidcheck)
  add_test(NAME ${suite} COMMAND ${suite}_tests)
endforeach()

add_test(NAME page_json COMMAND node --test --test-reporter=spec tests/parsers/json.test.js
         WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})

add_test(NAME browser COMMAND node --test --test-reporter=spec tests/browser/page.test.js
         WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
set_tests_properties(browser PROPERTIES ENVIRONMENT OUTBOX_BINARY=$<TARGET_FILE:outbox>)

add_test(NAME mcp_client COMMAND node --test --test-reporter=spec tests/mcp/client.test.js
         WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
set_tests_properties(mcp_client PROPERTIES ENVIRONMENT OUTBOX_BINARY=$<TARGET_FILE:outbox>)

add_test(NAME manual COMMAND node --test --test-reporter=spec tests/docs/manual.test.js
         WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
set_tests_properties(manual PROPERTIES ENVIRONMENT OUTBOX_BINARY=$<TARGET_FILE:outbox>)

add_test(NAME units COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/install/units.sh $<TARGET_FILE:outbox>)
