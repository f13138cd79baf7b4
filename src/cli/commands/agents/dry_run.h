// `enqueue --dry-run`: the real enqueue, in a transaction that is rolled back, so no guard can answer
// otherwise.
#pragma once

#include <functional>

#include "core/json.h"
#include "store/connection.h"

namespace outbox::cli {

// Runs `enqueue_all`, which returns an array of receipts, and undoes it. Each receipt gains "dry_run", and
// the destination's "guards"; unless it is a duplicate, also the "kind" and the "payload" that would be sent.
Json run_and_roll_back(store::Connection& database, const std::function<Json()>& enqueue_all);

void print_dry_run(const Json& receipts);

}  // namespace outbox::cli
