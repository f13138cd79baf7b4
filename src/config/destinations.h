// The [destinations] table: the settings that all kinds share, and each kind's own through its sender.
#pragma once

#include <span>
#include <vector>

#include "config/table.h"
#include "core/destination.h"

namespace outbox::config {

std::vector<Destination> read_destinations(const Table& destinations, std::span<const SenderKind> kinds);

}  // namespace outbox::config
