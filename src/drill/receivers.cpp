#include "drill/receivers.h"

#include <fmt/core.h>

#include <utility>

namespace outbox::drill {
namespace {

// A mail's provider key is the part of its Message-ID before the @.
std::string provider_key_of(const sandbox::Mail& mail) {
  constexpr std::string_view kHeader = "\r\nMessage-ID: <";
  const std::size_t header = mail.data.find(kHeader);
  if (header == std::string::npos) return "";
  const std::size_t start = header + kHeader.size();
  return mail.data.substr(start, mail.data.find('@', start) - start);
}

// The senders that production allows. A JSON array of strings is TOML too.
std::string allowed_senders(const Json& shape) {
  for (const Json& field : shape["fields"].items()) {
    if (field["name"] == "from" && field["allowed"].is_array()) return field["allowed"].dump();
  }
  return "[]";
}

// A copy of the destination's latest real result, so that a job or a `bind` finds the members that it reads.
// Its `id` and `url` are new for each call.
Json stand_in_body(const Json& destination, const std::string& id) {
  Json body = destination["kind"] == "command" ? destination["sample"] : destination["sample"]["body"];
  if (body.is_null()) body = Json::object();
  if (!body.is_object()) return body;
  constexpr std::size_t kDigitsOfANumericId = 7;
  const bool numeric = body["id"].is_number() && id.size() >= kDigitsOfANumericId;
  body.set("id", numeric ? Json(std::stol(id.substr(0, kDigitsOfANumericId), nullptr, 16)) : Json(id));
  return body.set("url", "https://drill.invalid/" + id);
}

// The tool's latest real result, or else a line of text.
Json stand_in_tool_result(const Json& destination, const std::string& call) {
  const std::string tool = Json::try_parse(call).value_or(Json())["tool"].text();
  if (const Json* sample = destination["sample"].find(tool)) return *sample;
  return Json::parse(R"({"content": [{"type": "text", "text": "Done."}]})");
}

}  // namespace

DrillReceivers::DrillReceivers(Json published)
    : published_(std::move(published)),
      smtp_([this](const sandbox::Mail& mail) { record_arrival(provider_key_of(mail)); }),
      http_([this](const sandbox::HttpRequest& request) { return answer(request); }) {}

std::string DrillReceivers::config() const {
  std::string text;
  for (const Json& destination : published_.items()) {
    text += fmt::format("[destinations.{}]\nhold = \"0s\"\nconcurrency = 64\n", destination["name"].dump());
    text += "retry = { first = \"100ms\", max = \"1s\", give_up_after = \"20s\" }\n";
    if (destination["kind"] == "smtp") {
      text += fmt::format("kind = \"smtp\"\nurl = \"{}\"\ntls = \"none\"\n", smtp_.url());
      text += fmt::format("from = \"outbox@drill.invalid\"\nallow_from = {}\n\n",
                          allowed_senders(destination["shape"]));
    } else {
      // The idempotency header identifies each call, and lets the sender keep its connections.
      text += fmt::format("kind = \"http\"\nurl = \"{}/{}\"\n", http_.url(), destination["name"].text());
      text += "idempotency = { header = \"Idempotency-Key\", window = \"24h\" }\n\n";
    }
  }
  return text;
}

Json DrillReceivers::take_arrivals() {
  const std::lock_guard lock(mutex_);
  return std::exchange(arrivals_, Json::array());
}

void DrillReceivers::record_arrival(std::string id) {
  const std::lock_guard lock(mutex_);
  arrivals_.push_back(std::move(id));
}

sandbox::JsonReply DrillReceivers::answer(const sandbox::HttpRequest& request) {
  const std::string id = request.header("idempotency-key").value_or("");
  record_arrival(id);
  for (const Json& destination : published_.items()) {
    if (request.target != "/" + destination["name"].text()) continue;
    if (destination["kind"] == "mcp") return {.body = stand_in_tool_result(destination, request.body)};
    return {.body = stand_in_body(destination, id)};
  }
  return {.status = 404};
}

}  // namespace outbox::drill
