// The database that `outbox setup` prepares, as its owner sees it.
#pragma once

#include <optional>
#include <string>

#include "store/connection.h"
#include "store/logins.h"
#include "store/url.h"

namespace outbox::setup {

// Whether the URL names a socket and nobody who logs in, so that the server goes by the user's name.
bool is_peer_url(const std::string& url);

// A URL for this machine's only running cluster, where `url` names no port and the usual one has none.
// Otherwise `url`. Throws if there are several.
std::string with_local_port(const std::string& url);

class Database {
 public:
  // Connects, as the user postgres if it is a peer URL. Changes nothing, and throws if Outbox can't run
  // there. The database itself need not exist yet.
  explicit Database(std::string url);

  bool exists() const { return exists_; }
  bool is_local() const { return is_local_; }
  // "the database outbox at db.example.com", for a person.
  std::string describe() const;
  // Holds no password if is_local().
  const std::string& url() const { return url_; }
  // To the cluster's database "postgres" until this one exists.
  store::Connection& owner() { return *owner_; }

  void create();
  // By its real state, and not only its version.
  bool has_current_schema();
  // Empty if the database has no outbox.
  std::string outbox_id();
  bool has_role(const std::string& name);
  // Whether any login or token is an agent's.
  bool has_agent();
  bool has_reviewer_token();

  // Throws unless the owner may make logins.
  void require_createrole();
  // Lets the machine's user `name` log in with the role outbox_ROLE.
  void admit_user(const std::string& name, const std::string& role);
  // With a password. If `name` is taken it gets a number, since another machine may be using that login.
  store::Login create_login(const std::string& name, const std::string& role);

 private:
  void connect(const std::string& url);
  void connect_without_database(const store::ConnectionError& cause);
  void require_suitable();
  bool has_token(const std::string& role);

  std::string url_;
  store::UrlSettings settings_;
  bool is_local_;
  bool exists_ = true;
  std::optional<store::Connection> owner_;
};

}  // namespace outbox::setup
