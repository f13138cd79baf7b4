#include "sandbox/private_outbox.h"

#include <fmt/core.h>

#include <cstdlib>

#include "store/migrate.h"

namespace outbox::sandbox {

store::Connection prepare_database(const Postgres& postgres) {
  postgres.create_login("developer", "CREATEROLE");
  store::Connection admin(postgres.url());
  if (admin.query("SELECT 1 FROM pg_database WHERE datname = $1", {kPrivateDatabase}).empty()) {
    admin.script(fmt::format("CREATE DATABASE {} OWNER developer", kPrivateDatabase));
  }
  store::Connection owner(postgres.url("developer", kPrivateDatabase));
  owner.configure();
  store::migrate(owner);
  for (const char* role : {"dispatcher", "agent", "web"}) {
    postgres.create_login(role, fmt::format("IN ROLE outbox_{}", role));
  }
  return owner;
}

os::Environment bare_environment(const std::string& database_url) {
  os::Environment env{{"OUTBOX_DATABASE_URL", database_url}};
  for (const char* name : {"LD_LIBRARY_PATH", "TZ", "ASAN_OPTIONS", "TSAN_OPTIONS", "UBSAN_OPTIONS"}) {
    if (const char* value = std::getenv(name)) env[name] = value;
  }
  return env;
}

}  // namespace outbox::sandbox
