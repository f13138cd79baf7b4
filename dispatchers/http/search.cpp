#include "http/search.h"

namespace outbox::http {

Search::Search(const Settings& probe) : pointer_(probe.text("pointer")), equals_(probe.value("equals")) {
  if (pointer_ && !pointer_->starts_with('/')) {
    probe.fail("pointer", R"(must be a JSON pointer, which starts with a slash: "/0" or "/data/id")");
  }
  if (!equals_.is_null() && !pointer_) probe.fail("equals", "needs a pointer to the value to compare");
  if (equals_.is_string()) {
    TextTemplate text(probe, "equals");
    if (!text.names().empty()) equals_text_ = std::move(text);
  }
  if (const auto contains = probe.text("contains")) {
    if (!pointer_) probe.fail("contains", "needs a pointer to the text to search");
    if (!equals_.is_null()) probe.fail("contains", "can't be used together with equals");
    if (contains->empty()) probe.fail("contains", "must not be empty");
    contains_.emplace(probe, "contains");
  }
}

Search::Test Search::test_for(const Action& action) const {
  if (contains_) {
    return [part = contains_->fill(action)](const Json& value) {
      return value.text().find(part) != std::string::npos;
    };
  }
  if (equals_text_) {
    // Compared as text, since a receiver may give the payload's 17 back as "17", or its "5.00" as 5.
    std::string text = equals_text_->fill(action);
    Json parsed = Json::try_parse(text).value_or(Json());
    return [text = std::move(text), parsed = std::move(parsed)](const Json& value) {
      return value.text() == text || (value.is_number() && same_value(value, parsed));
    };
  }
  return
      [this](const Json& value) { return equals_.is_null() ? !value.is_null() : same_value(value, equals_); };
}

}  // namespace outbox::http
