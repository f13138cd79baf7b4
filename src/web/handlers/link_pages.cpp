#include "web/handlers/link_pages.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/text.h"
#include "core/timestamp.h"
#include "web/handlers/html.h"
#include "web/handlers/link_content.h"

namespace outbox::web {
namespace {

constexpr const char* kLinkDocument = R"(<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<meta name="robots" content="noindex, nofollow">
<meta name="format-detection" content="telephone=no, email=no, address=no, date=no">
<title>Outbox</title>
<link rel="icon" href="data:,">
<link rel="stylesheet" href="/assets/styles/base.css">
<link rel="stylesheet" href="/assets/styles/link.css">
</head>
<body><main class="link-page">{}</main></body>
</html>
)";

// A frame of data inherits the page's policy, and a mail's HTML needs its own styles.
Response link_document(int status, const std::string& content, bool has_frame = false) {
  const std::string policy = fmt::format(
      "default-src 'none'; style-src 'self'{}; img-src data:; base-uri 'none'; form-action 'self'; "
      "frame-ancestors 'none'",
      has_frame ? " 'unsafe-inline'; font-src data:; frame-src data:" : "");
  return {.status = status,
          .type = "text/html; charset=utf-8",
          .body = fmt::format(fmt::runtime(kLinkDocument), content),
          .headers = {{"Content-Security-Policy", policy}, {"X-Robots-Tag", "noindex, nofollow"}}};
}

std::string paragraph(std::string_view kind, std::string_view text) {
  return text.empty() ? "" : fmt::format(R"(<p class="{}">{}</p>)", kind, html_text(text));
}

std::string as_sentence(std::string text) {
  if (!text.empty() && text[0] >= 'a' && text[0] <= 'z') text[0] = static_cast<char>(text[0] - 'a' + 'A');
  return text.ends_with('.') ? text : text + ".";
}

// The reader's time zone isn't known, so times are given from now, and in UTC.
Duration time_until(const Json& time, const Json& now) {
  return try_parse_timestamp(time.text()).value_or(Timestamp()) -
         try_parse_timestamp(now.text()).value_or(Timestamp());
}

std::string in_utc(const Json& time) {
  return replace_all(replace_all(time.text(), "T", " "), "Z", " UTC");
}

bool has_flag(const Json& action, const char* code) {
  return std::ranges::any_of(action["flags"].items(), [&](const Json& flag) { return flag["code"] == code; });
}

std::string waiting_headline(const Json& action, const Json& now) {
  if (action["paused"] == true) return "Waits while sending is paused";
  if (action["stranded"] == true) return "Waits for its destination";
  if (!action["blocked_by"].items().empty()) return "Waits for other actions";
  if (action["awaits_notice"] == true) return "Waits until a person has been told";
  if (!action["expires_at"].is_null() && time_until(action["expires_at"], action["release_at"]) <= 0s) {
    return "Expires before it can leave";
  }
  const Duration left = time_until(action["release_at"], now);
  return left > 0s ? "Leaves in " + format_duration(left) : "Is due to leave now";
}

std::string headline(const Json& action, const Json& now) {
  const std::string& state = action["state"].string();
  if (state == "needs_approval") {
    return has_flag(action, "changes_requested") ? "Sent back to its agent" : "Waits for approval";
  }
  if (state == "sending") return "Is being sent now";
  if (state == "sent") return has_flag(action, "unfinished") ? "Sent, but the work isn’t done" : "Sent";
  if (state == "cancelled") return "Cancelled: it will not be sent";
  if (state == "expired") return "Expired: it will not be sent";
  if (state == "failed") return "Failed";
  if (state == "in_doubt" || !action["doubt_since"].is_null()) return "May have arrived";
  return waiting_headline(action, now);
}

std::string flags_and_warnings(const Json& action) {
  std::string html;
  for (const Json& flag : action["flags"].items()) html += paragraph("caution", flag["message"].text());
  for (const Json& warning : action["warnings"].items()) html += paragraph("caution", warning.text());
  return html + paragraph("caution", action["error"].text());
}

std::string latest_decision(const Json& review) {
  if (review.is_null()) return "";
  return html_text(fmt::format("{}, by {}\n{}", replace_all(review["verb"].text(), "_", " "),
                               review["by"].text(), in_utc(review["at"])));
}

std::string action_facts(const Json& action) {
  const auto row = [](std::string_view label, const Json& value) {
    return fact_row(label, html_text(value.text()));
  };
  const bool timed = action["state"] == "held" || action["state"] == "retrying";
  const Json& approvals = action["approvals"];
  const bool several = approvals["needed"].is_number() && approvals["needed"].integer() > 1;
  std::string rows = row("Agent", action["agent"]) + row("Reason", action["reason"]) +
                     row("Destination", action["destination"]) + row("Key", action["key"]);
  if (timed) rows += row("Not before", in_utc(action["release_at"]));
  rows += row("Sent", in_utc(action["sent_at"])) + row("Expires", in_utc(action["expires_at"]));
  if (several) {
    rows +=
        row("Approvals", fmt::format("{} of {}", approvals["by"].items().size(), approvals["needed"].text()));
  }
  rows += fact_row("Decision", latest_decision(action["review"])) + row("Note", action["review"]["note"]);
  return "<section><dl>" + rows + "</dl></section>";
}

// The buttons that stop an action stay in view. Approve comes after all that there is to read.
std::string decision_form(const Json& shown, const LinkContent& content, const std::string& note) {
  const auto offers = [&](const char* verb) {
    return std::ranges::count(shown["verbs"].items(), Json(verb)) > 0;
  };
  const auto button = [&](const char* verb, const char* label, const char* more = " formnovalidate") {
    if (!offers(verb)) return std::string();
    return fmt::format(R"(<button form="decide" name="verb" value="{}"{}>{}</button>)", verb, more, label);
  };
  if (shown["verbs"].items().empty()) return "";
  return fmt::format(
      R"(<form id="decide" method="post"><input type="hidden" name="etag" value="{}">)"
      R"(<label for="note">Note{}</label>)"
      "<textarea id=\"note\" name=\"note\" rows=\"2\" maxlength=\"5000\" required>\n{}</textarea>{}{}</form>"
      R"(<footer>{}{}{}</footer>)",
      html_escaped(shown["action"]["etag"].text()), offers("send_back") ? " (needed to send it back)" : "",
      html_escaped(note),
      offers("hold") ? paragraph("aside", "Hold keeps it until someone approves it.") : "",
      content.left_out.empty() ? button("approve", "Approve and send") : "", button("cancel", "Cancel"),
      button("hold", "Hold"), button("send_back", "Send back", ""));
}

}  // namespace

Response link_list_page(const std::string& path, const Json& listed) {
  std::string items;
  for (const Json& action : listed["actions"].items()) {
    const std::string amount = action["amount"].is_null() ? "" : action["amount"].text() + ": ";
    items += fmt::format(
        R"(<li><a href="{}/{}"><strong dir="auto">{}</strong><span data-state="{}">{}</span>{}</a></li>)",
        html_escaped(path), action["place"].text(), html_text(amount + action["summary"].text()),
        html_escaped(action["state"].text()), headline(action, listed["now"]),
        paragraph("aside", action["agent"].text() + " · " + action["key"].text()));
  }
  std::string html = R"(<nav><a href="/">Outbox</a></nav><h1>The actions in this digest</h1>)";
  html += items.empty() ? paragraph("caution", "Sign in to the review page to see them.")
                        : "<ul>" + items + "</ul>";
  if (listed["more"] != 0) {
    html += paragraph("caution",
                      fmt::format("Sign in to the review page to see {} more.", listed["more"].text()));
  }
  return link_document(
      200, html + paragraph("aside", "This link works until " + in_utc(listed["expires_at"]) + "."));
}

Response link_action_page(const std::string& path, const Json& shown, const RefusedDecision& refused) {
  const Json& action = shown["action"];
  const LinkContent content = link_content(shown);
  std::string html = fmt::format(R"(<nav><a href="/">Outbox</a><a href="{}">All in this digest</a></nav>)",
                                 html_escaped(path));
  if (!refused.why.empty()) {
    html += fmt::format(R"(<p class="refusal" role="alert">{}</p>)", html_text(as_sentence(refused.why)));
  }
  html += fmt::format(R"(<h1 data-state="{}">{}</h1>)", html_escaped(action["state"].text()),
                      headline(action, shown["now"]));
  html += flags_and_warnings(action);
  if (!content.left_out.empty()) {
    html += paragraph("caution",
                      fmt::format("This page can’t show {}. To see all of it, or to approve it, sign in "
                                  "to the review page.",
                                  content.left_out));
  }
  html += "<section>" + paragraph("sum", action["amount"].text()) + content.html + "</section>";
  html += action_facts(action) + decision_form(shown, content, refused.note);
  return link_document(refused.status, html, content.has_frame);
}

Response link_problem_page(const Response& problem) {
  Response page = link_document(
      problem.status,
      fmt::format(R"(<nav><a href="/">Outbox</a></nav><h1>{}</h1>{})",
                  problem.status == 404 ? "This link doesn’t work" : "That didn’t work",
                  paragraph("refusal", as_sentence(Json::parse(problem.body)["detail"].text()))));
  page.headers.insert(page.headers.end(), problem.headers.begin(), problem.headers.end());
  return page;
}

Response link_redirect(const std::string& path) {
  Response response = link_document(303, "");
  response.headers.emplace_back("Location", path);
  return response;
}

}  // namespace outbox::web
