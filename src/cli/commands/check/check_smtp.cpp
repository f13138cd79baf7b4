// The check of what `outbox web` needs to take SMTP submissions. It connects to nothing.
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>

#include "cli/commands/check/check_state.h"
#include "submission/certificate.h"

namespace outbox::cli {
namespace {

constexpr Duration kRenewalWarning = 14 * 24h;

// The check usually runs as the dispatcher's user, who should have no way to read the key.
bool is_for_another_user(const PemFile& file) {
  if (!file.is_credential) return access(file.name.c_str(), R_OK) != 0 && errno == EACCES;
  return std::getenv("CREDENTIALS_DIRECTORY") == nullptr || access(file.path().c_str(), R_OK) != 0;
}

void check_certificate(CheckState& state, const std::string& name, const TlsFiles& files) {
  if (is_for_another_user(files.certificate) || is_for_another_user(files.key)) {
    return state.warn(name, "the certificate was not checked, because this user can't read it or its key",
                      "`outbox web` checks both when it starts.");
  }
  const Duration left = submission::Certificate(files).time_left();
  const std::string remedy =
      "Renew it. `outbox web` takes up new files by itself, and new credentials at a restart.";
  if (left < 0s) return state.fail(name, "the certificate has expired", remedy);
  const std::string message = "the certificate fits its key, and expires in " + format_duration(left);
  left < kRenewalWarning ? state.warn(name, message, remedy) : state.ok(name, message);
}

}  // namespace

void check_smtp(CheckState& state, const std::string& name) {
  if (state.config == nullptr) return;
  const auto& smtp = state.config->web.smtp;
  if (!smtp) return;
  const auto& destinations = state.config->destinations;
  // A config with no destinations at all is one for `outbox web` alone.
  if (!destinations.empty() && std::ranges::count(destinations, "smtp", &Destination::kind) == 0) {
    state.warn(name, "smtp_listen is set, but no destination takes mail, so no login can succeed",
               R"(Add a destination with kind = "smtp".)");
  }
  if (smtp->tls) return check_certificate(state, name, *smtp->tls);
  state.ok(name,
           fmt::format("`outbox web` is set to take mail on {}, without STARTTLS", smtp->listen.text()));
}

}  // namespace outbox::cli
