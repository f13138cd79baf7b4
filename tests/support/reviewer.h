// The verbs as the reviewer "rita" calls them in SQL.
#pragma once

#include <string>

#include "store/connection.h"
#include "support/database.h"

namespace outbox::test {

class Reviewer {
 public:
  explicit Reviewer(const Database& database, const std::string& login = "rita")
      : connection_(database.connect(login)) {}

  // `call` follows "SELECT outbox.".
  Json call(const std::string& call, const store::Values& parameters = {}) {
    return connection_.json("SELECT outbox." + call, parameters);
  }

  // "ok", or the SQLSTATE of the refusal.
  std::string tries(const std::string& statement, const store::Values& parameters = {}) {
    try {
      call(statement, parameters);
      return "ok";
    } catch (const store::SqlError& error) {
      return error.sqlstate();
    }
  }

  Json look(const std::string& key) { return call("inspect($1)", {key})["action"]; }
  std::string etag(const std::string& key) { return look(key)["etag"].string(); }

  // The state and the flags' codes: "needs_approval lookalike".
  std::string standing(const std::string& key) {
    const Json action = look(key);
    std::string words = action["state"].string();
    for (const Json& flag : action["flags"].items()) words += " " + flag["code"].string();
    return words;
  }

  store::Connection& connection() { return connection_; }

 private:
  store::Connection connection_;
};

}  // namespace outbox::test
