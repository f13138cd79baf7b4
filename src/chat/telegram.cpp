#include "chat/telegram.h"

#include <thread>
#include <utility>

#include "chat/quote.h"
#include "chat/taps.h"
#include "core/crypto.h"
#include "core/text.h"
#include "os/clock.h"
#include "os/log.h"

namespace outbox::chat {
namespace {

constexpr std::chrono::seconds kPollTime = 20s;
constexpr Duration kShortestEmptyPoll = 250ms;
constexpr std::size_t kAnswerUnits = 200;
constexpr std::string_view kPromptEnd = ", reply to this message with your note for the agent.";

// A message's text with its entities. No parse_mode is ever set, so no character has a meaning. Telegram
// finds links, mentions and commands by itself, but not inside another entity such as `pre`.
class TelegramText {
 public:
  TelegramText& add(std::string_view text, Json entity = {}) {
    if (!entity.is_null()) {
      entities_.push_back(entity.set("offset", utf16_length(text_)).set("length", utf16_length(text)));
    }
    text_ += text;
    return *this;
  }
  TelegramText& add_as(const char* type, std::string_view text) {
    return add(text, Json::object({{"type", type}}));
  }

  Json arguments() const {
    return Json::object({{"text", text_},
                         {"entities", entities_},
                         {"link_preview_options", Json::object({{"is_disabled", true}})}});
  }

 private:
  std::string text_;
  Json entities_ = Json::array();
};

// The link is plain text, since Telegram refuses a button or a text link for a host such as localhost.
Json telegram_card(const Card& card) {
  TelegramText text;
  text.add_as("bold", card.title);
  for (const Part& part : card.parts) {
    text.add("\n");
    part.is_quote ? text.add_as("pre", part.text) : text.add(part.text);
  }
  Json rows = Json::array();
  for (std::size_t index = 0; index < card.buttons.size(); ++index) {
    const Button& button = card.buttons[index];
    if (index % 2 == 0) rows.push_back(Json::array());
    rows.items().back().push_back(Json::object({{"text", button.label}, {"callback_data", button.data}}));
  }
  return text.add("\n" + card.link)
      .arguments()
      .set("reply_markup", Json::object({{"inline_keyboard", rows}}));
}

Json in_reply_to(const Json& message) {
  return Json::object({{"message_id", message["message_id"]}, {"allow_sending_without_reply", true}});
}

// A bot in privacy mode still gets the replies to its own messages. The mention keeps the reply box from
// opening for everyone in a group.
Json note_prompt(const Json& tap, const std::string& name) {
  return TelegramText()
      .add(name.empty() ? "Reviewer" : name, Json::object({{"type", "text_mention"}, {"user", tap["from"]}}))
      .add(kPromptEnd)
      .arguments()
      .set("reply_parameters", in_reply_to(tap["message"]))
      .set("reply_markup", Json::object({{"force_reply", true},
                                         {"selective", true},
                                         {"input_field_placeholder", "What should change?"}}));
}

bool says(const ChatError& error, std::string_view words) {
  return std::string_view(error.what()).find(words) != std::string_view::npos;
}

class Telegram final : public Provider {
 public:
  Telegram(const ChatConfig& config, std::function<bool()> may_poll)
      : config_(config),
        chat_{config.name, config.channel},
        may_poll_(std::move(may_poll)),
        poller_({.timeout = kPollTime + kCallTimeout, .abandon = [this] { return !may_poll_(); }}) {}

  // A token begins with its bot's id, which stays when the token is replaced.
  std::string account() override {
    const std::string token = token_of(*config_.token);
    const std::size_t colon = token.find(':');
    return hash_of({colon == std::string::npos ? "" : token.substr(0, colon)}).substr(0, 16);
  }

  std::string post(const Card& card) override { return send(telegram_card(card)); }

  void edit(const std::string& message, const Card& card) override {
    try {
      call(client_, "editMessageText",
           telegram_card(card).set("chat_id", chat_id()).set("message_id", Json::parse(message)));
    } catch (const ChatError& error) {
      if (says(error, "message is not modified")) return;
      if (says(error, "message to edit not found") || says(error, "message can't be edited") ||
          says(error, "MESSAGE_ID_INVALID")) {
        throw ChatError(ChatError::Kind::gone, error.what());
      }
      throw;
    }
  }

  // All of a batch is decided before any is answered, so that a slow answer delays no stop.
  void listen(web::WorkerConnection& database) override {
    const os::Instant start = os::BootClock::now();
    const Json updates = poll();
    std::vector<std::function<void()>> answers;
    std::optional<std::int64_t> next;
    for (const Json& update : updates.items()) {
      if (const Json* tap = update.find("callback_query")) answers.push_back(take_tap(database, *tap));
      if (const Json* message = update.find("message")) answers.push_back(take_note(database, *message));
      next = update["update_id"].integer() + 1;
    }
    // An empty answer has confirmed all before it. No offset is kept then, since ids start afresh after a
    // quiet week.
    offset_ = next;
    for (const auto& answer : answers) {
      try {
        if (answer && may_poll_()) answer();
      } catch (const ChatError& error) {
        log::warning("telegram: a tap got no answer: {}", error.what());
      }
    }
    if (!next) std::this_thread::sleep_for(kShortestEmptyPoll - (os::BootClock::now() - start));
  }

 private:
  Json chat_id() const { return Json::Number{config_.channel}; }

  Json call(http::Client& client, std::string_view method, const Json& arguments) const {
    const std::string token = token_of(*config_.token);
    const http::Response response =
        post_json(client, fmt::format("{}/bot{}/{}", config_.api_url, token, method), {}, arguments);
    const Json reply = Json::try_parse(response.body).value_or(Json());
    if (response.status == 200 && reply["ok"] == true) return reply["result"];

    // A token of the wrong form gets 404.
    if (response.status == 401 || response.status == 404) config_.token->forget();
    std::string words = fmt::format("{} was answered with {}", method, response.status);
    if (reply["description"].is_string()) words += ": " + error_words(reply["description"].text(), token);
    if (const Json& moved = reply["parameters"]["migrate_to_chat_id"]; moved.is_number()) {
      words += fmt::format(", so set chat_id = {}", moved.text());
    }
    throw ChatError(response.status == 400 ? ChatError::Kind::refused : ChatError::Kind::unavailable, words,
                    asked_wait(reply["parameters"]["retry_after"].text()));
  }

  std::string send(Json arguments) {
    const Json id = call(client_, "sendMessage", arguments.set("chat_id", chat_id()))["message_id"];
    if (!id.is_number()) throw ChatError(ChatError::Kind::unavailable, "sendMessage named no message");
    return id.text();
  }

  // Updates that no later poll confirms come again, to this process or the next.
  Json poll() {
    if (!may_poll_()) return {};
    // After a failure it doesn't wait, so that the recovery is known at once.
    Json arguments = Json::object({{"timeout", std::exchange(has_failed_, false) ? 0 : kPollTime.count()},
                                   {"limit", 20},  // so that a batch always fits in a reply
                                   {"allowed_updates", Json::array({"callback_query", "message"})}});
    if (offset_) arguments.set("offset", *offset_);
    try {
      return call(poller_, "getUpdates", arguments);
    } catch (const ChatError&) {
      has_failed_ = true;
      if (may_poll_()) throw;
      return {};
    }
  }

  bool is_in_chat(const Json& message) const { return message["chat"]["id"].text() == config_.channel; }

  // These two decide at once, and return what answers the user, if anything does.
  std::function<void()> take_tap(web::WorkerConnection& database, const Json& tap) {
    Verdict verdict{.words = "Nothing was changed: this is not the chat that Outbox is set up for."};
    if (is_in_chat(tap["message"])) {
      verdict = decide(database, chat_,
                       {tap["id"].text(), tap["from"]["id"].text(), tap["message"]["message_id"].text(),
                        tap["data"].text()});
    }
    return [this, &database, &tap, verdict] {
      const bool is_stuck = verdict.kind == Verdict::Kind::needs_note && !ask_for_note(database, tap);
      const std::string words =
          is_stuck ? "The note couldn't be asked for. Tap Send back again." : verdict.words;
      call(client_, "answerCallbackQuery",
           Json::object({{"callback_query_id", tap["id"]},
                         {"text", shortened(words, kAnswerUnits)},
                         {"show_alert", is_stuck || verdict.kind == Verdict::Kind::refused}}));
    };
  }

  std::function<void()> take_note(web::WorkerConnection& database, const Json& message) {
    const Json& prompt = message["reply_to_message"];
    if (!is_in_chat(message) || !prompt["text"].text().ends_with(kPromptEnd)) return nullptr;
    const std::string user = message["from"]["id"].text();
    const Json tap = database.as_server([&](store::Connection& connection) {
      return store::find_prompt(connection, chat_, prompt["message_id"].text(), user);
    });
    Verdict verdict{.words = "Nothing was changed: tap Send back on the card first."};
    if (!tap.is_null()) {
      verdict = decide(database, chat_,
                       {"note " + message["message_id"].text(), user, tap["message"].text(),
                        "send_back:" + tap["etag"].text(), message["text"].text()});
    }
    if (verdict.kind == Verdict::Kind::repeated) return nullptr;
    return [this, &message, verdict] {
      send(TelegramText()
               .add_as("pre", shortened(verdict.words, 1000))
               .arguments()
               .set("reply_parameters", in_reply_to(message)));
    };
  }

  bool ask_for_note(web::WorkerConnection& database, const Json& tap) {
    try {
      const std::string prompt = send(note_prompt(tap, config_.reviewers[tap["from"]["id"].text()].text()));
      database.as_server([&](store::Connection& connection) {
        store::record_prompt(connection, chat_, tap["id"].text(), prompt);
        return Json();
      });
      return true;
    } catch (const Error& error) {
      log::warning("telegram: a note couldn't be asked for: {}", error.what());
      return false;
    }
  }

  const ChatConfig config_;
  const store::Chat chat_;
  const std::function<bool()> may_poll_;
  http::Client client_{{.timeout = kCallTimeout}};
  http::Client poller_;
  std::optional<std::int64_t> offset_;
  bool has_failed_ = false;
};

}  // namespace

std::unique_ptr<Provider> make_telegram(const ChatConfig& config, std::function<bool()> may_poll) {
  return std::make_unique<Telegram>(config, std::move(may_poll));
}

}  // namespace outbox::chat
