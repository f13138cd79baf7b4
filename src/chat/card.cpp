#include "chat/card.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "chat/quote.h"
#include "core/payload_formats.h"
#include "core/text.h"
#include "core/tool_call.h"
#include "curl/url.h"

namespace outbox::chat {
namespace {

// The quotes share kQuoteUnits, and the payload gets what the others leave. The rest of Telegram's 4,096 is
// for the title, Outbox's own lines and the link.
constexpr std::size_t kQuoteUnits = 3000;
constexpr std::size_t kOwnLineUnits = 400;
constexpr std::size_t kFactUnits = 200;
constexpr std::size_t kFlagUnits = 800;
constexpr std::size_t kDescriptionUnits = 400;
constexpr std::size_t kLinkBytes = 300;
// A mail of a batch takes up to six parts, and Slack refuses a message of more than 50 blocks.
constexpr std::size_t kMostCardMails = 5;

constexpr std::pair<std::string_view, std::string_view> kButtonLabels[] = {
    {"approve", "Approve"}, {"hold", "Hold"}, {"cancel", "Cancel"}, {"send_back", "Send back"}};

constexpr std::pair<std::string_view, std::string_view> kMailHeaders[] = {
    {"from", "From"},         {"to", "To"},          {"cc", "Cc"}, {"bcc", "Bcc"},
    {"reply_to", "Reply-To"}, {"subject", "Subject"}};

constexpr std::string_view kTooLong = "it is too long";

// Even dots are encoded, so that no part of a key can be read as a link of its own.
std::string link_to(const Json& key, const std::string& page_url) {
  const std::string link =
      page_url + "/#/actions/" + replace_all(curl::percent_encode(key.text()), ".", "%2E");
  return key.is_null() || link.size() > kLinkBytes ? page_url + "/" : link;
}

std::string listed(const Json& value) {
  if (!value.is_array()) return value.text();
  return join(texts_of(value.items(), &Json::text), ", ");
}

bool has_content(const Json& value) {
  return value.is_array() ? !value.items().empty() : !value.text().empty();
}

std::string title_of(const Json& action) {
  std::string state = replace_all(action["state"].text(), "_", " ");
  if (state == "held") state = "about to leave";
  if (action["is_sent_back"] == true) state = "sent back";
  return shortened(action["destination"].text(), 100) + ": " + state;
}

// Where the action stands, and what people have done about it.
std::string standing_of(const Json& action) {
  std::string standing = action["standing"].text();
  if (action["awaits_notice"] == true) standing = "is held, and its window begins with this card";
  if (action["is_sent_back"] == true) standing = "waits for its agent to replace it";
  std::string lines = fmt::format("It {}.", standing);
  if (has_content(action["blocked_by"])) lines += " It also waits for other actions.";
  if (const Json& review = action["review"]; !review.is_null()) {
    lines += fmt::format("\nLatest decision: {}, by {}.", replace_all(review["verb"].text(), "_", " "),
                         printable(review["by"].text()));
  }
  const Json& approvals = action["approvals"];
  const bool is_approved = action["state"] != "needs_approval" && action["review"]["verb"] == "approve";
  if (approvals["needed"] != 1 && has_content(action["verbs"]) && !is_approved) {
    lines += fmt::format("\nAn approval takes {} people. So far: {}.", approvals["needed"].text(),
                         has_content(approvals["by"]) ? printable(listed(approvals["by"])) : "nobody");
  }
  return shortened(lines, kOwnLineUnits);
}

void add_buttons(Card& card, const Json& action, bool shows_all) {
  for (const auto& [verb, label] : kButtonLabels) {
    if (std::ranges::count(action["verbs"].items(), Json(verb)) == 0) continue;
    if (verb == "approve" && !shows_all) continue;
    card.buttons.push_back({std::string(label), fmt::format("{}:{}", verb, action["etag"].text())});
  }
}

// Adds an action's quotes to a card, and notes what they leave out.
class CardWriter {
 public:
  explicit CardWriter(Card& card) : card_(card) {}

  void add_facts(const Json& action) {
    std::vector<std::string> facts;
    for (const auto& [label, value] : {std::pair("Key", action["key"]),
                                       {"Agent", action["agent"]},
                                       {"Amount", action["amount"]},
                                       {"Reason", action["reason"]},
                                       {"Error", action["error"]},
                                       {"Note", action["review"]["note"]}}) {
      Quote line;
      line.add_line(label, replace_all(value.text(), "\n", " "));
      if (!line.text().empty()) facts.push_back(shortened(line.text(), kFactUnits));
    }
    add_quote("", join(facts, "\n"), kQuoteUnits);
  }

  // An approval covers the flags, so they count as part of what must be shown.
  void add_flags(const Json& action) {
    Quote flags;
    for (const Json& flag : action["flags"].items()) flags.add_line("Flag", flag["message"].text());
    for (const Json& warning : action["warnings"].items()) flags.add_line("Warning", warning.text());
    add_quote("Take note:", flags.text(), kFlagUnits);
  }

  void add_payload(const Json& action) {
    if (action["is_template"] == true) leave_out("it has placeholders that aren't filled in");
    const auto payload = Json::try_parse(action["payload"].text());
    const auto mails =
        payload && action["format"] == "resend" ? resend_mails(*payload) : std::vector<ResendMail>();
    Quote quote;
    if (!payload || mails.size() > kMostCardMails) {
      leave_out(kTooLong);
      quote.add_text(action["summary"].text());
      add_content("In short:", quote);
    } else if (action["format"] == "mail") {
      add_mail(*payload);
    } else if (is_tool_call(action["format"], *payload)) {
      add_tool_call(*payload, action["listed_tool"]);
    } else if (!mails.empty()) {
      for (const ResendMail& each : mails) add_resend_mail(each);
    } else {
      add_json("Payload:", *payload, has_files(action["format"]));
    }
  }

  const std::vector<std::string>& left_out() const { return left_out_; }

 private:
  void add_json(std::string_view label, Json value, bool with_files) {
    if (with_files && !take_out_files(value).empty()) leave_out("it has files");
    Quote quote;
    quote.add_text(value.pretty());
    add_content(label, quote);
  }

  // The description isn't sent, so it takes only the room that is left, and may be cut.
  void add_tool_call(const Json& payload, const Json& listed) {
    Quote name;
    name.add_text(payload["tool"].string());
    add_content("Tool:", name);
    Quote arguments;
    arguments.add_text(arguments_text(payload));
    add_content("Arguments:", arguments);
    const std::string words = tool_description(listed);
    if (words.empty() || room_ < kDescriptionUnits) return;
    Quote description;
    description.add_text(words);
    add_quote("The tool, in its server's words:", shortened(description.text(), kDescriptionUnits), room_);
  }

  void add_resend_mail(const ResendMail& shown) {
    add_mail(shown.mail);
    if (!shown.other["attachments"].is_null()) leave_out("it has attachments");
    if (!shown.other["template"].is_null()) leave_out("its text is a template at Resend");
    if (!shown.other.members().empty()) add_json("Also:", shown.other, false);
  }

  // A member that isn't known here is shown by its name, so that nothing leaves unseen.
  void add_mail(Json mail) {
    Quote head;
    Quote body;
    for (const auto& [name, label] : kMailHeaders) {
      head.add_line(label, listed(mail[name]));
      mail.erase(name);
    }
    for (const auto& [name, value] : mail.members()) {
      if (!has_content(value)) continue;
      if (name == "text") {
        body.add_text(value.text());
      } else if (name == "html") {
        leave_out("it has an HTML part");
      } else if (name == "calendar") {
        leave_out("it has an invitation");
      } else if (name == "attachments") {
        leave_out("it has attachments");
        for (const Json& file : value.items()) head.add_line("Attachment", file["filename"].text());
      } else {
        head.add_line(name, listed(value));
      }
    }
    add_content("Mail:", head);
    add_content("Text:", body);
  }

  void add_content(std::string_view label, const Quote& quote) {
    if (quote.had_hidden_characters()) leave_out("it has invisible characters");
    add_quote(label, quote.text(), kQuoteUnits);
  }

  void add_quote(std::string_view label, const std::string& text, std::size_t most) {
    if (text.empty()) return;
    most = std::min(most, room_);
    if (utf16_length(text) > most) leave_out(kTooLong);
    if (most == 0) return;
    if (!label.empty()) card_.parts.push_back({std::string(label)});
    card_.parts.push_back({shortened(text, most), true});
    room_ -= utf16_length(card_.parts.back().text);
  }

  void leave_out(std::string_view why) {
    if (std::ranges::count(left_out_, why) == 0) left_out_.emplace_back(why);
  }

  Card& card_;
  std::size_t room_ = kQuoteUnits;
  std::vector<std::string> left_out_;
};

Card blank_card(const Json& content, const std::string& page_url) {
  Card card{.link = link_to(content["key"], page_url)};
  if (content["blank"] == "erased") {
    card.title = "Erased";
    card.parts = {{"The action that this card showed has been erased."}};
  } else if (content["blank"] == "restricted") {
    card.title = "On the review page";
    card.parts = {{"Only its destination's reviewers may see this action. Sign in to review it."}};
  } else {
    card.title = "Out of date";
    card.parts = {{"The action has changed since this card. See a newer card, or the review page."}};
  }
  return card;
}

}  // namespace

bool Card::offers(std::string_view verb) const {
  return std::ranges::any_of(buttons,
                             [&](const Button& button) { return split(button.data, ':')[0] == verb; });
}

Card action_card(const Json& content, const std::string& page_url) {
  if (!content["blank"].is_null()) return blank_card(content, page_url);
  Card card{.title = title_of(content),
            .parts = {{standing_of(content)}},
            .link = link_to(content["key"], page_url)};
  CardWriter writer(card);
  writer.add_facts(content);
  writer.add_flags(content);
  writer.add_payload(content);
  if (!writer.left_out().empty()) {
    card.parts.push_back(
        {fmt::format("This card can't show all of the action: {}.{}", join(writer.left_out(), "; "),
                     has_content(content["verbs"]) ? " To approve it, open the review page." : "")});
  }
  add_buttons(card, content, writer.left_out().empty());
  return card;
}

Card refused_card(const std::string& page_url) {
  return {.title = "On the review page",
          .parts = {{"The action has changed, and the chat refused its new text. Sign in to review it."}},
          .link = page_url + "/"};
}

Card count_card(const Json::Array& due, const std::string& page_url) {
  std::vector<std::string> times;
  for (const Json& item : due) {
    if (!item["leaves_at"].is_null()) times.push_back(item["leaves_at"].text());
  }
  std::vector<std::string> lines;
  if (!times.empty()) {
    lines.push_back(
        fmt::format("About to leave: {}, no earlier than {}.", times.size(), std::ranges::min(times)));
  }
  if (times.size() < due.size())
    lines.push_back(fmt::format("Waiting for approval: {}.", due.size() - times.size()));
  lines.emplace_back("Sign in to the review page to decide.");
  return {.title = fmt::format("{} new action{} to review", due.size(), due.size() == 1 ? "" : "s"),
          .parts = {{join(lines, "\n")}},
          .link = page_url + "/"};
}

}  // namespace outbox::chat
