// What `outbox setup` does. It looks at the machine and the database, and plans a step for each thing that
// isn't as it should be. It keeps no record of its own, so a run that failed is finished by the next.
//
// The order keeps an upgrade safe: the schema changes first, which stops an older dispatcher from sending,
// and the services restart after that. What is shown only once is made last, so that no failure loses it.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "config/config.h"
#include "setup/database.h"
#include "setup/services.h"

namespace outbox::setup {

struct Step {
  std::string text;  // an order, with no full stop: "Start outbox-web"
  std::function<void()> run;
};

// What the steps have made.
struct Welcome {
  std::string page_url;
  std::optional<std::string> sign_in_link;
  std::optional<store::Login> agent;
};

class Plan {
 public:
  // Changes nothing. Without `owner_url`, the database is the one that the dispatcher uses. If that takes a
  // password, its owner isn't known, and only the services can be seen to.
  Plan(const std::optional<std::string>& owner_url, std::span<const SenderKind> kinds,
       std::function<void(const std::string&)> tell);
  Plan(const Plan&) = delete;
  Plan& operator=(const Plan&) = delete;

  const std::vector<Step>& steps() const { return steps_; }
  const Welcome& welcome() const { return welcome_; }
  const Config& config() const { return config_; }
  // Whether the owner's commands need no URL.
  bool is_local() const { return database_ && database_->is_local(); }

  // Returns once both services are up and a dispatcher is active. Throws Error if that doesn't come about.
  void wait_until_working() const;

 private:
  void add(std::string text, std::function<void()> run);
  void plan_installation();
  void find_database(const std::optional<std::string>& owner_url);
  void plan_secrets(const Service& service);
  void plan_schema();
  void plan_access(const Service& service);
  void plan_start(const Service& service);
  void plan_welcome();

  std::span<const SenderKind> kinds_;
  std::function<void(const std::string&)> tell_;
  Config config_;
  std::optional<Database> database_;
  std::vector<Step> steps_;
  // The services that an earlier step leaves in need of a restart.
  std::vector<const Service*> affected_;
  Welcome welcome_;
};

}  // namespace outbox::setup
