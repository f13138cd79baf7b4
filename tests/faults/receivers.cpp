#include "receivers.h"

#include <fmt/core.h>

#include <thread>

#include "support/rig.h"

namespace outbox::faults {
namespace {

constexpr std::string_view kMark = "mark=";
// Past the timeout, and well within what a lookup's "no" allows for.
constexpr Duration kLateness = kCallTimeout + 300ms;
// More than a result keeps, and more than a reply rule reads.
constexpr std::size_t kLongBytes = 100'000;
constexpr std::size_t kTooLongBytes = 9'000'000;

constexpr const char* kReplyRule =
    R"(replies = [{ status = "2xx", pointer = "/status", one_of = ["requires_action"], outcome = "unfinished" }])";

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
  for (std::size_t number = 0; number < kRouteNames.size(); ++number) {
    const auto route = static_cast<Route>(number);
    if (!plan_.uses(route)) continue;
    const bool for_scenes = route == Route::reviewed || route == Route::reviewed_keyed;
    toml += test::destination_toml(
        name_of(route),
        route == Route::mail      ? "smtp"
        : route == Route::command ? "command"
                                  : "http",
        fmt::format("hold = \"{}\"\ntimeout = \"{}\"\nconcurrency = {}\n{}\n{}",
                    format_duration(for_scenes ? kSceneHold : plan_.hold), format_duration(kCallTimeout),
                    kConcurrency, for_scenes ? R"(lookalike = { fields = ["subject"] })" : plan_.settings,
                    settings_of(route)));
  }
  return toml;
}

std::string Receivers::settings_of(Route route) const {
  std::string url = fmt::format("url = \"{}/{}\"\n", http_.url(), name_of(route));
  const auto key = [](Duration window) {
    return fmt::format("idempotency = {{ header = \"Idempotency-Key\", window = \"{}\" }}\n",
                       format_duration(window));
  };
  const auto lookup = [&](const std::string& more = "") {
    return fmt::format("lookup = {{ url = \"{}/find/{{outbox.key}}\", settle = \"{}\"{} }}\n", http_.url(),
                       format_duration(kSettle), more);
  };
  // A true lookup may find call after call missing, when kill after kill cuts them off.
  const std::string true_lookup = lookup(", max_resends = 10");
  const std::string wrong_lookup = lookup(fmt::format(", max_resends = {}", kMaxResends));
  switch (route) {
    case Route::keyed:
    case Route::reviewed_keyed:
      return url + key(24h);
    case Route::forgetful:
      return url + key(kShortKeyWindow);
    case Route::payment:
      return url + key(24h) + kReplyRule;
    case Route::lookup:
    case Route::slow:
      return url + true_lookup;
    case Route::odd:
      return url + true_lookup + kReplyRule;
    case Route::lying:
    case Route::blind:
      return url + wrong_lookup;
    case Route::renaming:
      return url + wrong_lookup + kReplyRule;
    case Route::guarded:
      return url + R"(approval = "required")";
    case Route::mail:
      return fmt::format("url = \"{}\"\ntls = \"none\"\nfrom = \"outbox@example.com\"", smtp_.url());
    case Route::command:
      return fmt::format("command = ['/bin/bash', '--norc', '-c', '''{}''', '{}']", kCommandScript,
                         http_.port());
    default:
      return url;
  }
}

Conduct Receivers::take_call(int action) {
  return ledger_.update(action, [&](Entry& entry) {
    const int turn = static_cast<int>(entry.calls.size()) + 1;
    const Conduct conduct = entry.next_conduct.value_or(conduct_for(plan_, action, turn, misbehaving_));
    entry.calls.push_back({WallClock::now(), conduct});
    return conduct;
  });
}

bool Receivers::is_repeat(const sandbox::HttpRequest& request, Route route) {
  const auto key = request.header("idempotency-key");
  if (!key || !(has_lasting_key(route) || route == Route::forgetful)) return false;
  const auto now = WallClock::now();
  const std::lock_guard lock(mutex_);
  const auto [use, is_new] = first_uses_.emplace(*key, now);
  if (route != Route::forgetful || now - use->second <= kShortKeyWindow) return !is_new;
  use->second = now;
  return false;
}

bool Receivers::shows(int action) const {
  const std::vector<Effect> effects = ledger_.read(action).effects;
  if (effects.empty() || is_hidden(plan_, action)) return false;
  return plan_.route_of(action) != Route::slow || WallClock::now() - effects[0].at >= kSettle;
}

sandbox::HttpReply Receivers::reply_after_acting(Conduct conduct, int action) const {
  // What a reply rule looks for comes last.
  const auto body = [&](std::size_t padding) {
    return fmt::format(R"({{"echo": "{}", "status": "{}"}})", std::string(padding, 'x'),
                       is_unfinished(plan_, action) ? "requires_action" : "succeeded");
  };
  const Route route = plan_.route_of(action);
  const bool is_long = (route == Route::odd || route == Route::payment) && plan_.roll(4, "long", action) == 0;
  switch (conduct) {
    case Conduct::answer_500:
      return {.status = 500};
    case Conduct::answer_503:
      return {.status = 503, .headers = {{"Retry-After", "0"}}};
    case Conduct::answer_400:
      return {.status = 400};
    case Conduct::answer_429:
      return {.status = 429};
    case Conduct::not_json:
      return {.status = 201, .body = "<p>Deprecated: a warning of the server's</p>" + body(0)};
    case Conduct::too_long:
      return {.status = 201, .body = body(kTooLongBytes)};
    default:
      return {.body = body(is_long ? kLongBytes : 0),
              .drop = conduct == Conduct::lose_reply,
              .truncate = conduct == Conduct::cut_off};
  }
}

sandbox::HttpReply Receivers::on_request(const sandbox::HttpRequest& request) {
  if (request.method == "GET") {
    const int action = action_of(request.target);
    return shows(action) ? reply_after_acting(Conduct::answer, action) : sandbox::HttpReply{.status = 404};
  }
  const Mark mark = mark_in(request.body);
  const Conduct conduct = take_call(mark.action);
  if (conduct == Conduct::refuse) return {.status = 429};
  if (conduct == Conduct::hang_up) return {.drop = true};
  if (conduct == Conduct::act_late) std::this_thread::sleep_for(kLateness);
  if (!is_repeat(request, plan_.route_of(mark.action))) ledger_.add_effect(mark.action, mark.version);
  tripwire_.reach(Moment::call_arrived);
  if (conduct == Conduct::reply_late) std::this_thread::sleep_for(kLateness);
  return reply_after_acting(conduct, mark.action);
}

void Receivers::on_mail(const sandbox::Mail& mail) {
  const Mark mark = mark_in(mail.data);
  ledger_.add_effect(mark.action, mark.version);
  tripwire_.reach(Moment::call_arrived);
}

sandbox::SmtpReply Receivers::on_smtp_step(const sandbox::SmtpStep& step) {
  if (step.verb == "RCPT") mail_action = action_of(step.argument);
  if (step.verb != "DOT") return {};
  const Conduct conduct = take_call(mail_action);
  if (conduct == Conduct::refuse) return {.text = "451 4.3.0 Try again"};
  if (conduct == Conduct::act_late) std::this_thread::sleep_for(kLateness);
  // SMTP has no answer that leaves it open whether the mail was taken, so the server hangs up instead.
  const bool fails = conduct == Conduct::answer_500 || conduct == Conduct::answer_503;
  return {.stall = conduct == Conduct::reply_late, .drop = fails || conduct == Conduct::lose_reply};
}

}  // namespace outbox::faults
