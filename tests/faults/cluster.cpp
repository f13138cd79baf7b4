#include "cluster.h"

#include <fmt/core.h>

#include <stdexcept>

#include "store/migrate.h"
#include "support/eventually.h"
#include "support/replica.h"

namespace outbox::faults {
namespace {

// The machine itself never crashes here, so what PostgreSQL has handed to the kernel is safe without fsync.
// A crash does lose commits that weren't synchronous.
sandbox::Postgres::Settings server_settings() {
  return {{"fsync", "off"},
          {"full_page_writes", "off"},
          {"synchronous_commit", "off"},
          {"max_wal_size", "64MB"},
          {"wal_keep_size", "256MB"}};
}

}  // namespace

Cluster::Cluster(bool steppable_clock)
    : first_(std::make_unique<sandbox::Postgres>(folder_.file("first"), server_settings())),
      primary_(first_.get()),
      port_(first_->port()) {
  if (steppable_clock) primary_clock_ = std::make_unique<test::SteppedClock>(*first_);
  store::Connection admin(first_->url());
  store::migrate(admin);
  for (const std::string role : {"agent", "reviewer", "dispatcher", "web"})
    first_->create_login(role, "IN ROLE outbox_" + role);
  for (const char* person : {"rita", "sam"}) first_->create_login(person, "IN ROLE outbox_reviewer");
}

std::string Cluster::url(const std::string& login, int port) const {
  return fmt::format("postgresql://{}:{}@127.0.0.1:{}/postgres?sslmode=disable", login,
                     first_->password(login), port);
}

void Cluster::add_replica() {
  replica_ = std::make_unique<sandbox::Postgres>(
      test::base_backup(*primary_, folder_.file(fmt::format("replica-{}", ++replicas_))), server_settings());
  if (!primary_clock_) return;
  replica_clock_ = std::make_unique<test::SteppedClock>(*replica_);
  replica_clock_->step(primary_clock_->offset());
}

void Cluster::stop_replication() {
  store::Connection admin(replica_->url());
  admin.script("ALTER SYSTEM SET primary_conninfo = ''");
  admin.script("SELECT pg_reload_conf()");
  if (!test::eventually([&] { return admin.query("SELECT 1 FROM pg_stat_wal_receiver").empty(); })) {
    throw std::runtime_error("the replica goes on streaming");
  }
}

void Cluster::fail_over() {
  primary_->crash();
  if (store::Connection(replica_->url()).text("SELECT pg_promote()") != "t") {
    throw std::runtime_error("the replica wasn't promoted");
  }
  primary_clock_ = std::move(replica_clock_);
  promoted_ = std::move(replica_);
  primary_ = promoted_.get();
  port_ = primary_->port();
}

std::vector<store::Values> Session::query(const std::string& sql, const store::Values& parameters) {
  std::vector<store::Values> rows;
  std::string problem;
  const bool answered = test::eventually([&] {
    try {
      if (!connection_) connection_.emplace(cluster_.url(login_, cluster_.port()));
      rows = connection_->query(sql, parameters);
      return true;
    } catch (const store::SqlError& error) {
      // Deadlocks, locks and shutdowns pass.
      const std::string kind = error.sqlstate().substr(0, 2);
      if (kind != "40" && kind != "55" && kind != "57") throw;
      problem = error.what();
    } catch (const store::ConnectionError& error) {
      problem = error.what();
    }
    connection_.reset();
    return false;
  });
  if (!answered) throw std::runtime_error(sql + ": " + problem);
  return rows;
}

std::string Session::text(const std::string& sql, const store::Values& parameters) {
  const auto rows = query(sql, parameters);
  return rows.empty() ? "" : rows[0][0].value_or("");
}

bool Session::attempt(const std::string& sql, const store::Values& parameters) {
  try {
    query(sql, parameters);
    return true;
  } catch (const store::SqlError& error) {
    if (error.sqlstate() != "OB003" && error.sqlstate() != "OB004") throw;
    return false;
  }
}

}  // namespace outbox::faults
