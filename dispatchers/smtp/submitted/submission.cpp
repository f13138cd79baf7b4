#include "smtp/submitted/submission.h"

#include "smtp/mime.h"

namespace outbox::smtp {

Json read_submission(std::string_view message, const SubmittedEnvelope& envelope) {
  const Message read = read_message(message);
  Json payload = Json::object({{"subject", read.header("subject")}, {"text", read.text}});
  payload.set("to", Json::Array(envelope.recipients.begin(), envelope.recipients.end()));
  Json arguments = Json::object({{"payload", std::move(payload)}});
  for (const std::string name : {"key", "run", "reason"}) {
    if (const auto value = read.header("x-outbox-" + name)) arguments.set(name, *value);
  }
  return arguments;
}

}  // namespace outbox::smtp
