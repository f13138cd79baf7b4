// What a route's handler works with. A value of the wrong form throws Error(bad_input), naming it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "store/actions.h"
#include "web/server/app.h"
#include "web/server/worker_connection.h"

namespace outbox::web {

using Names = std::vector<std::string>;

// A JSON object that has only known members. Null counts as absent.
class Arguments {
 public:
  Arguments(Json object, const Names& known);

  const Json& all() const { return object_; }
  std::string required_text(const std::string& name) const;
  store::OptionalText text(const std::string& name) const;
  std::optional<int> integer(const std::string& name) const;
  bool flag(const std::string& name) const;

 private:
  Json object_;
};

class Call {
 public:
  // Reads the body as a JSON object; an empty one, or a route's raw one, counts as {}.
  Call(const Request& from, const Admission& admission, const BrowserRules& rules, const Servers& others,
       WorkerConnection& over);

  // From the path or the query. An empty value counts as absent.
  store::OptionalText parameter(std::string_view name) const;
  std::optional<int> number(std::string_view name, int least, int most) const;
  std::string key() const { return parameter("key").value_or(""); }

  // Runs `work` in a transaction of its own, with the name and rights of whoever is calling.
  Json as_caller(const WorkerConnection::Work& work) const { return connection.as_owner_of(secret, work); }

  const Request& request;
  const std::string& secret;
  const Arguments arguments;
  const BrowserRules& browser;
  const Servers& servers;
  WorkerConnection& connection;

 private:
  const Pairs& parameters_;
};

}  // namespace outbox::web
