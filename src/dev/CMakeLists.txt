outbox_library(dev USES core os store sandbox)
outbox_embed(outbox_dev example_files ${PROJECT_SOURCE_DIR}/examples/payment-reminder remind.sh)
