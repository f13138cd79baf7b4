#include "store/tokens.h"

#include "core/text.h"
#include "store/arguments.h"

namespace outbox::store {

std::string create_token(Connection& database, const std::string& name, const std::string& role) {
  return database.text("SELECT outbox.create_token($1, $2)", {text_argument("name", name), role});
}

Json list_tokens(Connection& database) {
  return database.json("SELECT outbox.list_tokens()");
}

void revoke_token(Connection& database, const std::string& name) {
  database.query("SELECT outbox.revoke_token($1)", {text_argument("name", name)});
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
