#include "config/chat.h"

#include "core/text.h"

namespace outbox {
namespace {

constexpr std::string_view kIdDigits = "0123456789";
constexpr std::string_view kSlackIdCharacters = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";

// How a chat writes one kind of id.
struct IdForm {
  std::string_view first;
  std::string_view rest;

  bool fits(std::string_view id) const {
    return !id.empty() && first.find(id.front()) != std::string_view::npos &&
           id.find_first_not_of(rest, 1) == std::string_view::npos;
  }
};

std::shared_ptr<Secret> required_secret(const Settings& table, std::string_view name) {
  auto secret = table.secret(name);
  if (!secret) table.fail(name, "is required");
  return secret;
}

std::string read_api_url(const Settings& table, const std::string& usual) {
  std::string url = table.text("api_url").value_or(usual);
  while (url.ends_with('/')) url.pop_back();
  if (!(url.starts_with("https://") || url.starts_with("http://")) || !is_plain_ascii(url) ||
      url.find_first_of(" ?#@") != std::string::npos) {
    table.fail("api_url", "must be an http or https URL with no login or query, like {}", usual);
  }
  return url;
}

Json read_chat_users(const Settings& table, const IdForm& form, std::string_view example) {
  Json reviewers = Json::object();
  const Settings* users = table.table("reviewers");
  if (users == nullptr) return reviewers;
  for (const std::string& id : users->names()) {
    if (!form.fits(id)) users->fail(id, "must be a user's id, like {}, and not a name", example);
    const std::string name = users->required_text(id);
    if (trim(name).empty()) users->fail(id, "must be the name of a reviewer's token");
    reviewers.set(id, name);
  }
  return reviewers;
}

ChatConfig read_telegram(const Settings& table) {
  constexpr std::int64_t kLargestId = std::int64_t{1} << 53;
  const auto chat_id = table.integer("chat_id", -kLargestId, kLargestId);
  if (chat_id.value_or(0) == 0) table.fail("chat_id", "must be the chat's id, like -1001234567890");
  return {.name = "telegram",
          .channel = std::to_string(chat_id.value_or(0)),
          .api_url = read_api_url(table, "https://api.telegram.org"),
          .token = required_secret(table, "token"),
          .reviewers = read_chat_users(table, {kIdDigits.substr(1), kIdDigits}, "7001")};
}

ChatConfig read_slack(const Settings& table) {
  // A name would do for posting, but Slack's calls name the channel by its id.
  const std::string channel = table.required_text("channel");
  if (!IdForm{"CGD", kSlackIdCharacters}.fits(channel)) {
    table.fail("channel", "must be the channel's id, like C0123456, and not its name");
  }
  return {.name = "slack",
          .channel = channel,
          .api_url = read_api_url(table, "https://slack.com/api"),
          .token = required_secret(table, "token"),
          .signing_secret = required_secret(table, "signing_secret"),
          .reviewers = read_chat_users(table, {"UW", kSlackIdCharacters}, "U0123456")};
}

}  // namespace

std::vector<ChatConfig> read_chats(const Settings& chat) {
  std::vector<ChatConfig> chats;
  if (const Settings* table = chat.table("telegram")) chats.push_back(read_telegram(*table));
  if (const Settings* table = chat.table("slack")) chats.push_back(read_slack(*table));
  return chats;
}

Json published_chats(const std::vector<ChatConfig>& chats) {
  Json published = Json::object();
  for (const ChatConfig& chat : chats) {
    published.set(chat.name, Json::object({{"channel", chat.channel}, {"reviewers", chat.reviewers}}));
  }
  return published;
}

}  // namespace outbox
