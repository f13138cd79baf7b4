#include "slack_stand_in.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <ctime>
#include <set>
#include <utility>

#include "core/crypto.h"
#include "core/text.h"
#include "curl/url.h"

namespace outbox::test {
namespace {

using sandbox::HttpReply;

HttpReply slack_error(const std::string& error) {
  return {.body = Json::object({{"ok", false}, {"error", error}}).dump()};
}

HttpReply slack_violation(const std::string& error, const Json& arguments) {
  ADD_FAILURE() << "Slack would answer " << error << " to " << arguments.dump();
  return slack_error(error);
}

HttpReply slack_ok(Json more = Json::object()) {
  return {.body = more.set("ok", true).dump()};
}

bool is_within(const Json& text, std::size_t most) {
  return !text.text().empty() && as_utf16(text.text()).size() <= most;
}

bool is_plain(const Json& object, std::size_t most) {
  return object["type"] == "plain_text" && object["emoji"] == false && is_within(object["text"], most);
}

bool read_rich_text(const Json& block, Shown& shown) {
  for (const Json& part : block["elements"].items()) {
    for (const Json& element : part["elements"].items()) {
      const Json& text = element[element["type"] == "link" ? "url" : "text"];
      if (!is_within(text, 3000)) return false;
      shown.text += text.text() + "\n";
      if (part["type"] != "rich_text_preformatted" || element["type"] != "text")
        shown.unquoted += text.text() + "\n";
    }
  }
  return true;
}

bool read_buttons(const Json& block, Shown& shown) {
  std::set<std::string> ids;
  for (const Json& button : block["elements"].items()) {
    if (!is_plain(button["text"], 75) || !is_within(button["value"], 2000)) return false;
    if (!ids.insert(button["action_id"].text()).second) return false;
    shown.buttons[button["text"]["text"].text()] = button["value"].text();
  }
  return !ids.empty() && ids.size() <= 25;
}

// False if a block is beyond Block Kit's limits.
bool read_blocks(const Json& arguments, Shown& shown) {
  shown.unquoted = arguments["text"].text() + "\n";
  for (const Json& block : arguments["blocks"].items()) {
    if (block["type"] == "rich_text") {
      if (!read_rich_text(block, shown)) return false;
    } else if (block["type"] == "actions") {
      if (!read_buttons(block, shown)) return false;
    } else {
      if (!is_plain(block["text"], block["type"] == "header" ? 150 : 3000)) return false;
      shown.text += block["text"]["text"].text() + "\n";
      shown.unquoted += block["text"]["text"].text() + "\n";
    }
  }
  return arguments["blocks"].items().size() <= 50;
}

std::string as_form(const Json& payload) {
  return "payload=" + replace_all(curl::percent_encode(payload.dump()), "%20", "+");
}

}  // namespace

std::string SlackStandIn::toml() const {
  const std::lock_guard lock(mutex_);
  return fmt::format(
      "[chat.slack]\ntoken = {{ credential = 'slack' }}\nsigning_secret = {{ credential = 'slack-signing' "
      "}}\n"
      "channel = '{}'\napi_url = '{}/api/'\nreviewers = {{ U01 = 'kim', U02 = 'lee', U03 = 'ghost' }}\n",
      channel_, server_.url());
}

std::string SlackStandIn::tap_form(const std::string& channel, const std::string& user, const Shown& card,
                                   const std::string& data) {
  const std::lock_guard lock(mutex_);
  trigger_ = fmt::format("{}.738474920", ++last_id_);
  return last_form_ = as_form(Json::object({{"type", "block_actions"},
                                            {"trigger_id", trigger_},
                                            {"user", Json::object({{"id", user}})},
                                            {"channel", Json::object({{"id", channel}})},
                                            {"message", Json::object({{"ts", card.id}, {"text", card.text}})},
                                            {"actions", Json::array({Json::object({{"value", data}})})}}));
}

HeaderLines SlackStandIn::signed_headers(const std::string& form, Duration age, const std::string& secret) {
  const std::string stamp = std::to_string(std::time(nullptr) - age / 1s);
  return {"Content-Type: application/x-www-form-urlencoded", "X-Slack-Request-Timestamp: " + stamp,
          "X-Slack-Signature: v0=" + to_hex(hmac_sha256(secret, "v0:" + stamp + ":" + form))};
}

std::string SlackStandIn::tap(const Web& web, const std::string& user, const Shown& card,
                              const std::string& data) {
  return deliver(web, tap_form(channel_, user, card, data));
}

std::string SlackStandIn::send_back(const Web& web, const std::string& user, const Shown& card,
                                    const std::string& note) {
  std::string answer = tap(web, user, card, card.buttons.at("Send back"));
  if (answer != "(dialog)") return answer;
  std::unique_lock lock(mutex_);
  Json view = view_;
  const Json input = view["blocks"].items().at(0);
  const Json field = Json::object({{input["element"]["action_id"].text(), Json::object({{"value", note}})}});
  view.set("id", fmt::format("V{}", ++last_id_))
      .set("state", Json::object({{"values", Json::object({{input["block_id"].text(), field}})}}));
  lock.unlock();
  return deliver(web,
                 as_form(Json::object(
                     {{"type", "view_submission"}, {"user", Json::object({{"id", user}})}, {"view", view}})));
}

void SlackStandIn::repeat_tap(const Web& web) {
  EXPECT_EQ(web.call("", "POST /chat/slack", last_form_, signed_headers(last_form_)).status, 200);
}

std::string SlackStandIn::deliver(const Web& web, const std::string& form) {
  std::unique_lock lock(mutex_);
  const std::size_t seen = answers_.size();
  lock.unlock();
  const WebReply reply = web.call("", "POST /chat/slack", form, signed_headers(form));
  EXPECT_EQ(reply.status, 200) << reply.body;
  return reply.body.empty() ? next_answer(seen) : reply.json()["errors"]["note"].text();
}

HttpReply SlackStandIn::answer(const sandbox::HttpRequest& request) {
  if (request.header("authorization") != fmt::format("Bearer bot-{}", kSecret))
    return slack_error("invalid_auth");
  const Json arguments = Json::parse(request.body);
  const std::lock_guard lock(mutex_);
  if (request.target == "/api/views.open") return open_view(arguments);
  if (arguments["channel"] != channel_) return slack_error("channel_not_found");
  if (request.target == "/api/chat.postMessage") return write_message(false, arguments);
  if (request.target == "/api/chat.update") return write_message(true, arguments);
  if (request.target != "/api/chat.postEphemeral") return slack_violation("unknown_method", arguments);
  Shown shown;
  if (!read_blocks(arguments, shown)) return slack_violation("invalid_blocks", arguments);
  answers_.emplace_back(trim(shown.text));
  return slack_ok();
}

HttpReply SlackStandIn::open_view(const Json& arguments) {
  if (arguments["trigger_id"] != std::exchange(trigger_, ""))
    return slack_violation("exchanged_trigger_id", arguments);
  view_ = arguments["view"];
  if (!is_plain(view_["title"], 24) || !is_plain(view_["submit"], 24) ||
      !is_within(view_["private_metadata"], 3000)) {
    return slack_violation("invalid_arguments", arguments);
  }
  answers_.emplace_back("(dialog)");
  return slack_ok();
}

HttpReply SlackStandIn::write_message(bool is_edit, const Json& arguments) {
  Shown shown{is_edit ? arguments["ts"].text() : fmt::format("1798761600.000{}", ++last_id_)};
  if (!read_blocks(arguments, shown)) return slack_violation("invalid_blocks", arguments);
  const auto fault = fault_for(arguments.dump().find("rich_text_preformatted") != std::string::npos);
  if (fault == Fault::down) return {.status = 503, .body = "<html>"};
  if (fault == Fault::bad_token) return slack_error("invalid_auth");
  if (fault == Fault::refuse_quotes) return slack_error("invalid_blocks");
  if (fault == Fault::stall) return {.stall = true};
  if (fault == Fault::rate_limit) return {429, {{"Retry-After", "3600"}}, slack_error("ratelimited").body};
  if (is_edit) {
    Shown* old = find_message(shown.id);
    if (old == nullptr) return slack_error("message_not_found");
    *old = shown;
  } else {
    EXPECT_TRUE(arguments["unfurl_links"] == false && arguments["unfurl_media"] == false);
    messages_.push_back(shown);
  }
  return fault == Fault::lose_reply ? slack_error("internal_error")
                                    : slack_ok(Json::object({{"ts", shown.id}}));
}

}  // namespace outbox::test
