// A migrated outbox with a few destinations, seen from real logins. No dispatcher runs: a test puts an
// action into a state by writing the private tables as their owner.
#pragma once

#include <gmock/gmock.h>

#include <future>
#include <string>

#include "store/connection.h"
#include "support/database.h"

namespace outbox::test {

using store::Connection;
using ::testing::HasSubstr;
using ::testing::StartsWith;

// "ok", or the SQLSTATE, a space and the message.
std::string verdict(Connection& connection, const std::string& sql, const store::Values& parameters = {});

// The destinations are "email" (ten minutes' hold), "posts" (any JSON, ten minutes), "items" (an id in its
// URL, no hold) and "charges" (needs approval).
class SqlTest : public ::testing::Test {
 protected:
  SqlTest();

  // Alice enqueues for "posts". `more` is further arguments, each after a comma.
  Json enqueue(const std::string& key, const std::string& payload = "{}", const std::string& more = "");
  // Besides the states, "doubted" is `retrying` after an attempt that may have arrived.
  void force(const std::string& key, const std::string& state);
  // An expression over the action's private row.
  std::string peek(const std::string& key, const std::string& expression);
  // Starts a statement, and returns once it waits for a lock. The future holds its value or its SQLSTATE.
  std::future<std::string> start_blocked(Connection& connection, const std::string& sql);

  Database database;
  Connection owner = database.connect("owner");
  Connection alice = database.connect("alice");
  Connection bob = database.connect("bob");
  Connection rita = database.connect("rita");
};

}  // namespace outbox::test
