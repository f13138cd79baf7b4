#include "store/connection.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <libpq-fe.h>
#include <sys/socket.h>
#include <unistd.h>

#include <map>
#include <pqxx/pqxx>

#include "core/crypto.h"
#include "core/text.h"

// 7.10 replaces exec_params and errorhandler, and deprecates them.
#if PQXX_VERSION_MAJOR * 100 + PQXX_VERSION_MINOR >= 710
#define OUTBOX_PQXX_7_10
#endif

namespace outbox::store {
namespace {

Failure failure_of(std::string_view sqlstate) {
  if (sqlstate == "OB003" || sqlstate == "OB004") return Failure::too_late;
  if (sqlstate.starts_with("OB") || sqlstate.starts_with("22")) return Failure::bad_input;
  if (sqlstate == "55P03" || sqlstate == "57014" || sqlstate.starts_with("40")) return Failure::busy;
  return Failure::failed;
}

// Keeps the message and the hint. The other lines may quote the statement's data.
std::string message_of(std::string_view report) {
  const auto lines = split(report, '\n');
  const std::size_t label = lines.front().find(":  ");
  std::string message(lines.front().substr(label == std::string_view::npos ? 0 : label + 3));
  for (const std::string_view line : lines) {
    if (line.starts_with("HINT:  ")) message.append(". ").append(line.substr(7));
  }
  return message;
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
  // libpq's complaints about a malformed URL quote it, password and all.
  const std::unique_ptr<PQconninfoOption, decltype(&PQconninfoFree)> given(
      PQconninfoParse(url.c_str(), nullptr), PQconninfoFree);
  std::map<std::string, std::string> options{{"connect_timeout", "10"},
                                             {"tcp_user_timeout", "15000"},
                                             {"keepalives_idle", "10"},
                                             {"keepalives_interval", "3"},
                                             {"fallback_application_name", "outbox"}};
  for (const PQconninfoOption* option = given.get(); option != nullptr && option->keyword != nullptr;
       ++option) {
    if (option->val != nullptr) options[option->keyword] = option->val;
  }
  const auto holds = [&](const char* name, const char* characters) {
    return options.contains(name) && options[name].find_first_of(characters) != std::string::npos;
  };
  // A stray @ or / in a password shifts a part of it into these, which later errors would show.
  const bool shifted = (holds("host", "@") && !options["host"].starts_with('@') && !holds("host", "/")) ||
                       holds("dbname", "@") ||
                       options["port"].find_first_not_of("0123456789,") != std::string::npos;
  if (!given || shifted) {
    throw Error(Failure::bad_input,
                "the database URL is malformed: write it like postgresql://USER:PASSWORD@HOST:PORT/NAME, "
                "with special characters percent-encoded");
  }
  options["client_encoding"] = "UTF8";
  std::string text;
  for (const auto& [name, value] : options) {
    if (value.empty()) continue;
    text += fmt::format("{}='{}' ", name, replace_all(replace_all(value, "\\", "\\\\"), "'", "\\'"));
  }
  return text;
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
  void take(const char* report) {
    constexpr std::size_t kMostKept = 100;
    if (std::string_view(report).starts_with("NOTICE")) {
      if (on_notice) on_notice(message_of(report));
    } else if (warnings.size() < kMostKept) {
      warnings.push_back(message_of(report));
    }
  }

  std::vector<std::string> warnings;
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

SqlError::SqlError(std::string sqlstate, const std::string& message)
    : Error(failure_of(sqlstate), message), sqlstate_(std::move(sqlstate)) {}

struct Connection::State {
  explicit State(const std::string& options)
      : link(options), collector(link), own_socket(fcntl(link.sock(), F_DUPFD_CLOEXEC, 0)) {
#if PQXX_VERSION_MAJOR < 7
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
    link.inhibit_reactivation(true);  // 6.4 would reconnect silently, without our locks and settings
#pragma GCC diagnostic pop
#endif
  }
  ~State() {
    close(own_socket);
  }

  // Library exceptions end here.
  template <typename Work>
  auto guarded(Work&& work) {
    try {
      return work();
    } catch (const Error&) {
      throw;
    } catch (const std::exception& error) {
      const auto* refusal = dynamic_cast<const pqxx::sql_error*>(&error);
      if (refusal != nullptr && !refusal->sqlstate().empty() && link.is_open()) {
        throw SqlError(refusal->sqlstate(), message_of(error.what()));
      }
      // 6.4 leaves the SQLSTATE out of this one.
      if (dynamic_cast<const pqxx::insufficient_privilege*>(&error) != nullptr) {
        throw SqlError("42501", message_of(error.what()));
      }
      throw ConnectionError("lost the database connection: " + message_of(error.what()));
    }
  }

  pqxx::result run(const std::string& sql, const Values& parameters) {
    return guarded([&] {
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
  pqxx::connection link;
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
  state_->guarded([&] { pqxx::nontransaction(state_->link).exec(sql); });
}

void Connection::transaction(const std::function<void()>& work) {
  script("BEGIN");
  try {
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
