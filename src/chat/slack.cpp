#include "chat/slack.h"

#include <algorithm>
#include <array>
#include <ctime>

#include "chat/quote.h"
#include "core/crypto.h"
#include "core/json_input.h"
#include "core/text.h"
#include "os/log.h"

namespace outbox::chat {
namespace {

constexpr std::int64_t kMostSkewSeconds = 300;
constexpr std::size_t kMostWaitingReplies = 100;

constexpr std::array kGoneErrors{"message_not_found", "cant_update_message", "edit_window_closed"};
// Any other error is about the account or the channel, or may have taken effect, as internal_error may.
constexpr std::array kContentErrors{"invalid_blocks", "invalid_blocks_format", "msg_too_long",
                                    "msg_blocks_too_long", "invalid_arguments"};

Json plain_text(std::string_view text) {
  return Json::object({{"type", "plain_text"}, {"text", text}, {"emoji", false}});
}

// Rich text is structured, so Slack reads no markup, mention or link into a `text` element.
Json rich_text(const char* style, Json element) {
  return Json::object(
      {{"type", "rich_text"},
       {"elements",
        Json::array({Json::object({{"type", style}, {"elements", Json::array({std::move(element)})}})})}});
}

Json quote_block(std::string_view text) {
  return rich_text("rich_text_preformatted", Json::object({{"type", "text"}, {"text", text}}));
}

// `text` is for notifications. Slack does parse that, so it has only the title, which no agent wrote.
Json slack_card(const std::string& channel, const Card& card) {
  Json blocks = Json::array({Json::object({{"type", "header"}, {"text", plain_text(card.title)}})});
  for (const Part& part : card.parts) {
    blocks.push_back(part.is_quote ? quote_block(part.text)
                                   : Json::object({{"type", "section"}, {"text", plain_text(part.text)}}));
  }
  blocks.push_back(
      rich_text("rich_text_section",
                Json::object({{"type", "link"}, {"url", card.link}, {"text", "Open the review page"}})));
  Json buttons = Json::array();
  for (const Button& button : card.buttons) {
    buttons.push_back(Json::object({{"type", "button"},
                                    {"action_id", split(button.data, ':')[0]},
                                    {"text", plain_text(button.label)},
                                    {"value", button.data}}));
  }
  if (!card.buttons.empty()) blocks.push_back(Json::object({{"type", "actions"}, {"elements", buttons}}));
  return Json::object({{"channel", channel}, {"text", card.title}, {"parse", "none"}, {"blocks", blocks}});
}

// Slack hands `private_metadata` back with the note, under its signature.
Json note_dialog(const std::string& channel, const Decision& decision) {
  const Json input = Json::object(
      {{"type", "plain_text_input"}, {"action_id", "note"}, {"multiline", true}, {"max_length", 3000}});
  return Json::object(
      {{"type", "modal"},
       {"callback_id", "send_back"},
       {"private_metadata",
        Json::object({{"channel", channel}, {"message", decision.message}, {"data", decision.data}}).dump()},
       {"title", plain_text("Send back")},
       {"submit", plain_text("Send back")},
       {"blocks", Json::array({Json::object({{"type", "input"},
                                             {"block_id", "note"},
                                             {"label", plain_text("What should the agent change?")},
                                             {"element", input}})})}});
}

// Null for a form without one, such as Slack's check of the certificate.
Json payload_of(const std::string& form) {
  for (const auto& [name, value] : web::parse_form(form)) {
    if (name == "payload") return parse_json_input(value);
  }
  return {};
}

}  // namespace

// Without the signing secret no button would work.
std::string Slack::account() {
  token_of(*config_.token);
  config_.signing_secret->value();
  return "";
}

std::string Slack::post(const Card& card) {
  const Json ts = call("chat.postMessage", slack_card(config_.channel, card)
                                               .set("mrkdwn", false)
                                               .set("unfurl_links", false)
                                               .set("unfurl_media", false))["ts"];
  if (!ts.is_string()) throw ChatError(ChatError::Kind::unavailable, "chat.postMessage named no message");
  return ts.text();
}

void Slack::edit(const std::string& message, const Card& card) {
  call("chat.update", slack_card(config_.channel, card).set("ts", message));
}

void Slack::listen(web::WorkerConnection& /*database*/) {
  std::unique_lock lock(mutex_);
  if (!has_replies_.wait_for(lock, 250ms, [this] { return !replies_.empty(); })) return;
  const Reply reply = std::move(replies_.front());
  replies_.pop_front();
  lock.unlock();
  try {
    call(reply.method, reply.arguments);
  } catch (const Error& error) {
    log::warning("slack: a tap got no answer: {}", error.what());
    if (reply.method != "views.open") return;
    tell(reply.user, {.words = "The dialog for the note didn't open. Tap Send back again."});
  }
}

web::Response Slack::answer(const web::Request& request, web::WorkerConnection& database) {
  require_signature(request);
  const Json payload = payload_of(request.body);
  if (payload["type"] == "view_submission") return take_note(payload, database);
  if (payload["type"] == "block_actions") take_tap(payload, database);
  return {};
}

Json Slack::call(std::string_view method, const Json& arguments) {
  const std::string token = token_of(*config_.token);
  const http::Response response = post_json(client_, fmt::format("{}/{}", config_.api_url, method),
                                            {{"Authorization", "Bearer " + token}}, arguments);
  Json reply = Json::try_parse(response.body).value_or(Json());
  if (response.status == 200 && reply["ok"] == true) return reply;

  const std::string error = reply["error"].text();
  if (error == "invalid_auth" || error.starts_with("token_")) config_.token->forget();
  auto kind = ChatError::Kind::unavailable;
  if (std::ranges::count(kContentErrors, error) != 0) kind = ChatError::Kind::refused;
  if (std::ranges::count(kGoneErrors, error) != 0) kind = ChatError::Kind::gone;
  const std::string* wait = find_header(response.headers, "retry-after");
  throw ChatError(kind,
                  fmt::format("{} was answered with {}", method,
                              error.empty() ? std::to_string(response.status) : error_words(error, token)),
                  wait != nullptr ? asked_wait(*wait) : 0ms);
}

void Slack::require_signature(const web::Request& request) const {
  const std::string_view stamp = request.header("x-slack-request-timestamp");
  const std::int64_t signed_at = parse_number<std::int64_t>(stamp).value_or(0);
  const std::int64_t now = std::time(nullptr);
  if (signed_at < now - kMostSkewSeconds || signed_at > now + kMostSkewSeconds) {
    throw web::Refusal(401,
                       "X-Slack-Request-Timestamp is missing, or over five minutes from this server's clock");
  }
  std::string secret;
  try {
    secret = config_.signing_secret->value();
  } catch (const Error&) {
    // The cause names a file, and this caller may be anyone.
    throw web::Refusal(503, "the signing secret can't be read; the server's log says why");
  }
  const std::string expected =
      "v0=" + to_hex(hmac_sha256(secret, fmt::format("v0:{}:{}", stamp, request.body)));
  if (!equal_in_constant_time(request.header("x-slack-signature"), expected)) {
    throw web::Refusal(401, "X-Slack-Signature is missing, or wasn't made with the signing secret");
  }
}

void Slack::take_tap(const Json& payload, web::WorkerConnection& database) {
  if (payload["channel"]["id"] != config_.channel || payload["actions"].items().empty()) return;
  const Decision decision{payload["trigger_id"].text(), payload["user"]["id"].text(),
                          payload["message"]["ts"].text(),
                          payload["actions"].items().front()["value"].text()};
  const Verdict verdict = decide(database, chat_, decision);
  if (verdict.kind != Verdict::Kind::needs_note) return tell(decision.user, verdict);
  send_later(
      {"views.open", decision.user,
       Json::object({{"trigger_id", decision.tap_id}, {"view", note_dialog(config_.channel, decision)}})});
}

// A refusal is shown in the dialog, which then keeps the note.
web::Response Slack::take_note(const Json& payload, web::WorkerConnection& database) {
  const Json& view = payload["view"];
  const Json tap = Json::try_parse(view["private_metadata"].text()).value_or(Json());
  if (view["callback_id"] != "send_back" || tap["channel"] != config_.channel) return {};
  const Decision decision{"note " + view["id"].text(), payload["user"]["id"].text(), tap["message"].text(),
                          tap["data"].text(), view["state"]["values"]["note"]["note"]["value"].text()};
  const Verdict verdict = decide(database, chat_, decision);
  if (verdict.kind == Verdict::Kind::refused) {
    return web::json_response(
        Json::object({{"response_action", "errors"},
                      {"errors", Json::object({{"note", shortened(verdict.words, 300)}})}}));
  }
  tell(decision.user, verdict);
  return {};
}

void Slack::tell(const std::string& user, const Verdict& verdict) {
  if (verdict.kind == Verdict::Kind::repeated) return;
  send_later(
      {"chat.postEphemeral", user,
       Json::object({{"channel", config_.channel},
                     {"user", user},
                     {"text", verdict.kind == Verdict::Kind::done ? verdict.words : "Nothing was changed."},
                     {"blocks", Json::array({quote_block(shortened(verdict.words, 1000))})}})});
}

// A dialog goes first, since it can be opened only for 3 seconds after the tap.
void Slack::send_later(Reply reply) {
  const std::lock_guard lock(mutex_);
  if (replies_.size() == kMostWaitingReplies) replies_.pop_back();
  reply.method == "views.open" ? replies_.push_front(std::move(reply)) : replies_.push_back(std::move(reply));
  has_replies_.notify_one();
}

}  // namespace outbox::chat
