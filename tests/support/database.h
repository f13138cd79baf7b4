// A fresh database for one test, on a real PostgreSQL that the whole test program shares.
//
// The logins are "owner" (owns the database; has CREATEROLE and is no superuser), "alice" and "bob" (agents),
// "rita" (reviewer), "dispatcher", "web", "nobody" (no role) and "postgres" (superuser). Roles span the
// cluster, so a test that makes or changes one gives it a name of its own.
#pragma once

#include <string>

#include "sandbox/postgres.h"
#include "store/connection.h"

namespace outbox::test {

class Database {
 public:
  enum Content { kMigrated, kEmpty };

  explicit Database(Content content = kMigrated);
  Database(const Database&) = delete;
  Database& operator=(const Database&) = delete;
  // Drops it, cutting any connection that is left.
  ~Database();

  const std::string& name() const { return name_; }
  std::string url(const std::string& login = "owner") const;
  store::Connection connect(const std::string& login = "owner") const;

  // The shared server. A test that stops it starts it again.
  static sandbox::Postgres& server();

 private:
  std::string name_;
};

}  // namespace outbox::test
