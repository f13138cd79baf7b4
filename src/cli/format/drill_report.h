// A drill's report, for people.
#pragma once

#include "core/json.h"

namespace outbox::cli {

void print_drill_report(const Json& report);

}  // namespace outbox::cli
