// The settings of a destination that ask the world a question.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include "config/table.h"
#include "core/destination.h"

namespace outbox::config {

// The probe in the destination's table `name`, made by whichever of `kinds` has its setting; nullptr if
// there is no such table.
std::shared_ptr<Probe> read_probe(const Table& destination, std::string_view name,
                                  std::span<const SenderKind> kinds);

std::optional<Lookup> read_lookup(const Table& destination, const RetryPolicy& retry,
                                  std::span<const SenderKind> kinds);

std::optional<Condition> read_condition(const Table& destination, std::span<const SenderKind> kinds);

}  // namespace outbox::config
