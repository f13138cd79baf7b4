// Telegram's Bot API. Taps come by long polling, and a note comes as the reply to a message that asks for it.
#pragma once

#include <functional>
#include <memory>

#include "chat/provider.h"
#include "config/chat.h"

namespace outbox::chat {

// Telegram allows one poller for each bot, so it polls only while `may_poll` says so. That is asked from the
// listening thread.
std::unique_ptr<Provider> make_telegram(const ChatConfig& config, std::function<bool()> may_poll);

}  // namespace outbox::chat
