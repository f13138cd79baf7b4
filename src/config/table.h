// Settings over one table of the file. It remembers which names were asked for, so that the rest can be
// refused. The nodes must outlive it. Not thread-safe.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "config/tree.h"
#include "core/sender.h"
#include "core/settings.h"

namespace outbox::config {

class Table final : public Settings {
 public:
  // `full_name` is dotted, and empty for the root.
  Table(const Node& node, std::string file, std::string full_name = {});

  Json value(std::string_view name) const override;
  const Table* table(std::string_view name) const override;
  std::vector<const Settings*> tables(std::string_view name) const override;
  std::shared_ptr<Secret> secret(std::string_view name) const override;
  std::optional<std::string> path(std::string_view name) const override;
  std::string absolute(std::string_view name, std::string written) const override;
  std::vector<std::string> names() const override;
  std::string place(std::string_view name) const override;

  // Looks without making the name known.
  const Node* peek(std::string_view name) const { return node_.find(name); }

  // All that this table and those inside it have handed out, each once.
  std::vector<std::shared_ptr<Secret>> secrets() const;

  // The same without those that another is made from, such as an OAuth client's secret.
  std::vector<std::shared_ptr<Secret>> outermost_secrets() const;

  using OAuthFactory = decltype(SenderKind::create_oauth_secret);
  // Lets secrets be { oauth = ... } here, and in the tables inside that haven't been asked for yet.
  void allow_oauth(OAuthFactory factory) const { oauth_ = factory; }
  // Null where that isn't allowed.
  OAuthFactory oauth() const { return oauth_; }
  // The last part of the table's dotted name.
  const std::string& own_name() const { return node_.name; }

  // Once all is read: throws for a name that nobody asked for, here or further in.
  void refuse_unknown() const;

  // When reading has stopped early, a name that nobody asked for may yet be valid. This throws only for
  // one that is a slip away from a name that was asked for and isn't set.
  void refuse_misspelt() const;

 private:
  [[noreturn]] void refuse_as_misspelling(std::string_view typed, std::string_view name) const;
  const Node* ask(std::string_view name) const;
  bool was_asked(std::string_view name) const;
  std::string full_name_of(std::string_view name) const;
  const Table& inner(const Node& node, const std::string& full_name) const;

  const Node& node_;
  std::string file_;
  std::string full_name_;
  mutable OAuthFactory oauth_ = nullptr;
  mutable std::vector<std::string> asked_;
  mutable std::vector<std::unique_ptr<Table>> inner_;
  mutable std::map<const Node*, std::shared_ptr<Secret>> secrets_;
};

// secrets.cpp
// Checks how the setting `name`, which must be set, is written. Its source is read only on first use.
std::shared_ptr<Secret> secret_setting(const Table& table, std::string_view name);
// Whether it has only the characters that a credential's name may have.
bool is_credential_name(std::string_view name);
// The name in { credential = "NAME" }, if that is set.
std::optional<std::string> credential_setting(const Settings& source);
// Where systemd has put that credential. Throws Error(bad_input) in a process that was given none.
std::string credential_path(const std::string& credential);
// The file that a secret is read from; `config_path` for a password or token that is written in the config.
// Empty if there is none.
std::string file_holding(const Secret& secret, const std::string& config_path);
// The name of the systemd credential that a secret is read from. Empty if there is none.
std::string credential_holding(const Secret& secret);
// Takes off what editors and shells put around a value. Spaces stay: a password may have them. Throws
// Error(bad_input) unless one line is left.
std::string bare_secret(std::string_view text);

}  // namespace outbox::config
