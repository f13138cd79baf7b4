#include "engine/probes.h"

#include <utility>

#include "engine/contained.h"
#include "os/log.h"

namespace outbox::engine {

Finding ask_probe(Probe& probe, const Destination& destination, Action& action,
                  const std::string& reference) {
  // The config may have changed since that call, and with it the Message-ID that a mail would get.
  std::string known_as = reference.empty() ? destination.sender->reference(action) : reference;
  const std::string provider_key = std::exchange(action.id, std::move(known_as));
  Finding finding = contained([&] { return probe.ask(action); },
                              [](const char* problem) { return Finding{.error = problem}; });
  action.id = provider_key;
  return finding;
}

Finding ask_about_sent(const Destination& destination, store::SentAction sent) {
  if (!destination.lookup) return {.error = "there is no lookup"};
  return ask_probe(*destination.lookup->probe, destination, sent.action, sent.reference);
}

std::optional<store::Denial> try_to_disprove(const Destination& destination, const store::SentAction& sent) {
  if (!destination.lookup || ask_about_sent(destination, sent).answer != Answer::no) return std::nullopt;
  return store::Denial{sent.action.key, destination.lookup->query.written};
}

void log_denial(const std::string& destination, const store::Denial& denial) {
  log::error(
      "the lookup of {} is wrong: it answers no about {}, which did arrive. Its no settles no doubt until "
      "the "
      "config is reloaded",
      destination, denial.key);
}

}  // namespace outbox::engine
