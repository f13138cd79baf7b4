outbox_library(support USES core os store sandbox PRIVATE GTest::gmock OpenSSL::SSL)
target_compile_definitions(outbox_support PRIVATE OUTBOX_PROGRAM="$<TARGET_FILE:outbox>"
                                                  OUTBOX_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
