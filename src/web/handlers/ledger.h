// The routes for steps, stored values and runs.
#pragma once

#include "web/routes.h"

namespace outbox::web {

std::vector<Route> ledger_routes();

}  // namespace outbox::web
