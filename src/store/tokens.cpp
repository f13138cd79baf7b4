#include "store/tokens.h"

#include "core/text.h"
#include "store/arguments.h"

namespace outbox::store {
namespace {

std::string call_as_owner(Connection& database, const std::string& sql, const Values& parameters = {}) {
  try {
    return database.text(sql, parameters);
  } catch (const SqlError& error) {
    if (error.sqlstate() != "42501") throw;
    throw SqlError("42501", std::string(error.what()) +
                                ": this takes the outbox's owner, whose URL `--database -` asks for");
  }
}

}  // namespace

std::string create_token(Connection& database, const std::string& name, const std::string& role) {
  return call_as_owner(database, "SELECT outbox.create_token($1, $2)", {text_argument("name", name), role});
}

Json list_tokens(Connection& database) {
  return Json::parse(call_as_owner(database, "SELECT outbox.list_tokens()"));
}

void revoke_token(Connection& database, const std::string& name) {
  call_as_owner(database, "SELECT outbox.revoke_token($1)", {text_argument("name", name)});
}

// storable() makes stray bytes an unknown secret like any other.
Json act_as(Connection& database, const std::string& secret) {
  return database.json("SELECT outbox.act_as($1)", {storable(secret)});
}

std::string open_session(Connection& database, const std::string& token) {
  return database.text("SELECT outbox.open_session($1)", {storable(token)});
}

void close_session(Connection& database, const std::string& secret) {
  database.query("SELECT outbox.close_session($1)", {storable(secret)});
}

}  // namespace outbox::store
