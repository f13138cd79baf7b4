// The [notify] table.
#pragma once

#include <string>
#include <vector>

#include "core/destination.h"
#include "core/notify.h"
#include "core/settings.h"

namespace outbox::config {

// `page_url` is where people find the review page. Throws Error(bad_input) with file and line.
Notify read_notify(const Settings& table, const std::vector<Destination>& destinations, std::string page_url);

}  // namespace outbox::config
