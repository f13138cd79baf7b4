#include "store/connection.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <libpq-fe.h>
#include <sys/socket.h>
#include <unistd.h>

#include <pqxx/pqxx>

#include "core/crypto.h"
#include "core/text.h"
#include "store/server_report.h"
#include "store/url.h"

// 7.10 replaces exec_params and errorhandler, and deprecates them.
#if PQXX_VERSION_MAJOR * 100 + PQXX_VERSION_MINOR >= 710
#define OUTBOX_PQXX_7_10
#endif

namespace outbox::store {
namespace {

Failure failure_of(std::string_view sqlstate) {
  if (sqlstate == "OB003" || sqlstate == "OB004") return Failure::too_late;
  if (sqlstate.starts_with("OB") || sqlstate.starts_with("22") || sqlstate.starts_with("54")) {
    return Failure::bad_input;
  }
  if (sqlstate == "55P03" || sqlstate == "57014" || sqlstate.starts_with("40")) return Failure::busy;
  return Failure::failed;
}

std::string one_line(std::string_view report) {
  std::vector<std::string> lines;
  for (const std::string_view line : split(report, '\n')) {
    if (!trim(line).empty()) lines.emplace_back(trim(line));
  }
  return join(lines, " ");
}

// The URL as keywords, with bounds on every network wait unless it sets its own.
std::string connection_options(const std::string& url) {
  UrlSettings options = parse_url(url);
  refuse_shifted_password(options);
  options.insert({{"connect_timeout", "10"},
                  {"tcp_user_timeout", "15000"},
                  {"keepalives_idle", "10"},
                  {"keepalives_interval", "3"},
                  {"fallback_application_name", "outbox"}});
  options["client_encoding"] = "UTF8";
  std::string text;
  for (const auto& [name, value] : options) {
    text += fmt::format("{}='{}' ", name, replace_all(replace_all(value, "\\", "\\\\"), "'", "\\'"));
  }
  return text;
}

// What our statements, and the code that reads their answers, take for granted. The timeouts that end a
// session are off, since a command may wait for a person or a job. Those that only fail a statement stay the
// operator's, as does default_transaction_read_only, which is how a database is frozen for a move.
std::string settings_script(std::string_view command, SessionSettings settings, int server_version) {
  settings.insert({{"search_path", "pg_catalog, pg_temp"},
                   {"default_transaction_isolation", "'read committed'"},
                   {"client_min_messages", "notice"},
                   {"standard_conforming_strings", "on"},
                   {"array_nulls", "on"},
                   {"transform_null_equals", "off"},
                   {"quote_all_identifiers", "off"},
                   {"bytea_output", "hex"},
                   {"DateStyle", "ISO"},
                   {"IntervalStyle", "postgres"},
                   {"extra_float_digits", "1"},
                   {"plpgsql.extra_errors", "none"},
                   {"plpgsql.extra_warnings", "none"},
                   {"idle_in_transaction_session_timeout", "0"}});
  if (server_version >= 140000) settings.emplace("idle_session_timeout", "0");
  if (server_version >= 170000) settings.emplace("transaction_timeout", "0");
  std::string script;
  for (const auto& [name, value] : settings) script += fmt::format("{} {} = {};", command, name, value);
  return script;
}

// With `prepared`, `sql` is the name of a prepared statement.
pqxx::result execute(pqxx::transaction_base& work, const std::string& sql, const Values& parameters,
                     bool prepared) {
  std::vector<const char*> texts;
  texts.reserve(parameters.size());
  for (const auto& value : parameters) {
    // libpq would silently cut the value there.
    if (value && value->find('\0') != std::string::npos) {
      throw Error(Failure::bad_input, "the text holds a NUL character, which PostgreSQL can't store");
    }
    texts.push_back(value ? value->c_str() : nullptr);
  }
#if PQXX_VERSION_MAJOR >= 7
  pqxx::params list;
  for (const char* text : texts) text != nullptr ? list.append(pqxx::zview(text)) : list.append();
#else
  const auto list = pqxx::prepare::make_dynamic_params(texts);
#endif
#ifdef OUTBOX_PQXX_7_10
  return prepared ? work.exec(pqxx::prepped(sql), list) : work.exec(sql, list);
#else
  return prepared ? work.exec_prepared(sql, list) : work.exec_params(sql, list);
#endif
}

}  // namespace

// What the server says besides its answers.
struct ServerMessages {
  void take(const char* text) {
    constexpr std::size_t kMostKept = 100;
    ServerReport report = read_report(text);
    if (report.sqlstate == "00000") {
      if (on_notice) on_notice(report.message);
      return;
    }
    // The warning of a cancelled wait for a replica has no SQLSTATE of its own, and is in the server's
    // language. So any warning counts that doesn't say where it comes from.
    if (report.routine.starts_with("SyncRep") || (report.routine.empty() && report.sqlstate == "01000")) {
      unconfirmed = report.message;
    }
    if (warnings.size() < kMostKept) warnings.push_back(std::move(report.message));
  }

  std::vector<std::string> warnings;
  std::optional<std::string> unconfirmed;  // the warning that a commit wasn't confirmed
  std::function<void(const std::string&)> on_notice;
};

// Not in the anonymous namespace, because Connection::State holds one.
#ifdef OUTBOX_PQXX_7_10
class WarningCollector : public ServerMessages {
 public:
  explicit WarningCollector(pqxx::connection& link) : link_(link) {
    link_.set_notice_handler([this](pqxx::zview report) { take(report.c_str()); });
  }
  ~WarningCollector() { link_.set_notice_handler({}); }

 private:
  pqxx::connection& link_;
};
#else
class WarningCollector : public pqxx::errorhandler, public ServerMessages {
 public:
  using pqxx::errorhandler::errorhandler;

  bool operator()(const char* report) noexcept override {
    take(report);
    return true;
  }
};
#endif

// A connection whose reports are verbose, as read_report() needs. For a broken connection libpqxx has only
// words of its own, so last_words() takes the server's from libpq. Call it once, when the connection is no
// longer open.
#if PQXX_VERSION_MAJOR >= 7
class Link : public pqxx::connection {
 public:
  explicit Link(const std::string& options) : pqxx::connection(options) {
    set_verbosity(pqxx::error_verbosity::verbose);
  }

  std::string last_words() {
#ifdef OUTBOX_PQXX_7_10
    const std::unique_ptr<PGconn, decltype(&PQfinish)> raw(std::move(*this).release_raw_connection(),
                                                           PQfinish);
    if (raw) return PQerrorMessage(raw.get());
#endif
    return "";
  }
};
#else
class Link : public pqxx::connection_base {
 public:
  explicit Link(const std::string& options) : connection_base(policy_), policy_(options) {
    init();
    set_verbosity(verbose);
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
    inhibit_reactivation(true);  // 6.4 would reconnect silently, without our locks and settings
#pragma GCC diagnostic pop
  }
  ~Link() {
    close();
  }

  std::string last_words() const {
    return policy_.raw != nullptr ? PQerrorMessage(policy_.raw) : "";
  }

 private:
  struct Policy : pqxx::connect_direct {
    using connect_direct::connect_direct;
    handle do_startconnect(handle old) override { return raw = connect_direct::do_startconnect(old); }
    handle do_disconnect(handle old) noexcept override { return raw = connect_direct::do_disconnect(old); }
    handle raw = nullptr;
  };
  Policy policy_;
};
#endif

SqlError::SqlError(std::string sqlstate, const std::string& message)
    : Error(failure_of(sqlstate), message), sqlstate_(std::move(sqlstate)) {}

struct Connection::State {
  explicit State(const std::string& options)
      : link(options), collector(link), own_socket(fcntl(link.sock(), F_DUPFD_CLOEXEC, 0)) {}
  ~State() { close(own_socket); }

  // Library exceptions end here. Their classes aren't asked, since several lack the SQLSTATE.
  template <typename Work>
  auto guarded(Work&& work) {
    if (lost) throw ConnectionError(*lost);
    try {
      return work();
    } catch (const Error&) {
      throw;
    } catch (const std::exception& error) {
      fail(error);
    }
  }

  [[noreturn]] void fail(const std::exception& error) {
    const bool is_open = link.is_open();
    const std::string words = is_open ? "" : link.last_words();
    ServerReport report = read_report(words.empty() ? error.what() : words);
    if (is_open && report.sqlstate == "25006") {
      report.message +=
          ". The server is a standby, or default_transaction_read_only is on: see `outbox check`";
    }
    if (is_open && !report.sqlstate.empty()) throw SqlError(report.sqlstate, report.message);
    if (is_open && dynamic_cast<const pqxx::failure*>(&error) == nullptr) throw Failed(report.message);
    lost = "lost the database connection: " + report.message;
    throw ConnectionError(*lost);
  }

  // Runs statements, any of which may commit.
  template <typename Work>
  pqxx::result confirmed(Work&& work) {
    collector.unconfirmed.reset();
    pqxx::result result = guarded(std::forward<Work>(work));
    if (collector.unconfirmed) {
      throw UnconfirmedCommit("the database didn't confirm a commit, so a failover may undo it: " +
                              *collector.unconfirmed);
    }
    return result;
  }

  pqxx::result run(const std::string& sql, const Values& parameters) {
    return confirmed([&] {
      const std::string* name = prepared ? &prepared_name(sql) : nullptr;
      pqxx::nontransaction work(link);
      return execute(work, name != nullptr ? *name : sql, parameters, name != nullptr);
    });
  }

  const std::string& prepared_name(const std::string& sql) {
    if (const auto known = prepared->find(sql); known != prepared->end()) return known->second;
    // Named after its text, so that in a session that a pooler swapped, the name means this or nothing.
    std::string name = "s" + hash_of({sql}).substr(0, 32);
    link.prepare(name, sql);
    return (*prepared)[sql] = std::move(name);
  }

  std::optional<std::map<std::string, std::string>> prepared;  // names, by text
  std::string begin = "BEGIN";                                 // the script that begins a transaction
  std::optional<std::string> lost;                             // why the connection is broken
  Link link;
  WarningCollector collector;
  // libpq closes its descriptor when the connection breaks, and the number could then be anyone's.
  int own_socket;
};

Connection::Connection(const std::string& url) {
  const std::string options = connection_options(url);
  try {
    state_ = std::make_unique<State>(options);
  } catch (const std::exception& error) {
    throw ConnectionError("can't connect to the database: " + one_line(error.what()));
  }
}

Connection::Connection(Connection&& other) noexcept = default;
Connection& Connection::operator=(Connection&& other) noexcept = default;
Connection::~Connection() = default;

void Connection::configure(const SessionSettings& more) {
  // A pooler announces a process id of its own. Through one, SET would reach whoever gets the session next.
  if (text("SELECT pg_catalog.pg_backend_pid()") == std::to_string(announced_pid())) {
    configure_session(more);
  } else {
    state_->begin = "BEGIN ISOLATION LEVEL READ COMMITTED;" +
                    settings_script("SET LOCAL", more, state_->link.server_version());
  }
}

void Connection::configure_session(const SessionSettings& more) {
  script(settings_script("SET", more, state_->link.server_version()));
}

std::vector<Values> Connection::query(const std::string& sql, const Values& parameters) {
  std::vector<Values> rows;
  for (const auto& row : state_->run(sql, parameters)) {
    Values& values = rows.emplace_back();
    values.reserve(row.size());
    for (const auto& field : row) {
      values.push_back(field.is_null() ? std::nullopt
                                       : std::optional(std::string(field.c_str(), field.size())));
    }
  }
  return rows;
}

std::string Connection::text(const std::string& sql, const Values& parameters) {
  const pqxx::result rows = state_->run(sql, parameters);
  return rows.empty() || rows.columns() == 0 ? "" : rows[0][0].c_str();
}

Json Connection::json(const std::string& sql, const Values& parameters) {
  const std::string found = text(sql, parameters);
  return found.empty() ? Json() : Json::parse(found);
}

void Connection::script(const std::string& sql) {
  state_->confirmed([&] { return pqxx::nontransaction(state_->link).exec(sql); });
}

void Connection::transaction(const std::function<void()>& work) {
  try {
    script(state_->begin);
    work();
    // After an error that `work` swallowed, COMMIT would roll back and still report success.
    script("SELECT; COMMIT");
  } catch (const ConnectionError&) {
    throw;
  } catch (...) {
    script("ROLLBACK");
    throw;
  }
}

std::string Connection::quote_name(const std::string& identifier) const {
  return state_->guarded([&] { return state_->link.quote_name(identifier); });
}

std::string Connection::quote(const std::string& literal) const {
  return state_->guarded([&] { return state_->link.quote(literal); });
}

std::vector<std::string> Connection::take_warnings() {
  return std::exchange(state_->collector.warnings, {});
}

void Connection::on_notice(std::function<void(const std::string&)> listener) {
  state_->collector.on_notice = std::move(listener);
}

void Connection::prepare_statements() {
  if (!state_->prepared) state_->prepared.emplace();
}

void Connection::listen(const std::string& channel) {
  script("LISTEN " + quote_name(channel));
}

bool Connection::take_notifications() {
  return state_->guarded([&] { return state_->link.get_notifs() > 0; });
}

int Connection::socket() const {
  return state_->own_socket;
}

int Connection::announced_pid() const {
  return state_->link.backendpid();
}

void Connection::interrupt() const {
  shutdown(state_->own_socket, SHUT_RDWR);
}

}  // namespace outbox::store
