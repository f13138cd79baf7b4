#include "mcp/wrap/read_request.h"

#include <algorithm>
#include <utility>

#include "os/log.h"
#include "store/tools.h"

namespace outbox::mcp {
namespace {

// How long it goes on asking while the agent has too many requests open.
constexpr Duration kLongestBusyWait = 30s;

}  // namespace

bool PollPace::is_due() {
  const os::Instant now = os::BootClock::now();
  if (now < next_) return false;
  next_ = now + std::min<os::BootClock::duration>((now - began_) / 10, 100ms);
  return true;
}

ReadRequest::ReadRequest(const Caller& caller, std::string destination, std::optional<std::string> tool,
                         Json arguments)
    : caller_(caller),
      destination_(std::move(destination)),
      tool_(std::move(tool)),
      arguments_(std::move(arguments)) {}

ReadRequest::~ReadRequest() {
  if (id_.empty()) return;
  try {
    caller_.run([&](store::Connection& database) {
      store::cancel_read(database, id_);
      return Json();
    });
  } catch (const std::exception& error) {
    log::write(log::Level::warning, error.what());  // the dispatcher sweeps the request away
  }
}

Json ReadRequest::poll() {
  if (!pace_.is_due()) return {};
  const std::string id = std::exchange(id_, "");
  Json answer = caller_.run([&](store::Connection& database) {
    return id.empty() ? store::ask_read(database, destination_, tool_, arguments_)
                      : store::fetch_read(database, id);
  });
  if (answer["outcome"] == "waiting") {
    id_ = answer["id"].string();
    return {};
  }
  if (answer["outcome"] != "busy") return answer;
  if (os::BootClock::now() < began_ + kLongestBusyWait) return {};
  return Json::object({{"outcome", "failed"}, {"error", "this agent has too many reads waiting"}});
}

}  // namespace outbox::mcp
