// What an action will send, as HTML for a link's page.
#pragma once

#include <string>

#include "core/json.h"

namespace outbox::web {

struct LinkContent {
  std::string html;
  // What will leave and isn't shown, in words that follow "can't show". Empty if all is shown.
  std::string left_out;
  // Whether it has a frame with the mail's own HTML.
  bool has_frame = false;
};

// `shown` is the answer of store::link_show().
LinkContent link_content(const Json& shown);

// One row of a <dl>; nothing if `html` is empty.
std::string fact_row(std::string_view label, std::string_view html);

}  // namespace outbox::web
