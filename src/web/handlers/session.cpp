// Signing in and out. The cookie holds a session's secret, never the token.
#include "core/text.h"
#include "store/tokens.h"
#include "web/handlers/handlers.h"

namespace outbox::web {
namespace {

void end_session(const Call& call) {
  const std::string session = storable(call.browser.session_of(call.request));
  if (session.empty()) return;
  call.connection.as_server([&](store::Connection& database) {
    store::close_session(database, session);
    return Json();
  });
}

Response with_cookie(const Call& call, const Json& body, const std::string& session) {
  Response response = json_response(body);
  response.headers.emplace_back("Set-Cookie", call.browser.cookie_for(call.request, session));
  return response;
}

}  // namespace

Response sign_in(const Call& call) {
  // Otherwise another site could sign the reviewer in as someone else.
  call.browser.require_own_origin(call.request);
  const std::string token(trim(call.arguments.required_text("token")));
  const std::string session =
      call.connection
          .as_server([&](store::Connection& database) { return store::open_session(database, token); })
          .string();
  end_session(call);
  return with_cookie(call, call.connection.owner_of(session), session);
}

Response show_session(const Call& call) {
  return json_response(call.connection.owner_of(call.secret));
}

Response sign_out(const Call& call) {
  call.browser.require_own_page(call.request);
  end_session(call);
  return with_cookie(call, Json::object(), "");
}

}  // namespace outbox::web
