// A destination with a lookup that can be wrong, and ways to crash its dispatcher and damage its journal.
#pragma once

#include <algorithm>
#include <atomic>
#include <csignal>
#include <filesystem>
#include <fstream>

#include "core/text.h"
#include "fixture.h"

namespace outbox::test {

class EvidenceTest : public EngineTest {
 protected:
  static constexpr const char* kOpen = R"({"status": "open"})";

  ~EvidenceTest() override {
    if (!Database::server().running()) Database::server().start();
  }

  // A "no" counts 9 s after the gate, unless `more` lengthens that.
  std::string with_lookup(const std::string& more = "") const {
    const std::string settle = more.find("settle") == std::string::npos ? "lookup.settle = '0s'\n" : "";
    return "timeout = '3s'\nlookup.url = '" + index.url() + "/{key}'\n" + settle + more + "\n";
  }

  // The keys that start with "lost" get no reply to their first `times` calls.
  void lose_replies(int times = 1) {
    respond = [times](const std::string& key, int count) {
      return sandbox::HttpReply{.drop = key.starts_with("lost") && count <= times};
    };
  }

  // The keys that start with "slow" get `first` once the latch opens, and `later` after that.
  void answer_late(const sandbox::HttpReply& first, const sandbox::HttpReply& later = {}) {
    respond = [this, first, later](const std::string& key, int count) {
      if (!key.starts_with("slow")) return sandbox::HttpReply{};
      latch.wait();
      return count == 1 ? first : later;
    };
  }

  void start_slow_call(const std::string& settings) {
    daemon = start_with(settings);
    enqueue("slow", "api");
    ASSERT_TRUE(arrivals.wait_for("slow"));
  }

  void end_dispatcher(int signal = SIGKILL) {
    daemon->signal(signal);
    daemon->wait();
  }

  // Afterwards only the journal has the reply to "slow".
  void crash_before_the_record(const std::string& settings) {
    start_slow_call(settings);
    Database::server().crash();
    latch.open();
    ASSERT_TRUE(eventually([&] { return journalled_outcomes() > 0; }));
    end_dispatcher();
    Database::server().start();
  }

  std::vector<std::string> journal_files(const std::string& extension) const {
    std::vector<std::string> paths;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(state_dir())) {
      if (entry.path().extension() == extension) paths.push_back(entry.path());
    }
    return paths;
  }

  std::string journal_text() const {
    std::string text;
    for (const std::string& path : journal_files(".log")) text += os::read_file(path, 1U << 24U);
    return text;
  }

  int journalled_outcomes() const {
    const std::string text = journal_text();
    const auto is_end = [](std::string_view line) {
      return line.starts_with(R"(["end")") && !line.ends_with(R"("refused"])");
    };
    return static_cast<int>(std::ranges::count_if(split(text, '\n'), is_end));
  }

  // In place, so that each file stays the one that was written.
  void lose_last_lines(int lines) const {
    for (const std::string& path : journal_files(".log")) {
      std::string text = os::read_file(path, 1U << 24U);
      for (int n = 0; n < lines && !text.empty(); ++n) text.resize(text.rfind('\n'));
      std::filesystem::resize_file(path, text.size());
    }
  }

  void lose_journalled_replies() const {
    for (const std::string& path : journal_files(".replies")) std::filesystem::remove(path);
  }

  // Starts a dispatcher that has to do without the journal, until bring_journal_back() starts one that has
  // it.
  void start_without_journal() {
    std::filesystem::rename(state_dir(), file("journal"));
    daemon = start();
  }

  void bring_journal_back() {
    end_dispatcher(SIGTERM);
    std::filesystem::remove_all(state_dir());
    std::filesystem::rename(file("journal"), state_dir());
    daemon = start();
  }

  void back_up() { ASSERT_EQ(run_tool("pg_dump", database(), {"--format=custom", "--file"}).err, ""); }
  void restore() { ASSERT_EQ(run_tool("pg_restore", database(), {"--clean", "--if-exists"}).err, ""); }

  std::string events_of(const std::string& key) {
    return sql("SELECT string_agg(type, ' ' ORDER BY id) FROM outbox.events WHERE key = $1", {key});
  }

  std::unique_ptr<Daemon> daemon;
  Arrivals questions;
  // True: the lookup finds what has arrived, but for the keys that start with "lost". False: it finds
  // nothing.
  std::atomic<bool> index_works = false;
  sandbox::HttpReceiver index{[this](const sandbox::HttpRequest& request) {
    const std::string key = request.target.substr(1, request.target.find('?') - 1);
    const bool found = index_works && !key.starts_with("lost") && arrivals.count(key) > 0;
    questions.add(key);
    return sandbox::HttpReply{.status = found ? 200 : 404, .body = key.ends_with("open") ? kOpen : "{}"};
  }};
};

}  // namespace outbox::test
