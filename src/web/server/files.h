// The files that are compiled in: openapi.json, and the review page from ui/, which is served as /assets/.
#pragma once

#include <string>

#include "web/server/http.h"

namespace outbox::web {

// `path` has no leading slash; an empty one is the page itself.
Response serve_file(const Request& request, const std::string& path);

}  // namespace outbox::web
