// Every route. Adding one takes an entry in routes.cpp, a handler, and its description in openapi.json.
// The verbs' routes need none of these: they are made from store::verbs().
#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "store/verbs.h"
#include "web/server/call.h"
#include "web/server/lane.h"

namespace outbox::web {

enum class Access {
  token,    // a bearer token or the session's cookie; SQL decides what its owner may do
  metrics,  // the same, unless the config makes it public
  anyone,
  file,  // anyone, and served from web/server/files.h with no handler
};

// Room for the largest payload, and the escapes in it.
inline constexpr std::size_t kLargeBodyBytes = std::size_t{32} << 20U;

using Handler = std::function<Response(const Call&)>;

// Runs `handler` in a transaction as the caller. Its result is the body of a 200.
Handler in_transaction(std::function<Json(const Call&, store::Connection&)> handler);

struct Route {
  std::string_view method;
  std::string path;  // {name} stands for one segment
  Handler handle;
  // Any other parameter or member of the body is refused.
  Names query;
  Names members;
  std::size_t most_body_bytes = kSmallBodyBytes;
  Access access = Access::token;
  bool raw_body = false;         // the handler parses it
  bool own_origin_only = false;  // another site's request is refused, whatever its credentials
  std::optional<Lane> lane;      // if not the one of the caller's role
  // Set for a page that people open: turns a problem document into HTML. Such a route ignores its query.
  Response (*problem_page)(const Response& problem) = nullptr;
};

const std::vector<Route>& routes();

std::string verb_path(const store::Verb& verb);
Names argument_names(const store::Verb& verb);
Names bulk_verb_names();

}  // namespace outbox::web
