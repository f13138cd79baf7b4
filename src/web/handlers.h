// The routes' handlers, by the file that holds them. One that takes a connection runs in a transaction as the
// caller, and its result is the body of a 200.
#pragma once

#include "web/call.h"

namespace outbox::web {

// verbs.cpp
Response enqueue_action(const Call& call);
Json edit_action(const Call& call, store::Connection& database);
Json cancel_action(const Call& call, store::Connection& database);
Json approve_action(const Call& call, store::Connection& database);
Json hold_action(const Call& call, store::Connection& database);
Json requeue_action(const Call& call, store::Connection& database);
Json resolve_action(const Call& call, store::Connection& database);
Json erase_action(const Call& call, store::Connection& database);
Json pause_sending(const Call& call, store::Connection& database);
Json resume_sending(const Call& call, store::Connection& database);

// reports.cpp
Json show_status(const Call& call, store::Connection& database);
Json list_destinations(const Call& call, store::Connection& database);
Json list_actions(const Call& call, store::Connection& database);
Json show_action(const Call& call, store::Connection& database);

// mail.cpp
Response show_html(const Call& call);
Response download_attachment(const Call& call);

// session.cpp
Response sign_in(const Call& call);
Response show_session(const Call& call);
Response sign_out(const Call& call);

}  // namespace outbox::web
