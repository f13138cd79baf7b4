find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)

# Optimising the tests themselves would cost more time than it saves.
add_compile_options($<$<CONFIG:Release>:-O0>)

add_subdirectory(support)

# add_suite(NAME SHARDS WORKING_DIRECTORY COMMAND...)
# One ctest entry, NAME, or several that each run a share of the suite: NAME.1, NAME.2 and so on. The share is given
# in GoogleTest's variables, which the browser suite reads too.
function(add_suite name shards directory)
  foreach(number RANGE 1 ${shards})
    set(entry ${name})
    set(environment OUTBOX_BINARY=$<TARGET_FILE:outbox>)
    if(shards GREATER 1)
      math(EXPR index "${number} - 1")
      string(APPEND entry .${number})
      list(APPEND environment GTEST_TOTAL_SHARDS=${shards} GTEST_SHARD_INDEX=${index})
    endif()
    add_test(NAME ${entry} COMMAND ${ARGN} WORKING_DIRECTORY ${directory})
    set_tests_properties(${entry} PROPERTIES ENVIRONMENT "${environment}")
  endforeach()
endfunction()

# Makes the GoogleTest program FOLDER_tests from every source in the folder.
function(add_gtest_program folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(${folder}_tests ${sources})
  target_link_libraries(${folder}_tests PRIVATE outbox_support outbox_cli outbox_command outbox_http outbox_smtp
                                                outbox_mcp_client GTest::gmock_main rapidcheck)
endfunction()

function(add_gtest_suite folder shards)
  add_gtest_program(${folder})
  add_suite(${folder} ${shards} ${CMAKE_CURRENT_BINARY_DIR} ${folder}_tests)
endfunction()

function(add_node_suite name shards file)
  add_suite(${name} ${shards} ${PROJECT_SOURCE_DIR} node --test --test-reporter=spec tests/${file})
endfunction()

# ctest starts them in this order, so the longest come first.
add_gtest_suite(faults 6)
add_gtest_suite(engine 6)
add_node_suite(browser 3 browser/page.test.js)
add_node_suite(browser_lists 2 browser/lists.test.js)
add_gtest_suite(e2e 4)
add_gtest_suite(senders 2)
add_gtest_suite(sql 2)
add_gtest_suite(web 2)
add_gtest_suite(chat 2)
add_gtest_suite(wordpress 1)
add_node_suite(manual 1 docs/manual.test.js)
add_node_suite(ways_in 1 docs/ways_in.test.js)
add_node_suite(links 1 docs/links.test.js)
add_node_suite(clients 1 clients/clients.test.js)
add_gtest_suite(upgrade 1)
add_gtest_suite(parsers 1)
add_gtest_suite(mcp 1)
add_gtest_suite(unit 1)
add_node_suite(browser_links 1 browser/links.test.js)
add_node_suite(mcp_client 1 mcp/client.test.js)
add_node_suite(mcp_tools 1 mcp/tools.test.js)
add_node_suite(mcp_wrap 1 mcp/wrap.test.js)
add_node_suite(submission 1 submission/submission.test.js)
add_node_suite(sendmail 1 sendmail/sendmail.test.js)
add_node_suite(saved_mail 1 sendmail/saved_mail.test.js)
add_node_suite(mcp_servers 1 senders/mcp/servers.test.js)
add_node_suite(drill 1 e2e/drill.test.js)
add_node_suite(reload 1 e2e/reload.test.js)
add_node_suite(graphql 1 senders/graphql.test.js)
add_node_suite(page_json 1 parsers/json.test.js)
add_node_suite(page_money 1 parsers/money.test.js)
add_suite(setup 1 ${PROJECT_SOURCE_DIR} tests/setup/machine.sh node --test --test-reporter=spec tests/setup/setup.test.js)
add_suite(units 1 ${CMAKE_CURRENT_BINARY_DIR} ${CMAKE_CURRENT_SOURCE_DIR}/install/units.sh $<TARGET_FILE:outbox>)

# scripts/test-upgrade runs this one.
add_gtest_program(release)
