#include "scenes.h"

#include <algorithm>
#include <numeric>
#include <stdexcept>
#include <utility>

#include "receivers.h"
#include "support/eventually.h"

namespace outbox::faults {
namespace {

// Well within the time in which a repeat may still turn up.
constexpr Duration kRecentCall = 3s;

// One playing of one scene.
class Play {
 public:
  Play(const Plan& plan, const Cluster& cluster, Ledger& ledger, const test::Web& web, VerbCounts& verbs,
       int first_action)
      : plan_(plan),
        ledger_(ledger),
        web_(web),
        verbs_(verbs),
        agent_(cluster, "agent"),
        rita_(cluster, "rita", verbs),
        sam_(cluster, "sam", verbs),
        actions_(kSceneActions) {
    std::iota(actions_.begin(), actions_.end(), first_action);
  }

  void run(Scene scene) {
    switch (scene) {
      case Scene::approve:
        approve();
        break;
      case Scene::resolve:
        resolve();
        break;
      case Scene::resolve_without_etag:
        resolve_without_etag();
        break;
      case Scene::undo:
        undo();
        break;
      case Scene::undo_after_twin:
        undo_after_twin();
        break;
      case Scene::bulk_stop:
        bulk_stop();
        break;
    }
    set_conduct(Conduct::answer);
    for (const int action : actions_) await_rest(action);
  }

 private:
  // Both see the same actions. Sam holds, edits or cancels the first half, and then the second half while
  // Rita approves them all: singly in one round, and in bulk in another.
  void approve() {
    const std::vector<View> views = enqueue_and_look();
    const auto intervene = [&](std::size_t from, std::size_t to) {
      for (std::size_t place = from; place < to; ++place) hold_edit_or_cancel(views[place]);
    };
    for (const int action : actions_) ledger_.stamp(action, &Entry::approval_asked_at);
    intervene(0, views.size() / 2);
    auto sam = std::async(std::launch::async, intervene, views.size() / 2, views.size());
    if (plan_.roll(2, "in bulk", actions_[0]) == 0) {
      bulk("approve", selection_of(views));
    } else {
      for (const View& view : views) rita_.act("approve", view);
    }
    sam.get();

    // She looks again at some, sees the hold, and overrules it.
    for (const int action : actions_) {
      if (!ledger_.read(action).held || action % 2 == 0) continue;
      const View view = rita_.look(action);
      if (view.state == "needs_approval" && rita_.act("approve", view)) note(action, &Entry::held, false);
    }
  }

  void hold_edit_or_cancel(const View& view) {
    const int action = view.action;
    const auto asked_at = WallClock::now();
    if (action % 3 == 0) {
      if (sam_.act("hold", view)) note(action, &Entry::held);
    } else if (action % 3 == 1) {
      if (sam_.act("cancel", view)) note(action, &Entry::cancelled);
    } else if (sam_.act("edit", view, payload_of(Route::reviewed, action, 2).dump())) {
      // Nobody approves the new text, so it gets a window of its own.
      ledger_.update(action, [&](Entry& entry) {
        entry.edited = true;
        entry.enqueued_at = asked_at;
        entry.approval_asked_at.reset();
      });
    }
  }

  // Both see a doubt, and both find that the call didn't arrive. Rita sends it again: it arrives, and its
  // reply is lost. Then Sam acts on what he found.
  void resolve() {
    set_conduct(Conduct::hang_up);
    for (const View& view : enqueue_and_look()) hurry(rita_, view);
    std::vector<View> views;
    for (const int action : actions_) {
      if (View view = await_rest(action); view.state == "in_doubt") views.push_back(std::move(view));
    }
    set_conduct(Conduct::lose_reply);
    for (const View& view : views) send_again(rita_, view);
    for (const View& view : views) {
      await_rest(view.action);
      send_again(sam_, view);
      const View fresh = await_rest(view.action);
      if (!ledger_.read(view.action).effects.empty()) sam_.act("resolve", fresh, "sent");
    }
  }

  // Rita finds that a call didn't arrive. Outbox's own repeat then does, and its reply is lost. She acts on
  // what she found, with a program that passes no etag.
  void resolve_without_etag() {
    set_conduct(Conduct::hang_up);
    for (const View& view : enqueue_and_look()) hurry(rita_, view);
    for (const int action : actions_) await(action, [&] { return !ledger_.read(action).calls.empty(); });
    set_conduct(Conduct::lose_reply);
    for (const int action : actions_) {
      await(action,
            [&] { return !ledger_.read(action).effects.empty() && rita_.look(action).state != "sending"; });
      if (WallClock::now() - ledger_.read(action).calls.back().at < kRecentCall) {
        send_again(rita_, {.action = action});
      }
    }
  }

  // Rita cancels, and takes it back. For half of them, Sam has meanwhile been told that his own cancel
  // stands.
  void undo() {
    for (const View& view : enqueue_and_look()) {
      if (!rita_.act("cancel", view)) continue;
      const bool by_both = view.action % 2 == 0 && sam_.act("cancel", view);
      const bool undone = rita_.act("uncancel", rita_.look(view.action)).has_value();
      note(view.action, &Entry::cancelled, by_both || !undone);
    }
  }

  // Rita cancels an action. The agent queues the same under another key, and Sam, who sees that the first is
  // cancelled, approves that. Once it has left, Rita undoes her cancel.
  void undo_after_twin() {
    std::vector<View> cancelled;
    for (int place = 0; place < kSceneActions; place += 2) {
      const int action = actions_[place];
      const int twin = action + 1;
      enqueue(action, key_of(action));
      const auto receipt = rita_.act("cancel", rita_.look(action));
      enqueue(twin, key_of(action));
      note(action, &Entry::cancelled, receipt.has_value());
      // Just after a step of the clock, only arming finds the twin. No approval covers a flag that came
      // later.
      const View view = sam_.look(twin);
      note(twin, &Entry::lookalike, !receipt || view.state != "needs_approval" || !hurry(sam_, view));
      if (!ledger_.read(twin).lookalike) cancelled.push_back(receipt.value_or(View()));
    }
    for (const View& view : cancelled) {
      await_rest(view.action + 1);
      if (!rita_.act("uncancel", view) && !rita_.act("uncancel", rita_.look(view.action))) continue;
      ledger_.update(view.action, [&](Entry& entry) {
        entry.cancelled = false;
        entry.twin = view.action + 1;
      });
    }
  }

  // A bulk cancel is confirmed in time, but its batch comes only after the window has ended. The last action
  // is left out of it, and its leaving shows when that is.
  void bulk_stop() {
    std::vector<View> views = enqueue_and_look();
    views.pop_back();
    const Json selection = bulk("cancel", selection_of(views), true)["actions"];
    for (const View& view : views)
      note(view.action, &Entry::stopped, rita_.look(view.action).state == "held");
    await_rest(actions_.back());
    cancel_in_bulk(selection);
  }

  // A frozen dispatcher or a step of the clock can make one cancel time out. That action stays withheld for
  // longer than a scene waits, so Rita tries again, as the report tells her to.
  void cancel_in_bulk(Json selection) {
    const auto none_timed_out = [&] {
      const Json report = bulk("cancel", std::exchange(selection, Json::array()));
      for (const Json& result : report["results"].items()) {
        note(action_of(result["key"].string()), &Entry::cancelled, result["ok"] == true);
        if (result["code"] == "55P03" || result["code"] == "57014") {
          selection.push_back(Json::object({{"key", result["key"]}}));
        } else if (result["ok"] != true && result["code"] != "OB003") {
          throw std::runtime_error("a bulk cancel was refused: " + result.dump());
        }
      }
      return selection.items().empty();
    };
    if (!test::eventually(none_timed_out)) throw std::runtime_error("a bulk cancel kept timing out");
  }

  // Actions with the same subject are lookalikes.
  void enqueue(int action, const std::string& subject = "") {
    const Route route = plan_.route_of(action);
    Json payload = payload_of(route, action, 1);
    if (!subject.empty()) payload.set("subject", subject);
    ledger_.stamp(action, &Entry::enqueued_at);
    agent_.query("SELECT outbox.enqueue($1, $2, $3)", {key_of(action), name_of(route), payload.dump()});
  }

  std::vector<View> enqueue_and_look() {
    std::vector<View> views;
    for (const int action : actions_) {
      enqueue(action);
      views.push_back(rita_.look(action));
    }
    return views;
  }

  bool hurry(Reviewer& reviewer, const View& view) {
    ledger_.stamp(view.action, &Entry::approval_asked_at);
    return reviewer.act("approve", view).has_value();
  }

  void send_again(Reviewer& reviewer, const View& view) {
    const auto failed = reviewer.act("resolve", view, "not_sent");
    const auto requeued = failed ? reviewer.act("requeue", *failed) : std::nullopt;
    if (requeued) hurry(reviewer, *requeued);
  }

  static Json selection_of(const std::vector<View>& views) {
    Json selection = Json::array();
    for (const View& view : views)
      selection.push_back(Json::object({{"key", key_of(view.action)}, {"etag", view.etag}}));
    return selection;
  }

  // The server's first connections after a crash of the database may be dead, which it answers with 503.
  Json bulk(const std::string& verb, const Json& selection, bool begin = false) {
    const Json request = Json::object({{"verb", verb}, {"actions", selection}, {"begin", begin}});
    test::WebReply reply;
    const auto answered = [&] {
      reply = web_.call(web_.reviewer, "POST /v1/bulk", request.dump(), {"Content-Type: application/json"});
      return reply.status != 503;
    };
    if (!test::eventually(answered) || reply.status != 200)
      throw std::runtime_error("a bulk " + verb + " failed: " + reply.body);
    Json answer = reply.json();
    if (begin) return answer;
    verbs_.accepted += static_cast<int>(answer["done"].integer());
    verbs_.refused += static_cast<int>(answer["refused"].integer());
    return answer;
  }

  void await(int action, const std::function<bool()>& condition) {
    if (!test::eventually(condition))
      throw std::runtime_error("a scene's " + key_of(action) + " is still " + rita_.look(action).state);
  }

  View await_rest(int action) {
    View view;
    await(action, [&] {
      view = rita_.look(action);
      return view.state != "held" && view.state != "retrying" && view.state != "sending";
    });
    return view;
  }

  void note(int action, bool Entry::*fact, bool value = true) {
    ledger_.update(action, [&](Entry& entry) { entry.*fact = value; });
  }

  void set_conduct(Conduct conduct) {
    for (const int action : actions_)
      ledger_.update(action, [&](Entry& entry) { entry.next_conduct = conduct; });
  }

  const Plan& plan_;
  Ledger& ledger_;
  const test::Web& web_;
  VerbCounts& verbs_;
  Session agent_;
  Reviewer rita_;
  Reviewer sam_;
  std::vector<int> actions_;
};

}  // namespace

Scenes::Scenes(const Plan& plan, const Cluster& cluster, Ledger& ledger)
    : plan_(plan),
      cluster_(cluster),
      ledger_(ledger),
      proxy_(cluster.port(), unused_tripwire_, [] {}),
      web_(cluster.url("postgres", cluster.port()), cluster.url("web", proxy_.port())) {}

void Scenes::play_up_to(int rounds) {
  const auto has_ended = [](const auto& scene) { return scene.wait_for(0s) == std::future_status::ready; };
  if (started_ >= rounds || !std::all_of(playing_.begin(), playing_.end(), has_ended)) return;
  wait();
  for (int place = 0; place < std::ssize(plan_.scenes); ++place) {
    playing_.push_back(std::async(std::launch::async, [this, place, round = started_] {
      Play(plan_, cluster_, ledger_, web_, verbs_, plan_.first_of_scene(round, place))
          .run(plan_.scenes[place]);
    }));
  }
  ++started_;
}

void Scenes::wait() {
  for (auto& scene : playing_) scene.get();
  playing_.clear();
}

void Scenes::finish() {
  for (wait(); started_ < plan_.rounds; wait()) play_up_to(plan_.rounds);
}

}  // namespace outbox::faults
