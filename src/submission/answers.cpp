#include "submission/answers.h"

#include <algorithm>

#include "core/text.h"
#include "os/log.h"
#include "smtp/submitted/submission.h"
#include "store/actions.h"
#include "store/mail_destinations.h"
#include "store/tokens.h"
#include "web/server/http.h"

namespace outbox::submission {
namespace {

constexpr const char* kUnknownToken =
    "The password must be an agent's token, and this one is unknown or revoked";

std::string_view sqlstate_of(const std::exception& error) {
  const auto* sql = dynamic_cast<const store::SqlError*>(&error);
  return sql != nullptr ? sql->sqlstate() : std::string_view();
}

// What a client may be told of a failure that isn't its own. As over HTTP, an unexpected one is logged
// instead.
std::string trouble_in_words(const std::exception& error) {
  return Json::parse(web::problem_from(error).body)["detail"].text();
}

// The user name may be a token that was put in the wrong place, so it goes neither to SQL nor into the reply.
Answer verdict_on(const std::string& user, const Json& owner) {
  if (owner["role"] != "agent") {
    return {{535, esmtp::kBadCredentials, "The password must be an agent's token, and this is a reviewer's"}};
  }
  const auto open = texts_of(owner["destinations"].items(), &Json::text);
  if (std::ranges::count(open, user) != 0) return {{235, "2.7.0", "Logged in"}, owner["name"].text()};
  return {{535, esmtp::kBadCredentials,
           "The user name must be a destination that takes mail from this agent: " +
               (open.empty() ? "there is none" : join(open, ", "))}};
}

Json owner_with_destinations(store::Connection& database, const std::string& token) {
  Json owner;
  database.transaction([&] {
    owner = store::act_as(database, token);
    if (owner["role"] != "agent") return;
    const auto names = store::mail_destinations(database);
    owner.set("destinations", Json::Array(names.begin(), names.end()));
  });
  return owner;
}

esmtp::Reply acceptance(const Json& receipt) {
  const bool duplicate = receipt["outcome"] == "duplicate";
  // A script may search the reply for the word "queued".
  std::string text =
      fmt::format("{} {} - {}", duplicate ? "duplicate of" : "queued as", receipt["key"].text(),
                  replace_all(receipt["message"].text(), "nothing new was queued", "nothing was added"));
  if (!duplicate) {
    for (const Json& flag : receipt["flags"].items()) text += " " + flag["message"].text();
  }
  for (const Json& warning : receipt["warnings"].items()) text += " " + warning.text();
  return {250, "2.0.0", text};
}

esmtp::Reply refusal_of_mail(const std::exception& error) {
  const std::string_view sqlstate = sqlstate_of(error);
  if (sqlstate == "28000") return {554, esmtp::kBadCredentials, kUnknownToken};
  if (sqlstate.starts_with("OB") || sqlstate == "42501") return {550, "5.7.1", error.what()};
  const auto* known = dynamic_cast<const Error*>(&error);
  if (sqlstate.starts_with("54") || (known != nullptr && known->failure() == Failure::bad_input)) {
    return {554, "5.6.0", error.what()};
  }
  return {451, "4.3.0", trouble_in_words(error)};
}

}  // namespace

Answer check_login(web::WorkerConnection& connection, const esmtp::Login& login) {
  try {
    return verdict_on(login.user, connection.as_server([&](store::Connection& database) {
      return owner_with_destinations(database, login.password);
    }));
  } catch (const store::ConnectionError&) {
    return {{454, "4.7.0", "the database can't be reached; try again"}};
  } catch (const std::exception& error) {
    if (sqlstate_of(error) == "28000") return {{535, esmtp::kBadCredentials, kUnknownToken}};
    return {{454, "4.7.0", trouble_in_words(error)}};
  }
}

Answer queue_mail(web::WorkerConnection& connection, const esmtp::Login& login, esmtp::Mail mail) {
  try {
    // No work is spent on the message of a revoked token.
    connection.owner_of(login.password);
    Json arguments = smtp::read_submission(std::exchange(mail.message, {}),
                                           {std::move(mail.sender), std::move(mail.recipients)});
    arguments.set("destination", login.user);
    // A repeat after a lost connection is at worst a duplicate.
    return {acceptance(connection.as_server(
        [&](store::Connection& database) { return store::submit(database, arguments, login.password); }))};
  } catch (const std::exception& error) {
    return {refusal_of_mail(error)};
  }
}

}  // namespace outbox::submission
