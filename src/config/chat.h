// The config's [chat.telegram] and [chat.slack].
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/json.h"
#include "core/secret.h"
#include "core/settings.h"

namespace outbox {

struct ChatConfig {
  std::string name;     // "telegram" or "slack"
  std::string channel;  // Slack's `channel`, or Telegram's `chat_id`
  std::string api_url;  // with no final slash
  std::shared_ptr<Secret> token;
  std::shared_ptr<Secret> signing_secret;  // only Slack has one
  // The id of each user whose taps count, with the name of the reviewer that it stands for.
  Json reviewers = Json::object();
};

// Reads no secret.
std::vector<ChatConfig> read_chats(const Settings& chat);

// What SQL needs to know of them, by name.
Json published_chats(const std::vector<ChatConfig>& chats);

}  // namespace outbox
