#include "telegram_stand_in.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>

namespace outbox::test {
namespace {

using sandbox::HttpReply;

HttpReply bot_result(const Json& result) {
  return {.body = Json::object({{"ok", true}, {"result", result}}).dump()};
}

HttpReply bot_error(int status, const std::string& description, const Json& parameters = Json::object()) {
  return {.status = status,
          .body = Json::object({{"ok", false},
                                {"error_code", status},
                                {"description", description},
                                {"parameters", parameters}})
                      .dump()};
}

HttpReply bot_violation(const std::string& description) {
  ADD_FAILURE() << "Telegram would refuse this: " << description;
  return bot_error(400, "Bad Request: " + description);
}

Json with_id(const std::string& id) {
  return Json::object({{"id", Json::Number{id}}});
}

// Empty if the message is within the limits.
std::string read_bot_message(const Json& arguments, Shown& shown) {
  shown.text = arguments["text"].text();
  std::u16string text = as_utf16(shown.text);
  if (text.empty() || text.size() > 4096) return "message is too long";
  for (const Json& entity : arguments["entities"].items()) {
    const auto offset = static_cast<std::size_t>(entity["offset"].integer());
    const auto length = static_cast<std::size_t>(entity["length"].integer());
    if (length == 0 || offset + length > text.size()) return "entity is outside the text";
    if (entity["type"] == "pre") text.replace(offset, length, length, u' ');
  }
  shown.unquoted = as_utf8(text);
  for (const Json& row : arguments["reply_markup"]["inline_keyboard"].items()) {
    for (const Json& button : row.items()) {
      const std::string data = button["callback_data"].text();
      if (data.empty() || data.size() > 64) return "BUTTON_DATA_INVALID";
      shown.buttons[button["text"].string()] = data;
    }
  }
  EXPECT_TRUE(arguments["parse_mode"].is_null());
  EXPECT_EQ(arguments["link_preview_options"]["is_disabled"], true);
  return "";
}

}  // namespace

TelegramStandIn::~TelegramStandIn() {
  const std::lock_guard lock(mutex_);
  closing_ = true;
  changed_.notify_all();
}

std::string TelegramStandIn::toml() const {
  const std::lock_guard lock(mutex_);
  return fmt::format(
      "[chat.telegram]\ntoken = {{ credential = 'telegram' }}\nchat_id = {}\napi_url = '{}'\n"
      "reviewers = {{ 7001 = 'kim', 7002 = 'lee', 7003 = 'ghost' }}\n",
      channel_, server_.url());
}

std::string TelegramStandIn::tap(const Web& /*web*/, const std::string& user, const Shown& card,
                                 const std::string& data) {
  return tap_in(channel_, user, card, data);
}

std::string TelegramStandIn::tap_in(const std::string& chat, const std::string& user, const Shown& card,
                                    const std::string& data) {
  last_tap_ = Json::object(
      {{"id", fmt::format("43{}", last_update_)},
       {"from", with_id(user)},
       {"message", Json::object({{"message_id", Json::Number{card.id}}, {"chat", with_id(chat)}})},
       {"data", data}});
  return deliver("callback_query", last_tap_);
}

std::string TelegramStandIn::send_back(const Web& web, const std::string& user, const Shown& card,
                                       const std::string& note) {
  std::string answer = tap(web, user, card, card.buttons.at("Send back"));
  return answer.starts_with("Now write") ? reply_to_prompt(user, note) : answer;
}

std::string TelegramStandIn::reply_to_prompt(const std::string& user, const std::string& note) {
  std::unique_lock lock(mutex_);
  const Json message =
      Json::object({{"message_id", ++last_id_},
                    {"from", with_id(user)},
                    {"chat", with_id(channel_)},
                    {"text", note},
                    {"reply_to_message",
                     Json::object({{"message_id", Json::Number{prompt_.id}}, {"text", prompt_.text}})}});
  lock.unlock();
  return deliver("message", message);
}

void TelegramStandIn::repeat_tap(const Web& /*web*/) {
  EXPECT_EQ(deliver("callback_query", last_tap_), "That has been done already.");
}

void TelegramStandIn::set_webhook(bool active) {
  const std::lock_guard lock(mutex_);
  has_webhook_ = active;
  changed_.notify_all();
}

int TelegramStandIn::conflicts() const {
  const std::lock_guard lock(mutex_);
  return conflicts_;
}

std::string TelegramStandIn::deliver(const char* kind, const Json& content) {
  std::unique_lock lock(mutex_);
  const std::size_t seen = answers_.size();
  updates_.push_back(Json::object({{"update_id", ++last_update_}, {kind, content}}));
  changed_.notify_all();
  lock.unlock();
  return next_answer(seen);
}

HttpReply TelegramStandIn::answer(const sandbox::HttpRequest& request) {
  const std::string start = fmt::format("/bot42:{}/", kSecret);
  if (!request.target.starts_with(start)) return bot_error(401, "Unauthorized");
  const std::string method = request.target.substr(start.size());
  const Json arguments = Json::parse(request.body);
  std::unique_lock lock(mutex_);
  if (method == "getUpdates") return get_updates(lock, arguments);
  if (method == "sendMessage" || method == "editMessageText")
    return write_message(method != "sendMessage", arguments);
  if (method != "answerCallbackQuery") return bot_violation("no method " + method);
  if (as_utf16(arguments["text"].text()).size() > 200) return bot_violation("MESSAGE_TOO_LONG");
  answers_.push_back(arguments["text"].text());
  return bot_result(true);
}

HttpReply TelegramStandIn::get_updates(std::unique_lock<std::mutex>& lock, const Json& arguments) {
  const int own = ++polls_;
  changed_.notify_all();
  if (const Json& offset = arguments["offset"]; !offset.is_null()) {
    std::erase_if(updates_,
                  [&](const Json& update) { return update["update_id"].integer() < offset.integer(); });
  }
  changed_.wait_for(lock, std::chrono::seconds(arguments["timeout"].integer()),
                    [&] { return !updates_.empty() || polls_ != own || has_webhook_ || closing_; });
  if (has_webhook_) return bot_error(409, "Conflict: can't use getUpdates method while webhook is active");
  if (polls_ == own) return bot_result(Json::Array(updates_.begin(), updates_.end()));
  ++conflicts_;
  return bot_error(409, "Conflict: terminated by other getUpdates request");
}

HttpReply TelegramStandIn::write_message(bool is_edit, const Json& arguments) {
  Shown shown{is_edit ? arguments["message_id"].text() : std::to_string(++last_id_)};
  if (arguments["chat_id"].text() != channel_) return bot_error(400, "Bad Request: chat not found");
  if (const std::string why = read_bot_message(arguments, shown); !why.empty()) return bot_violation(why);
  HttpReply reply = bot_result(Json::object({{"message_id", Json::Number{shown.id}}}));
  const auto fault = fault_for(shown.text != shown.unquoted);
  // A proxy's error may quote the URL.
  if (fault == Fault::down) return bot_error(502, fmt::format("no route to /bot42%3A{}/", kSecret));
  if (fault == Fault::bad_token) return bot_error(401, "Unauthorized");
  if (fault == Fault::refuse_quotes) return bot_error(400, "Bad Request: ENTITIES_TOO_LONG");
  if (fault == Fault::stall) return {.stall = true};
  if (fault == Fault::rate_limit) {
    return bot_error(429, "Too Many Requests: retry after 3600", Json::object({{"retry_after", 3600}}));
  }
  reply.drop = fault == Fault::lose_reply;

  const Json content = Json::array({arguments["text"], arguments["reply_markup"]});
  if (is_edit) {
    Shown* old = find_message(shown.id);
    if (old == nullptr) return bot_error(400, "Bad Request: message to edit not found");
    if (written_[shown.id] == content) return bot_error(400, "Bad Request: message is not modified");
    *old = shown;
  } else if (arguments["reply_markup"]["force_reply"] == true) {
    prompt_ = shown;
  } else if (!arguments["reply_parameters"].is_null()) {
    answers_.push_back(shown.text);
  } else {
    messages_.push_back(shown);
  }
  written_[shown.id] = content;
  return reply;
}

}  // namespace outbox::test
