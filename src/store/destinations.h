// The published destinations, for callers that build a form or a schema from them.
#pragma once

#include "store/connection.h"

namespace outbox::store {

// The entries of status(), each with its payloads' "shape".
Json destinations(Connection& database);

// The digits after the point, by currency code, wherever they aren't two.
Json currency_exponents(Connection& database);

// The states from which each verb may be allowed, by its name.
Json verb_states(Connection& database);

}  // namespace outbox::store
