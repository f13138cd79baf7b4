// The HTTP server: the only code that sees libmicrohttpd.
//
// One thread, the caller's, moves all bytes and never blocks. A request goes to a worker only once it is
// complete, so a slow client holds no thread and no database connection.
#pragma once

#include <memory>

#include "os/descriptor.h"
#include "web/server/app.h"
#include "web/server/workers.h"

namespace outbox::web {

class Server {
 public:
  // Throws Error. `app` and `workers` must outlive it.
  Server(os::Descriptor listener, const App& app, Workers& workers);
  // Workers must be done with its requests: see busy().
  ~Server();

  // Does what there is to do, after waiting a moment at most for something to happen, or for `interrupt`
  // to become readable.
  void turn(int interrupt);

  void stop_listening();
  // Whether a request is being read, worked on or answered.
  bool busy() const;

 private:
  class Loop;
  std::unique_ptr<Loop> loop_;
};

}  // namespace outbox::web
