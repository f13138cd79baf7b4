#include "engine/read_relay.h"

#include <poll.h>
#include <sys/eventfd.h>

#include <algorithm>
#include <array>
#include <list>
#include <map>
#include <system_error>

#include "engine/tool_call.h"
#include "os/log.h"
#include "store/tools.h"

namespace outbox::engine {
namespace {

// How often it looks for requests that no notification has announced, and how often it tries to connect.
constexpr Duration kRelayPollGap = 250ms;
constexpr Duration kRelayReconnectGap = 1s;
// How long a list stands if nobody asks for it, and how long a failure to get one does.
constexpr Duration kListLifetime = 10min;
constexpr Duration kFailedListLifetime = 30s;

}  // namespace

struct ReadRelay::Assignment {
  std::string database_url;
  std::int64_t epoch = 0;
  std::vector<Destination> destinations;  // those that have tools
};

// All that only the relay's thread touches.
class ReadRelay::Loop {
 public:
  explicit Loop(ReadRelay& relay) : relay_(relay) {}

  void run() {
    while (!relay_.ending_) {
      try {
        advance(relay_.assignment());
        database_problem_.clear();
      } catch (const std::exception& error) {
        disconnect();
        if (relay_.assignment() && std::exchange(database_problem_, error.what()) != error.what()) {
          log::warning("no reads are served for now: {}", error.what());
        }
      }
      wait();
    }
  }

 private:
  struct Listing {
    std::shared_ptr<Sender> sender;
    std::vector<std::string> request_ids;
    std::unique_ptr<ToolCall> call;
  };

  struct Read {
    std::string destination;
    std::string id;
    std::unique_ptr<ToolCall> call;
  };

  struct Server {
    std::weak_ptr<Sender> sender;  // a reload brings a new one
    os::Instant list_again_at;
    std::string problem;
  };

  void advance(const std::shared_ptr<const Assignment>& assignment) {
    if (assignment && (!connection_ || url_ != assignment->database_url)) connect(assignment->database_url);
    if (connection_) connection_->take_notifications();
    answer_finished_reads();
    drop_outdated_listings(assignment.get());
    if (!assignment) {
      if (reads_.empty()) disconnect();
      return;
    }
    for (const Destination& destination : assignment->destinations)
      end_listing(destination, assignment->epoch);
    const Json waiting = store::waiting_reads(*connection_, assignment->epoch);
    for (const Destination& destination : assignment->destinations) {
      begin_listing(destination, waiting[destination.name]);
    }
    // One that came during a statement is no longer in the socket.
    if (connection_->take_notifications()) relay_.wake();
  }

  void connect(const std::string& url) {
    disconnect();
    connection_.emplace(url);
    watch_.emplace(relay_.watchdog_, *connection_);
    store::prepare_for_reads(*connection_);
    url_ = url;
  }

  void disconnect() {
    watch_.reset();
    connection_.reset();
  }

  void wait() {
    std::array watched{pollfd{.fd = relay_.wakeup_.get(), .events = POLLIN},
                       pollfd{.fd = connection_ ? connection_->socket() : -1, .events = POLLIN}};
    const Duration gap = connection_ ? kRelayPollGap : kRelayReconnectGap;
    poll(watched.data(), watched.size(), static_cast<int>(gap.count()));
    eventfd_t wakeups = 0;
    if (watched[0].revents != 0) eventfd_read(relay_.wakeup_.get(), &wakeups);
  }

  void answer_finished_reads() {
    for (auto read = reads_.begin(); read != reads_.end();) {
      if (!read->call->done()) {
        ++read;
        continue;
      }
      try {
        if (connection_) answer(*connection_, *read);
      } catch (const store::SqlError& refusal) {
        // Its words may quote the answer.
        store::fail_reads(*connection_, {read->id},
                          fmt::format("the database didn't take the answer ({})", refusal.sqlstate()));
      }
      read = reads_.erase(read);
    }
  }

  static void answer(store::Connection& connection, const Read& read) {
    if (const auto& error = read.call->error()) return store::fail_reads(connection, {read.id}, *error);
    store::answer_read(connection, read.id, read.call->result());
  }

  // A list from before a reload decides nothing. Its requests still wait, and get a list from the new server.
  void drop_outdated_listings(const Assignment* assignment) {
    listings_.remove_if([&](const Listing& listing) {
      return listing.call->done() &&
             (assignment == nullptr ||
              std::ranges::count(assignment->destinations, listing.sender, &Destination::sender) == 0);
    });
  }

  std::list<Listing>::iterator listing_of(const Destination& destination) {
    return std::ranges::find(listings_, destination.sender, &Listing::sender);
  }

  // One list serves all requests that are waiting when it is asked for, as far as there is room to run them.
  void begin_listing(const Destination& destination, const Json& waiting) {
    if (listing_of(destination) != listings_.end()) return;
    auto room = kMostReadsAtOnce - std::ranges::count(reads_, destination.name, &Read::destination);
    std::vector<std::string> ids;
    for (const Json& request : waiting.items()) {
      if (request["is_list"] == true || room-- > 0) ids.push_back(request["id"].string());
    }
    Server& server = servers_[destination.name];
    const bool is_fresh =
        server.sender.lock() == destination.sender && os::BootClock::now() < server.list_again_at;
    if (ids.empty() && is_fresh) return;
    listings_.push_back(
        {destination.sender, std::move(ids), ToolCall::list(destination.sender, [this] { relay_.wake(); })});
  }

  void end_listing(const Destination& destination, std::int64_t epoch) {
    const auto found = listing_of(destination);
    if (found == listings_.end() || !found->call->done()) return;
    const Listing listing = std::move(*found);
    listings_.erase(found);
    std::optional<std::string> problem = listing.call->error();
    try {
      if (!problem) begin_reads(destination, epoch, listing);
    } catch (const store::SqlError& refusal) {
      problem = fmt::format("the database didn't take the list: {}", refusal.what());
    }
    if (problem) {
      store::fail_reads(*connection_, listing.request_ids, "the server's tools can't be listed: " + *problem);
    }
    note_listing(destination, problem.value_or(""));
  }

  void begin_reads(const Destination& destination, std::int64_t epoch, const Listing& listing) {
    // The timeout bounds the start of a server, and then again the call.
    const Duration lifetime = 2 * destination.description.timeout + 5s;
    const store::ToolListing listed{.destination = destination.name,
                                    .rules = destination.description.shape["tools"],
                                    .tools = listing.call->result(),
                                    .request_ids = listing.request_ids};
    for (store::TakenRead& read : store::take_reads(*connection_, epoch, listed, lifetime)) {
      reads_.push_back({destination.name, read.id,
                        ToolCall::read(listing.sender, std::move(read.tool), std::move(read.arguments),
                                       [this] { relay_.wake(); })});
    }
  }

  void note_listing(const Destination& destination, const std::string& problem) {
    Server& server = servers_[destination.name];
    server.sender = destination.sender;
    server.list_again_at = os::BootClock::now() + (problem.empty() ? kListLifetime : kFailedListLifetime);
    if (std::exchange(server.problem, problem) == problem) return;
    if (problem.empty()) return log::info("the tools of {} are listed again", destination.name);
    log::warning("the tools of {} can't be listed, so its reads fail: {}", destination.name, problem);
  }

  ReadRelay& relay_;
  std::string url_;
  std::optional<store::Connection> connection_;
  std::optional<Watchdog::Watch> watch_;
  std::string database_problem_;
  std::map<std::string, Server> servers_;
  std::list<Listing> listings_;
  std::list<Read> reads_;
};

ReadRelay::ReadRelay() : wakeup_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
  if (!wakeup_) os::throw_errno("create", "an event descriptor");
}

ReadRelay::~ReadRelay() {
  ending_ = true;
  watchdog_.interrupt();
  wake();
  if (thread_.joinable()) thread_.join();
}

void ReadRelay::serve(const std::string& database_url, std::int64_t epoch,
                      const std::vector<Destination>& destinations) {
  // Whatever ended the last epoch may have left this connection hanging too.
  if (std::exchange(last_epoch_, epoch) != epoch) watchdog_.interrupt();
  Assignment next{.database_url = database_url, .epoch = epoch};
  std::ranges::copy_if(destinations, std::back_inserter(next.destinations), has_tools);
  if (next.destinations.empty()) return suspend();
  assign(std::make_shared<const Assignment>(std::move(next)));
  try {
    if (!thread_.joinable()) thread_ = std::thread([this] { Loop(*this).run(); });
  } catch (const std::system_error& error) {
    log::error("no reads are served until a reload, since their thread can't be started: {}", error.what());
  }
}

void ReadRelay::assign(std::shared_ptr<const Assignment> next) {
  const std::lock_guard lock(mutex_);
  assignment_.swap(next);
  if (assignment_) wake();
}

std::shared_ptr<const ReadRelay::Assignment> ReadRelay::assignment() {
  const std::lock_guard lock(mutex_);
  return assignment_;
}

void ReadRelay::wake() {
  eventfd_write(wakeup_.get(), 1);
}

}  // namespace outbox::engine
