// A database's URL, taken apart and put together again.
#pragma once

#include <map>
#include <string>

namespace outbox::store {

// libpq's settings by keyword: "host", "port", "dbname", "user", "sslmode".
using UrlSettings = std::map<std::string, std::string>;

// What a libpq URL or keyword string says. Throws Error(bad_input), which quotes none of it.
UrlSettings parse_url(const std::string& url);

// Throws the same if a stray @ or / has shifted a part of the password into a setting that errors show.
void refuse_shifted_password(const UrlSettings& settings);

// The settings that say where the server of `url` is and how to talk to it, and none that say who logs in.
// They include what libpq takes from PGHOST, a service file and the like, so they hold in any environment.
UrlSettings server_settings(const std::string& url);

std::string format_url(UrlSettings settings);

// Whether these settings lead to a Unix socket.
bool names_socket(const UrlSettings& settings);

// The value, or nothing if it isn't set.
std::string setting_of(const UrlSettings& settings, const std::string& keyword);

}  // namespace outbox::store
