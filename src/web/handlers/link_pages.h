// The pages behind a digest's links: plain HTML and one form, with no script and nothing from another site.
#pragma once

#include <string>

#include "web/server/http.h"

namespace outbox::web {

// `path` is "/l/SECRET". `listed` is the answer of store::link_list(), and `shown` that of link_show().
Response link_list_page(const std::string& path, const Json& listed);

// A decision that wasn't taken.
struct RefusedDecision {
  int status = 200;
  std::string why;
  std::string note;  // as it was typed
};
Response link_action_page(const std::string& path, const Json& shown, const RefusedDecision& refused = {});

// A problem document as a page.
Response link_problem_page(const Response& problem);

// Sends the browser on to another of the link's pages.
Response link_redirect(const std::string& path);

}  // namespace outbox::web
