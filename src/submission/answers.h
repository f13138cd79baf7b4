// Asks the database about a login or a mail, and puts what it says as an SMTP reply. These run on a worker,
// and don't throw.
//
// A 5xx means that nothing was queued and that the same again would be refused again. Whatever else goes
// wrong is a 4xx, even if the mail may have been queued: sending it again is then a duplicate.
#pragma once

#include <string>

#include "esmtp/session.h"
#include "web/server/worker_connection.h"

namespace outbox::submission {

struct Answer {
  esmtp::Reply reply;
  // Whose token it is; set only with an accepted login.
  std::string agent;
};

// The user name must be a mail destination that is open to the agent whose token is the password.
Answer check_login(web::WorkerConnection& connection, const esmtp::Login& login);

// SQL checks the token again. A 250 is made only once the commit is confirmed.
Answer queue_mail(web::WorkerConnection& connection, const esmtp::Login& login, esmtp::Mail mail);

}  // namespace outbox::submission
