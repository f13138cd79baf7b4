#include "receivers.h"

#include <fmt/core.h>

#include <algorithm>
#include <thread>

#include "support/rig.h"

namespace outbox::faults {
namespace {

constexpr std::string_view kMark = "mark=";
// Past the timeout, and well within what a lookup's "no" allows for.
constexpr Duration kLateness = kCallTimeout + 300ms;

// Hands its input to the HTTP server, whose port is $0.
constexpr const char* kCommandScript = R"(
IFS= read -r -d "" body
exec 3<>"/dev/tcp/127.0.0.1/$0" || exit 75
printf -v request "POST /command HTTP/1.1\r\nContent-Length: %d\r\n\r\n%s" "${#body}" "$body"
echo -n "$request" >&3
read -r _ status _ <&3
case $status in 200) exit 0 ;; 429) exit 75 ;; *) exit 1 ;; esac
)";

struct Mark {
  int action;
  int version;
};

Mark mark_in(const std::string& text) {
  const std::string mark = text.substr(text.find(kMark) + kMark.size(), 20);
  return {std::stoi(mark), std::stoi(mark.substr(mark.find('.') + 1))};
}

// The action of the mail that this thread's connection is taking.
thread_local int mail_action = 0;

}  // namespace

Json payload_of(Route route, int action, int version) {
  const std::string mark = fmt::format("{}{}.{}", kMark, action, version);
  if (route != Route::mail) return Json::object({{"text", mark}});
  return Json::object({{"to", key_of(action) + "@example.com"}, {"subject", mark}, {"text", "Hello"}});
}

Receivers::Receivers(const Plan& plan, Ledger& ledger, Tripwire& tripwire)
    : plan_(plan),
      ledger_(ledger),
      tripwire_(tripwire),
      misbehaving_(plan.bad_replies),
      http_([this](const sandbox::HttpRequest& request) { return on_request(request); }),
      smtp_([this](const sandbox::Mail& mail) { on_mail(mail); },
            [this](const sandbox::SmtpStep& step) { return on_smtp_step(step); }) {}

std::string Receivers::destinations() const {
  std::string toml;
  const auto add = [&](Route route, const std::string& kind, const std::string& settings) {
    if (plan_.shares.at(static_cast<std::size_t>(route)) == 0) return;
    toml += test::destination_toml(
        name_of(route), kind,
        fmt::format("hold = \"{}\"\ntimeout = \"{}\"\nconcurrency = {}\n{}\n{}", format_duration(plan_.hold),
                    format_duration(kCallTimeout), kConcurrency, plan_.settings, settings));
  };
  const auto add_http = [&](Route route, const std::string& settings) {
    add(route, "http", fmt::format("url = \"{}/{}\"\n{}", http_.url(), name_of(route), settings));
  };
  add_http(Route::keyed, R"(idempotency = { header = "Idempotency-Key", window = "24h" })");
  add_http(Route::lookup, R"(lookup = { settle = "2s", url = ")" + http_.url() + R"(/find/{outbox.key}" })");
  add_http(Route::plain, "");
  add_http(Route::guarded, R"(approval = "required")");
  add(Route::mail, "smtp",
      fmt::format("url = \"{}\"\ntls = \"none\"\nfrom = \"outbox@example.com\"", smtp_.url()));
  add(Route::command, "command",
      fmt::format("command = ['/bin/bash', '--norc', '-c', '''{}''', '{}']", kCommandScript, http_.port()));
  return toml;
}

Receivers::Conduct Receivers::conduct_for(int action) {
  return ledger_.update(action, [&](Entry& entry) {
    const int turn = ++entry.requests;
    if (!misbehaving_) return Conduct::answer;
    if (plan_.roll(100, "refuse", action, turn) == 0) return Conduct::refuse;
    // A late call blocks a thread, so a run has about forty however long it is.
    const int late = plan_.roll(std::max(plan_.actions / 20, 100), "late", action, turn);
    if (late > 1 && plan_.roll(200, "lose", action, turn) != 0) return Conduct::answer;
    entry.reply_spoilt = true;
    if (late > 1) return Conduct::lose_reply;
    return late == 0 ? Conduct::reply_late : Conduct::act_late;
  });
}

bool Receivers::is_repeat(const sandbox::HttpRequest& request) {
  const auto key = request.header("idempotency-key");
  const std::lock_guard lock(mutex_);
  return request.target == "/keyed" && key && !idempotency_keys_.insert(*key).second;
}

sandbox::HttpReply Receivers::on_request(const sandbox::HttpRequest& request) {
  if (request.method == "GET") {
    return {.status = ledger_.read(action_of(request.target)).effects.empty() ? 404 : 200, .body = "{}"};
  }
  const Mark mark = mark_in(request.body);
  const Conduct conduct = conduct_for(mark.action);
  if (conduct == Conduct::refuse) return {.status = 429};
  if (conduct == Conduct::act_late) std::this_thread::sleep_for(kLateness);
  if (!is_repeat(request)) ledger_.add_effect(mark.action, mark.version);
  tripwire_.reach(Moment::call_arrived);
  if (conduct == Conduct::reply_late) std::this_thread::sleep_for(kLateness);
  return {.body = "{}", .drop = conduct == Conduct::lose_reply};
}

void Receivers::on_mail(const sandbox::Mail& mail) {
  const Mark mark = mark_in(mail.data);
  ledger_.add_effect(mark.action, mark.version);
  tripwire_.reach(Moment::call_arrived);
}

sandbox::SmtpReply Receivers::on_smtp_step(const sandbox::SmtpStep& step) {
  if (step.verb == "RCPT") mail_action = action_of(step.argument);
  if (step.verb != "DOT") return {};
  const Conduct conduct = conduct_for(mail_action);
  if (conduct == Conduct::refuse) return {.text = "451 4.3.0 Try again"};
  if (conduct == Conduct::act_late) std::this_thread::sleep_for(kLateness);
  return {.stall = conduct == Conduct::reply_late, .drop = conduct == Conduct::lose_reply};
}

}  // namespace outbox::faults
