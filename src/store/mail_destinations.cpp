#include "store/mail_destinations.h"

#include "core/text.h"

namespace outbox::store {

std::vector<std::string> mail_destinations(Connection& database) {
  return texts_of(database.json("SELECT to_jsonb(outbox.mail_destinations())").items(), &Json::text);
}

}  // namespace outbox::store
