#include "http/form.h"

#include <fmt/core.h>

#include "core/error.h"
#include "curl/url.h"

namespace outbox::http {
namespace {

// Every value repeats its parents' names, so a small payload can make an enormous form.
constexpr std::size_t kMostFormMebibytes = 100;

// `name` grows and shrinks in place, so that the time stays in line with the form's size.
void append_fields(const Json& value, std::string& name, std::string& form) {
  const auto append_child = [&](const std::string& step, const Json& child) {
    const std::size_t length = name.size();
    name += "[" + step + "]";
    append_fields(child, name, form);
    name.resize(length);
  };
  if (value.is_object()) {
    for (const auto& [member, child] : value.members()) append_child(curl::percent_encode(member), child);
  } else if (value.is_array()) {
    std::size_t index = 0;
    for (const Json& child : value.items()) append_child(std::to_string(index++), child);
  } else {
    form.append(form.empty() ? "" : "&").append(name).append("=").append(curl::percent_encode(value.text()));
    if (form.size() > kMostFormMebibytes * 1024 * 1024) {
      throw Error(Failure::bad_input,
                  fmt::format("as a form, the payload is over {} MiB", kMostFormMebibytes));
    }
  }
}

}  // namespace

std::string encode_form(const Json& payload) {
  if (!payload.is_object()) throw Error(Failure::bad_input, "the payload must be an object to go as a form");
  std::string form;
  for (const auto& [member, value] : payload.members()) {
    std::string name = curl::percent_encode(member);
    append_fields(value, name, form);
  }
  return form;
}

}  // namespace outbox::http
