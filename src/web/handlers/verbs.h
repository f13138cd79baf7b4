// Reviewers' verbs, for one action and for many alike.
#pragma once

#include <functional>
#include <string>

#include "web/server/call.h"

namespace outbox::web {

// Acts on one action, and returns its receipt.
using Apply = std::function<Json(store::Connection&, const std::string& key, const store::Seen&)>;

struct Verb {
  std::string name;
  Names members;  // its arguments, besides "revision" and "etag"
  // Checks the arguments, so that a bad one is refused before any action is touched.
  Apply (*prepare)(const Arguments&);
};

// Throws Error(bad_input) if there is none of that name.
const Verb& verb_named(const std::string& name);

}  // namespace outbox::web
