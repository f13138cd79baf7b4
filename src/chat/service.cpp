#include "chat/service.h"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <mutex>
#include <stop_token>
#include <thread>

#include "chat/poster.h"
#include "chat/retries.h"
#include "chat/slack.h"
#include "chat/telegram.h"
#include "core/crypto.h"
#include "os/log.h"

namespace outbox::chat {
namespace {

// SQL keeps a lease for 30 seconds. This process counts on less, so that two never poll at once.
constexpr Duration kLeaseTime = 25s;
constexpr Duration kRenewLeaseAfter = 4s;

// False if a stop came first.
bool rest(const std::stop_token& stop, Duration length) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, stop, length, [] { return false; });
  return !stop.stop_requested();
}

}  // namespace

class Service::Chat {
 public:
  Chat(const ChatConfig& config, const std::string& database_url)
      : chat_{config.name, config.channel},
        posting_database_(database_url),
        listening_database_(database_url) {
    if (config.name == "slack") {
      provider_ = std::make_unique<Slack>(config);
    } else {
      provider_ = make_telegram(config, [this] { return holds_lease(); });
    }
  }

  Provider& provider() const { return *provider_; }

  void post_cards(const std::stop_token& stop, const std::string& page_url) {
    Poster poster(chat_, page_url, *provider_, posting_database_,
                  [&] { return !stop.stop_requested() && renew_lease(); });
    // Each part fails and waits by itself, so a card that can't be edited delays no new one.
    do {
      leasing_.attempt([&] { renew_lease(); });
      if (!holds_lease()) continue;
      posting_.attempt([&] {
        if (!account_) throw Failed(secret_problem_);
        poster.post_new_cards();
      });
      if (account_) editing_.attempt([&] { poster.edit_stale_cards(); });
    } while (rest(stop, poster.end_round()));
    release_lease();
  }

  void listen(const std::stop_token& stop) {
    do {
      listening_.attempt([&] { provider_->listen(listening_database_); });
    } while (rest(stop, listening_.problem() ? 250ms : 0ms));
  }

  void cut_hung_connections() {
    posting_database_.cut_if_hung();
    listening_database_.cut_if_hung();
  }

 private:
  bool holds_lease() const { return os::BootClock::now() < leased_until_.load(); }

  // The lease also carries what is wrong, for `status`. A standby asks for it just as often.
  bool renew_lease() {
    store::OptionalText problem;
    for (const Retries* part : {&posting_, &listening_, &editing_}) {
      if (!problem) problem = part->problem();
    }
    if (os::BootClock::now() < next_renewal_ && problem == reported_) return holds_lease();
    read_account();
    const os::Instant asked_at = os::BootClock::now();
    const Json granted = posting_database_.as_server([&](store::Connection& database) {
      return store::lease_chat(database, chat_, holder_, account_, problem);
    });
    if (granted.boolean() && !holds_lease()) log::info("{}: this process posts the cards", chat_.name);
    leased_until_ = granted.boolean() ? asked_at + kLeaseTime : os::Instant();
    next_renewal_ = asked_at + (granted.boolean() ? kRenewLeaseAfter : 1s);
    reported_ = problem;
    return granted.boolean();
  }

  void read_account() {
    try {
      account_ = provider_->account();
    } catch (const Error& error) {
      account_.reset();
      secret_problem_ = error.what();
    }
  }

  void release_lease() {
    if (!holds_lease()) return;
    leased_until_ = os::Instant();
    leasing_.attempt([&] {
      posting_database_.as_server([&](store::Connection& database) {
        store::release_chat(database, chat_, holder_);
        return Json();
      });
    });
  }

  const store::Chat chat_;
  const std::string holder_ = to_hex(random_bytes(16));
  web::WorkerConnection posting_database_;
  web::WorkerConnection listening_database_;
  std::unique_ptr<Provider> provider_;
  Retries leasing_{chat_.name, "no cards are posted"};
  Retries posting_{chat_.name, "posting fails"};
  Retries editing_{chat_.name, "updating fails"};
  Retries listening_{chat_.name, "taps can't be received"};
  std::atomic<os::Instant> leased_until_{};

  // These belong to the posting thread.
  os::Instant next_renewal_;
  store::OptionalText reported_;
  store::OptionalText account_;
  std::string secret_problem_;
};

// They are joined from the last to the first, so the watchdog can still free a thread from a frozen database.
struct Service::Threads {
  std::jthread watchdog;
  std::vector<std::jthread> workers;
};

Service::Service(const std::vector<ChatConfig>& chats, const std::string& database_url)
    : threads_(std::make_unique<Threads>()) {
  for (const ChatConfig& config : chats) chats_.emplace_back(config, database_url);
}

Service::~Service() {
  for (std::jthread& worker : threads_->workers) worker.request_stop();
}

void Service::start(const std::string& page_url) {
  if (chats_.empty()) return;
  threads_->watchdog = std::jthread([this](const std::stop_token& stop) {
    while (rest(stop, 1s)) std::ranges::for_each(chats_, &Chat::cut_hung_connections);
  });
  for (Chat& chat : chats_) {
    threads_->workers.emplace_back(
        [&chat, page_url](const std::stop_token& stop) { chat.post_cards(stop, page_url); });
    threads_->workers.emplace_back([&chat](const std::stop_token& stop) { chat.listen(stop); });
  }
}

web::Response Service::answer_slack(const web::Request& request, web::WorkerConnection& database) const {
  for (const Chat& chat : chats_) {
    if (auto* slack = dynamic_cast<Slack*>(&chat.provider())) return slack->answer(request, database);
  }
  throw web::Refusal(404, "this server's config has no [chat.slack]");
}

}  // namespace outbox::chat
