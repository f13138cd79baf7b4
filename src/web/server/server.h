// The HTTP server: the only code that sees libmicrohttpd.
//
// One thread, the caller's, moves all bytes and never blocks. A request goes to a worker only once it is
// complete, so a slow client holds no thread and no database connection. Nor does a request that waits for
// news of an action.
#pragma once

#include <memory>

#include "os/descriptor.h"
#include "web/server/app.h"
#include "web/server/workers.h"

namespace outbox::web {

class Server {
 public:
  // Workers must be done with its requests: see busy().
  virtual ~Server() = default;

  // Does what there is to do, after waiting a moment at most for something to happen, or for `interrupt`
  // to become readable.
  virtual void turn(int interrupt) = 0;

  // Also ends every wait, as if its time were up.
  virtual void stop_listening() = 0;
  // Whether a request is being read, worked on or answered.
  virtual bool busy() const = 0;
};

// Throws Error. `app` and `workers` must outlive it. It leaves `reserved_descriptors` to others.
std::unique_ptr<Server> start_server(os::Descriptor listener, const App& app, Workers& workers,
                                     std::size_t reserved_descriptors);

}  // namespace outbox::web
