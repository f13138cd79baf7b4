outbox_library(support USES core os store sandbox PRIVATE GTest::gmock OpenSSL::SSL)
# Only this small file differs from one checkout to another.
set_source_files_properties(locations.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON COMPILE_DEFINITIONS
  "OUTBOX_PROGRAM=\"$<TARGET_FILE:outbox>\";OUTBOX_SOURCE_DIR=\"${PROJECT_SOURCE_DIR}\"")
