#include "proxies.h"

#include <fmt/core.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <pwd.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>
#include <functional>
#include <stdexcept>
#include <thread>

#include "core/text.h"
#include "support/eventually.h"

namespace outbox::test {
namespace {

constexpr std::size_t kLengthBytes = 4;

os::Descriptor connect_to_loopback(int port) {
  os::Descriptor link(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
  if (connect(link.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) return {};
  return link;
}

// In PostgreSQL's protocol a body follows its length, which counts itself.
std::optional<std::string> read_message_body(sandbox::Peer& peer) {
  const auto prefix = peer.read(kLengthBytes);
  if (!prefix) return std::nullopt;
  std::uint32_t length = 0;
  std::memcpy(&length, prefix->data(), kLengthBytes);
  return peer.read(ntohl(length) - kLengthBytes);
}

std::string with_length(const std::string& body) {
  const std::uint32_t length = htonl(body.size() + kLengthBytes);
  return std::string(reinterpret_cast<const char*>(&length), kLengthBytes) + body;
}

// Passes messages on until either side ends or `allow`, which may change the body, says no. Then ends both.
void relay_messages(sandbox::Peer& from, int to, const std::function<bool(char, std::string&)>& allow) {
  const int on = 1;
  setsockopt(to, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  while (const auto type = from.read(1)) {
    auto body = read_message_body(from);
    if (!body || !allow(type->front(), *body) || !sandbox::Peer(to).write(*type + with_length(*body))) break;
  }
  shutdown(from.socket(), SHUT_RDWR);
  shutdown(to, SHUT_RDWR);
}

}  // namespace

std::string with_port(const std::string& url, const sandbox::Postgres& server, int port) {
  return replace_all(url, fmt::format(":{}/", server.port()), fmt::format(":{}/", port));
}

Bouncer::Bouncer(const sandbox::Postgres& server, const std::string& settings)
    : port_(sandbox::TcpServer([](sandbox::Peer&) {}).port()) {
  std::filesystem::permissions(folder_.path(), std::filesystem::perms::others_exec,
                               std::filesystem::perm_options::add);
  os::write_file(folder_.file("users"), fmt::format("\"postgres\" \"{}\"\n", server.password("postgres")),
                 0644);
  os::write_file(folder_.file("pgbouncer.ini"),
                 fmt::format("[databases]\n* = host=127.0.0.1 port={}\n[pgbouncer]\nlisten_addr = 127.0.0.1\n"
                             "listen_port = {}\nunix_socket_dir =\nauth_type = scram-sha-256\n"
                             "auth_user = postgres\nauth_file = {}\n{}\n",
                             server.port(), port_, folder_.file("users"), settings),
                 0644);
  os::ProcessOptions options{.argv = {os::find_program("pgbouncer").value_or("/usr/sbin/pgbouncer"), "-q",
                                      folder_.file("pgbouncer.ini")}};
  if (const passwd* nobody = getpwnam("nobody"); geteuid() == 0)
    options.account = {nobody->pw_uid, nobody->pw_gid};
  process_.emplace(options);
  if (!eventually([&] { return static_cast<bool>(connect_to_loopback(port_)); }))
    throw std::runtime_error("pgbouncer didn't start");
}

OneToOneProxy::OneToOneProxy(int server_port, ProxyHabits habits)
    : server_port_(server_port),
      habits_(std::move(habits)),
      listener_([this](sandbox::Peer& client) { serve(client); }) {}

void OneToOneProxy::serve(sandbox::Peer& client) const {
  auto startup = read_message_body(client);
  const os::Descriptor link = connect_to_loopback(server_port_);
  if (!startup || !link) return;
  if (!habits_.user_suffix.empty()) {
    const std::size_t suffix = startup->find(habits_.user_suffix + '\0');
    if (suffix == std::string::npos) return;
    startup->erase(suffix, habits_.user_suffix.size());
  }
  sandbox::Peer server(link.get());
  if (!server.write(with_length(*startup))) return;

  const std::jthread answers([&] {
    relay_messages(server, client.socket(), [](char type, std::string& body) {
      if (type == 'K') body.front() = '\x7f';  // BackendKeyData begins with the process id
      return true;
    });
  });
  relay_messages(client, link.get(), [&](char /*type*/, const std::string& body) {
    return !habits_.refuses_hashed_passwords || body.find("SCRAM-SHA-256$") == std::string::npos;
  });
}

}  // namespace outbox::test
