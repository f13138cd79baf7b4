// One request on its way through the server, and the rules on its size. It knows nothing of the library
// that carries it. It belongs to the server's thread, except while a worker runs one of its steps.
#pragma once

#include <optional>

#include "web/server/app.h"
#include "web/server/budget.h"
#include "web/server/lane.h"
#include "web/server/owners.h"

namespace outbox::web {

class Exchange {
 public:
  Exchange(const App& app, Budget& budget, Owners& owners, std::string target)
      : app_(app), budget_(budget), owners_(owners), request_{.target = std::move(target)} {}

  // These run on the server's thread. Each may end the request by setting `response`.
  void read_head(std::string method, Pairs headers);
  void read_body(std::string_view piece);
  // Sets `response` to what can be sent.
  Response& finish();

  // These run on a worker, and don't throw. authenticate() checks the secret, and does nothing else.
  void authenticate(WorkerConnection& connection);
  void answer(WorkerConnection& connection);
  void fetch_more(WorkerConnection& connection);
  // Called instead of one of those, if no worker became free in time.
  void give_up();

  // The body may be large, so it is read only once authenticate() has accepted the caller.
  bool large() const { return large_; }
  const std::string& secret() const { return admission_.secret; }
  // Whose turn answer() takes. Until it is known who is calling, that is the turn for authenticate().
  Turn turn() const;
  bool knows_caller() const { return secret().empty() || owner_; }

  std::optional<Response> response;
  // Whether `response` stopped short of its end.
  bool broken = false;

 private:
  void attempt(const std::function<void()>& step);

  const App& app_;
  Budget& budget_;
  Owners& owners_;
  Request request_;
  Admission admission_;
  std::optional<Owner> owner_;
  std::optional<Budget::Share> share_;
  bool large_ = false;
};

}  // namespace outbox::web
