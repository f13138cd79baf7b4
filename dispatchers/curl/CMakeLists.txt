outbox_library(curl USES core os PRIVATE CURL::libcurl)
