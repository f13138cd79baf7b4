#include "http/form.h"

#include "core/error.h"
#include "curl/url.h"

namespace outbox::http {
namespace {

// Every value repeats its parents' names, so a small payload can make an enormous form.
constexpr std::size_t kMostFormMebibytes = 100;

// Takes one value off `json`, which is read as text because a tree of it could be far larger. `name` grows
// and shrinks in place, so that the time stays in line with the form's size.
void append_fields(std::string_view& json, bool outermost, std::string& name, std::string& form) {
  const std::string_view token = take_json_token(json);
  if (token != "{" && token != "[") {
    form.append(form.empty() ? "" : "&").append(name).append("=");
    form.append(curl::percent_encode(Json::deferred(token).text()));
    if (form.size() <= kMostFormMebibytes * 1024 * 1024) return;
    throw BadInput("as a form, the payload is over {} MiB", kMostFormMebibytes);
  }
  const std::size_t length = name.size();
  for (std::size_t index = 0; json.front() != '}' && json.front() != ']'; ++index) {
    if (index > 0) take_json_token(json);  // the comma
    const std::string step = token == "["
                                 ? std::to_string(index)
                                 : curl::percent_encode(Json::deferred(take_json_token(json)).string());
    if (token == "{") take_json_token(json);  // the colon
    name += outermost ? step : "[" + step + "]";
    append_fields(json, false, name, form);
    name.resize(length);
  }
  take_json_token(json);
}

}  // namespace

std::string encode_form(const Json& payload) {
  if (!payload.is_object()) throw BadInput("the payload must be an object to go as a form");
  const std::string dumped = payload.dump();
  std::string_view json = dumped;
  std::string name;
  std::string form;
  append_fields(json, true, name, form);
  return form;
}

}  // namespace outbox::http
