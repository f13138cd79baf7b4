#include "sandbox/postgres.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <netinet/in.h>
#include <pwd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <random>

#include "core/crypto.h"
#include "core/text.h"
#include "os/files.h"
#include "store/connection.h"

namespace outbox::sandbox {
namespace {

namespace fs = std::filesystem;

// The server reaches its data through an inherited descriptor. So the real path may be of any length, and
// may pass through folders that the server's user can't enter, such as root's home.
constexpr const char* kInheritedFolder = "/proc/self/fd/3";
constexpr Duration kServerTimeout = 2min;

// Returns no lines if the file is missing.
std::vector<std::string> lines_in(const std::string& path) {
  std::ifstream file(path);
  std::vector<std::string> lines;
  for (std::string line; std::getline(file, line);) lines.emplace_back(trim(line));
  return lines;
}

int number_in(const std::string& path) {
  const auto lines = lines_in(path);
  return lines.empty() ? 0 : std::atoi(lines[0].c_str());
}

std::optional<os::Account> server_account(const std::string& data_path) {
  if (geteuid() != 0) return std::nullopt;
  struct stat data {};
  if (stat(data_path.c_str(), &data) == 0 && data.st_uid != 0) return os::Account{data.st_uid, data.st_gid};
  for (const char* name : {"postgres", "nobody"}) {
    if (const passwd* user = getpwnam(name)) return os::Account{user->pw_uid, user->pw_gid};
  }
  throw Failed("PostgreSQL won't run as root, and there is no user postgres or nobody");
}

// Gives the server's user a folder that root has created or copied.
void change_owner(const std::string& path, const os::Account& account) {
  struct stat status {};
  if (stat(path.c_str(), &status) == 0 && status.st_uid == account.user) return;
  const auto give = [&](const std::string& entry) {
    if (lchown(entry.c_str(), account.user, account.group) != 0)
      os::throw_errno("give PostgreSQL's user", entry);
  };
  for (const auto& entry : fs::recursive_directory_iterator(path)) give(entry.path());
  give(path);
}

// PostgreSQL trusts its pid file whenever some process has that id, as happens after a reboot. A real server
// has the data as its working directory.
void remove_stale_pid_file(const std::string& data_path) {
  const std::string path = data_path + "/postmaster.pid";
  std::error_code gone;
  if (!fs::equivalent(fmt::format("/proc/{}/cwd", number_in(path)), data_path, gone)) fs::remove(path, gone);
}

// As pg_ctl does, this reads the server's state from the eighth line of the pid file.
bool server_is_ready(const std::string& data_path, pid_t pid) {
  const auto lines = lines_in(data_path + "/postmaster.pid");
  return lines.size() >= 8 && lines[0] == std::to_string(pid) && lines[7] == "ready";
}

// Below the range that Linux gives to outgoing connections, so that none takes it during a restart.
int random_server_port() {
  std::random_device random;
  return std::uniform_int_distribution(15000, 32000)(random);
}

bool port_is_free(int port) {
  const os::Descriptor probe(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const int on = 1;
  const sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
  return probe && setsockopt(probe.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) == 0 &&
         bind(probe.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
}

}  // namespace

Postgres::Postgres(const std::string& folder, Settings settings)
    : folder_(fs::absolute(folder)),
      data_path_(folder_ + "/data"),
      log_path_(folder_ + "/server.log"),
      settings_(std::move(settings)) {
  os::make_private_folder(folder_);
  lock_ = os::lock_folder(folder_, 1s);
  if (!lock_) throw Busy("another process is using the database in " + folder_);
  programs_ = find_postgres(number_in(data_path_ + "/PG_VERSION"));
  account_ = server_account(data_path_);

  const bool is_new = !fs::exists(data_path_);
  if (is_new) os::write_file(folder_ + "/secret", to_hex(random_bytes(32)));
  secret_ = os::read_file(folder_ + "/secret", 1024);
  if (is_new) initialise();

  os::write_file(log_path_, "");
  port_ = number_in(folder_ + "/port");
  for (int tries = 1; port_ == 0 || !port_is_free(port_) || !try_start(); ++tries) {
    const bool port_was_fine = port_ != 0 && port_is_free(port_);
    if (port_was_fine || tries == 20) throw start_failure();
    port_ = random_server_port();
  }
  os::write_file(folder_ + "/port", std::to_string(port_));
}

Postgres::~Postgres() {
  stop();
}

std::string Postgres::password(const std::string& login) const {
  return hash_of({secret_, login}).substr(0, 32);
}

std::string Postgres::url(const std::string& login, const std::string& database) const {
  // The mode is spelt out so that a PGSSLMODE meant for another server does not apply.
  return fmt::format("postgresql://{}:{}@127.0.0.1:{}/{}?sslmode=disable", login, password(login), port_,
                     database);
}

void Postgres::create_login(const std::string& login, const std::string& attributes) const {
  store::Connection admin(url());
  if (!admin.query("SELECT 1 FROM pg_roles WHERE rolname = $1", {login}).empty()) return;
  admin.script(fmt::format("CREATE ROLE {} LOGIN PASSWORD {} {}", admin.quote_name(login),
                           admin.quote(password(login)), attributes));
}

bool Postgres::running() {
  return server_ && !server_->wait(0ms);
}

void Postgres::stop() {
  shut_down(SIGINT);
}

void Postgres::crash() {
  shut_down(SIGQUIT);
}

void Postgres::start() {
  if (!running() && !try_start()) throw start_failure();
}

os::ProcessOptions Postgres::launch_options(const std::string& program, const os::Descriptor& data) const {
  os::ProcessOptions options{.argv = {programs_ + "/" + program, "-D", kInheritedFolder},
                             .env = {{"PATH", "/usr/bin:/bin"}, {"TZ", "UTC"}},
                             .inherit_env = false,
                             .cwd = "/",
                             .extra = data.get(),
                             .death_signal = SIGINT,
                             .account = account_};
  if (const char* libraries = std::getenv("LD_LIBRARY_PATH")) options.env["LD_LIBRARY_PATH"] = libraries;
  return options;
}

// Every process of the server inherits this lock, so getting it proves that the last of them has gone.
os::Descriptor Postgres::lock_data(const std::string& data_path) const {
  os::make_private_folder(data_path);
  os::Descriptor data = os::lock_folder(data_path, kServerTimeout);
  if (!data) throw Busy("an earlier PostgreSQL is still running in " + data_path);
  if (account_) change_owner(data_path, *account_);
  // PostgreSQL insists on this mode, which a copy may have lost.
  if (fchmod(data.get(), 0700) != 0) os::throw_errno("protect", data_path);
  return data;
}

// Builds the cluster under a temporary name, so that an interrupted initdb leaves no half-made one.
void Postgres::initialise() const {
  const std::string draft = data_path_ + ".new";
  const os::Descriptor data = lock_data(draft);
  for (const auto& leftover : fs::directory_iterator(draft)) fs::remove_all(leftover);

  os::ProcessOptions options = launch_options("initdb", data);
  options.argv.insert(options.argv.end(), {"--username=postgres", "--auth=scram-sha-256", "--encoding=UTF8",
                                           "--locale=C.UTF-8", "--pwfile=/proc/self/fd/0"});
  options.input = password("postgres") + "\n";
  const auto sync = settings_.find("fsync");
  if (sync != settings_.end() && sync->second == "off") options.argv.emplace_back("--no-sync");
  const os::ProcessResult result = os::run_process(options, 5min);
  if (result.status != 0) {
    throw Failed("cannot create a database in {}: {}", folder_,
                 result.timed_out ? "initdb timed out" : std::string(trim(result.err)));
  }
  fs::rename(draft, data_path_);
}

bool Postgres::try_start() {
  const os::Descriptor data = lock_data(data_path_);
  remove_stale_pid_file(data_path_);
  const os::Descriptor log(open(log_path_.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600));
  if (!log) os::throw_errno("write", log_path_);

  Settings settings = settings_;
  settings.insert({{"listen_addresses", "127.0.0.1"},
                   {"port", std::to_string(port_)},
                   {"unix_socket_directories", ""},
                   {"dynamic_shared_memory_type", "mmap"}});  // a crash leaves nothing in /dev/shm
  os::ProcessOptions options = launch_options("postgres", data);
  for (const auto& [name, value] : settings)
    options.argv.insert(options.argv.end(), {"-c", name + "=" + value});
  options.env.insert(environment_.begin(), environment_.end());
  options.out = options.err = log.get();
  server_ = std::make_unique<os::Process>(options);

  const auto deadline = std::chrono::steady_clock::now() + kServerTimeout;
  while (!server_->wait(10ms) && std::chrono::steady_clock::now() < deadline) {
    if (server_is_ready(data_path_, server_->pid())) return true;
  }
  crash();
  return false;
}

void Postgres::shut_down(int signal) {
  if (server_) server_->stop(signal, kServerTimeout);
  server_.reset();
}

Error Postgres::start_failure() const {
  std::vector<std::string> lines = lines_in(log_path_);
  if (lines.size() > 4) lines.erase(lines.begin(), lines.end() - 4);
  const std::string cause = lines.empty() ? "no port on 127.0.0.1 is free" : join(lines, " | ");
  return {Failure::failed, fmt::format("PostgreSQL did not start in {}: {}", folder_, cause)};
}

}  // namespace outbox::sandbox
