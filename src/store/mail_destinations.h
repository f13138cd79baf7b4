// Where an agent may submit a mail.
#pragma once

#include <string>
#include <vector>

#include "store/connection.h"

namespace outbox::store {

// The names, in order, of the destinations that take a mail's payload and to which the caller may enqueue.
std::vector<std::string> mail_destinations(Connection& database);

}  // namespace outbox::store
