#include "engine/tool_call.h"

#include <system_error>

#include "core/json_input.h"
#include "core/outcome.h"
#include "core/tool_server.h"
#include "engine/contained.h"

namespace outbox::engine {

bool has_tools(const Destination& destination) {
  return destination.sender != nullptr && destination.sender->tool_server() != nullptr;
}

std::unique_ptr<ToolCall> ToolCall::list(std::shared_ptr<Sender> sender, const Wake& wake) {
  return std::make_unique<ToolCall>(
      [sender = std::move(sender)] { return storable_json(sender->tool_server()->list_tools()); }, wake);
}

std::unique_ptr<ToolCall> ToolCall::read(std::shared_ptr<Sender> sender, std::string tool,
                                         std::string arguments, const Wake& wake) {
  return std::make_unique<ToolCall>(
      [sender = std::move(sender), tool = std::move(tool), arguments = std::move(arguments)] {
        return sender->tool_server()->read(
            Json::object({{"tool", tool}, {"arguments", parse_json_input(arguments)}}));
      },
      wake);
}

ToolCall::ToolCall(std::function<Json()> work, const Wake& wake) {
  const auto end = [this, wake](std::optional<std::string> error) {
    error_ = std::move(error);
    done_ = true;
    wake();
  };
  try {
    thread_ = std::jthread([this, end, work = std::move(work)] {
      end(contained(
          [&]() -> std::optional<std::string> {
            std::string text = work().dump();
            if (text.size() > kMostReplyBytes)
              return fmt::format("the answer is over {} MiB", kMostReplyBytes >> 20U);
            result_ = std::move(text);
            return std::nullopt;
          },
          [](const char* problem) { return std::optional<std::string>(problem); }));
    });
  } catch (const std::system_error& error) {
    os::note_if_shortage(error.code().value());
    end(fmt::format("the dispatcher can't start a thread: {}", error.what()));
  }
}

}  // namespace outbox::engine
