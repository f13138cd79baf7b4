// Settings whose names are reserved, but which this version doesn't honour. To ignore one would leave a
// person relying on a guard that isn't there, so each is refused, and not as a misspelling.
#pragma once

#include "config/table.h"

namespace outbox::config {

enum class Section { root, destination };

void refuse_unsupported(const Table& table, Section section);

}  // namespace outbox::config
