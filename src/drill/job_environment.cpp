#include "drill/job_environment.h"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "core/text.h"

namespace outbox::drill {
namespace {

// Reduces a PostgreSQL URL to its host, port and database, for comparison. Other text is returned as it is.
std::string database_named_by(std::string_view url) {
  if (!url.starts_with("postgresql://") && !url.starts_with("postgres://")) return std::string(url);
  url.remove_prefix(url.find("//") + 2);
  const std::size_t at = url.substr(0, url.find('/')).rfind('@');
  if (at != std::string_view::npos) url.remove_prefix(at + 1);
  return "postgresql://" + replace_all(url.substr(0, url.find('?')), ":5432/", "/");
}

bool is_withheld_from_job(const std::string& name) {
  const bool ours = name.starts_with("OUTBOX_") && name != "OUTBOX_POSTGRES_BIN";
  const bool is_libpq = name.starts_with("PG") && name.find('_') == std::string::npos;
  return ours || is_libpq || name == "CREDENTIALS_DIRECTORY" || name == "NOTIFY_SOCKET";
}

// The user name of an SMTP URL; empty for any other text.
std::string smtp_user_in(std::string_view url) {
  if (!url.starts_with("smtp") || url.find("://") == std::string_view::npos) return "";
  url.remove_prefix(url.find("://") + 3);
  return url.find('@') == std::string_view::npos ? "" : std::string(url.substr(0, url.find_first_of(":@")));
}

// Puts `token` in the place of each Outbox token in the text. All have one prefix and one length.
std::string with_token(std::string text, const std::string& token) {
  const std::string prefix = token.substr(0, token.find('_') + 1);
  for (std::size_t at = text.find(prefix); at != std::string::npos; at = text.find(prefix, at + 1)) {
    const std::size_t end =
        std::min(text.find_first_not_of("0123456789abcdef", at + prefix.size()), text.size());
    if (end - at == token.size()) text.replace(at, token.size(), token);
  }
  return text;
}

}  // namespace

JobEnvironment::JobEnvironment(std::string production_url) : production_url_(std::move(production_url)) {
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    original_.emplace(text.substr(0, text.find('=')), text.substr(text.find('=') + 1));
  }
  for (const auto& [name, value] : original_) {
    if (is_withheld_from_job(name)) unsetenv(name.c_str());
  }
}

os::Environment JobEnvironment::leading_to(Staging& staging, const JobAccess& access) const {
  os::Environment env = access.variables;
  for (const auto& [name, value] : original_) {
    if (is_withheld_from_job(name)) continue;
    if (const std::string changed = redirected(value, staging, access); changed != value) env[name] = changed;
  }
  env["PATH"] = access.programs + ":" + (original_.contains("PATH") ? original("PATH") : os::kUsualPath);
  if (const auto destination = mail_destination(staging, access)) {
    env["OUTBOX_SMTP_URL"] = staging.smtp_url(*destination, access.token);
  }
  if (!original("OUTBOX_DESTINATION").empty()) env["OUTBOX_DESTINATION"] = original("OUTBOX_DESTINATION");
  return env;
}

std::string JobEnvironment::original(const std::string& name) const {
  return original_.contains(name) ? original_.at(name) : "";
}

std::optional<std::string> JobEnvironment::mail_destination(Staging& staging, const JobAccess& access) const {
  const std::vector<std::string>& open = access.mail_destinations;
  const auto is_open = [&](const std::string& name) { return std::ranges::find(open, name) != open.end(); };
  const std::string named = original("OUTBOX_DESTINATION");
  if (!named.empty() && !is_open(named)) {
    throw BadInput("OUTBOX_DESTINATION is \"{}\", but the destinations that take the job's mail are: {}",
                   named, open.empty() ? "none" : join(open, ", "));
  }
  if (std::string in_url = smtp_user_in(original("OUTBOX_SMTP_URL")); is_open(in_url)) return in_url;
  if (!named.empty()) return named;
  if (open.empty()) return std::nullopt;
  return staging.database().text("SELECT drill.usual_mail_destination($1)",
                                 {Json(Json::Array(open.begin(), open.end())).dump()});
}

// Without production's token, a job that has production's port written in can't log in there.
std::string JobEnvironment::redirected(const std::string& value, const Staging& staging,
                                       const JobAccess& access) const {
  if (database_named_by(value) == database_named_by(production_url_)) return access.database_url;
  const std::string web = original("OUTBOX_URL");
  if (!web.empty() && (value == web || value.starts_with(web + "/"))) {
    return access.web_url + value.substr(web.size());
  }
  const bool has_token = with_token(value, access.token) != value;
  if (const std::string user = smtp_user_in(value); has_token && !user.empty()) {
    return staging.smtp_url(user, access.token);
  }
  return with_token(value, access.token);
}

}  // namespace outbox::drill
