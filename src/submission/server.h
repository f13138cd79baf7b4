// Takes SMTP submissions in `outbox web`.
//
// One thread of its own moves all bytes, so that TLS handshakes never delay the review page. Logins and mails
// go to the web server's workers once they are complete, so a slow client holds no database connection.
//
// Clients that have logged in and those that haven't each have half of the connections. When a half is full,
// the agent or address that holds the most of it loses the connection that has been silent longest.
#pragma once

#include <memory>

#include "config/web.h"
#include "web/server/service.h"

namespace outbox::submission {

struct Started {
  std::unique_ptr<web::SideServer> server;
  // With the port that it got.
  os::Address address;
};

// Throws Error if it can't listen, or can't use the certificate. `workers` must outlive the server.
Started start_server(const SmtpConfig& config, web::Workers& workers);

}  // namespace outbox::submission
