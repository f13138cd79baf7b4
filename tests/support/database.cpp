#include "support/database.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <atomic>

#include "os/files.h"
#include "store/migrate.h"
#include "support/locations.h"

namespace outbox::test {
namespace {

struct SharedCluster {
  os::TempDir folder;
  sandbox::Postgres server{folder.path(),
                           {{"fsync", "off"}, {"full_page_writes", "off"}, {"max_connections", "200"}}};

  // The first migration also makes the roles that the other logins need.
  SharedCluster() {
    server.create_login("owner", "CREATEROLE");
    store::Connection(server.url()).script("CREATE DATABASE migrated OWNER owner");
    store::Connection owner(server.url("owner", "migrated"));
    store::migrate(owner);
    owner.script(os::read_file(source_path("tests/support/force.sql"), 1U << 20U));
    server.create_login("alice", "IN ROLE outbox_agent");
    server.create_login("bob", "IN ROLE outbox_agent");
    server.create_login("rita", "IN ROLE outbox_reviewer");
    server.create_login("dispatcher", "IN ROLE outbox_dispatcher");
    server.create_login("web", "IN ROLE outbox_web");
    server.create_login("nobody");
  }
};

std::string next_database_name() {
  static std::atomic<int> count = 0;
  return fmt::format("test_{}", ++count);
}

}  // namespace

Database::Database(Content content) : name_(next_database_name()) {
  store::Connection(server().url())
      .script(fmt::format("CREATE DATABASE {} OWNER owner TEMPLATE {}", name_,
                          content == kMigrated ? "migrated" : "template0"));
  if (content != kMigrated) return;
  connect().script(
      "UPDATE outbox_private.control SET outbox_id = DEFAULT, quarantine_id = DEFAULT;"
      "UPDATE outbox_private.origin SET outbox_id = (SELECT outbox_id FROM outbox_private.control)");
}

Database::~Database() {
  try {
    server().start();
    store::Connection(server().url()).script(fmt::format("DROP DATABASE IF EXISTS {} WITH (FORCE)", name_));
  } catch (const std::exception& error) {
    ADD_FAILURE() << "cannot drop " << name_ << ": " << error.what();
  }
}

std::string Database::url(const std::string& login) const {
  return server().url(login, name_);
}

store::Connection Database::connect(const std::string& login) const {
  return store::Connection(url(login));
}

sandbox::Postgres& Database::server() {
  static SharedCluster cluster;
  return cluster.server;
}

}  // namespace outbox::test
