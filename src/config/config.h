// The configuration file, read and checked.
//
// Loading constructs the real senders, but reads no secret and touches no network, so a process without
// the credentials can load it too.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "config/chat.h"
#include "config/web.h"
#include "core/destination.h"
#include "core/notify.h"
#include "core/secret.h"
#include "core/sender.h"

namespace outbox {

struct Config {
  // Absolute. It may not exist yet.
  std::string state_dir;
  // Null if the file names no database.
  std::shared_ptr<Secret> database_url;
  // after_failover = "continue": a promoted replica is taken to have every commit.
  bool trust_failover = false;
  WebConfig web;
  // In the file's order.
  std::vector<Destination> destinations;
  std::optional<Notify> notify;
  Json hooks = Json::array();
  std::vector<ChatConfig> chats;
};

// What SQL must know besides the destinations, as outbox_private.settings() gives it. Holds no secret.
Json published_settings(const Config& config);

// Throws Error(bad_input) with file and line, also for a setting that nothing knows.
Config load_config(const std::string& path, std::span<const SenderKind> kinds);

// Reads each secret of each destination. Throws Error(bad_input), naming the setting and its source. The
// database's URL is left to whoever connects, since a flag may override it.
void read_secrets(const Config& config);

}  // namespace outbox
