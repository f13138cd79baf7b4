// A mail's calendar: what is refused, what reviewers are told of it, and what the guards see in it.
#include "core/text.h"
#include "mail_fixture.h"
#include "store/replace.h"

namespace outbox::test {
namespace {

using Calendars = MailTest;

constexpr const char* kStart = "DTSTART:20270112T090000Z\n";
constexpr const char* kPeople = "ORGANIZER:mailto:hello@acme.example\nATTENDEE:mailto:kim@example.com\n";

std::string calendar_with(const std::string& event, const std::string& before = "METHOD:REQUEST\n") {
  return "BEGIN:VCALENDAR\nVERSION:2.0\n" + before + "BEGIN:VEVENT\nUID:1@x\n" + event +
         "END:VEVENT\nEND:VCALENDAR\n";
}

std::string zone_named(const std::string& name, const std::string& winter) {
  return "METHOD:REQUEST\nBEGIN:VTIMEZONE\nTZID:" + name +
         "\nBEGIN:STANDARD\nDTSTART:16010101T030000\nTZOFFSETTO:" + winter +
         "\nEND:STANDARD\nBEGIN:DAYLIGHT\nTZOFFSETTO:+0200\nEND:DAYLIGHT\nEND:VTIMEZONE\n";
}

TEST_F(Calendars, AnEventIsToldInWords) {
  const std::string calendar = calendar_with(
      "SUMMARY;LANGUAGE=de:Planung\\, Q1 \\\\n\nLOCATION:Room\n  4\nDESCRIPTION:One\\nTwo\nSEQUENCE:1\n"
      "DTSTART;TZID=Europe/Berlin:20270712T100000\nDURATION:PT1H30M\n"
      "RRULE:FREQ=MONTHLY;INTERVAL=2;BYDAY=-1FR;UNTIL=20271231T230000Z\nEXDATE:20270924T080000Z\n"
      "organizer;CN=Acme;SENT-BY=\"mailto:desk@acme.example\":MAILTO:hello@acme.example\n"
      "ATTENDEE;CN=\"Roe, Kim: Sales\";ROLE=OPT-PARTICIPANT;PARTSTAT=ACCEPTED:mailto:kim@example.com\n"
      "BEGIN:VALARM\nACTION:EMAIL\nSUMMARY:Soon\nATTENDEE:mailto:lee%2Bx@example.com\nEND:VALARM\n");
  queue_mail({{"calendar", calendar}});
  EXPECT_EQ(last_action()["calendar"], Json::parse(R"j({"method": "REQUEST", "events": [{
    "kind": "Updated invitation", "uid": "1@x", "title": "Planung, Q1 \\n", "location": "Room 4", "url": null,
    "description": "One\nTwo", "when": "Mon 12 Jul 2027, 10:00 to 11:30 (Europe/Berlin, UTC+02:00)",
    "starts_at": "2027-07-12T08:00:00Z",
    "repeats": "Every 2 months on the last Friday, until 2027-12-31 23:00 UTC; but not on 2027-09-24 08:00 UTC",
    "organizer": "Acme <hello@acme.example> (also desk@acme.example)",
    "guests": ["\"Roe, Kim: Sales\" <kim@example.com> (optional) (accepted)",
               "lee+x@example.com (gets a reminder by mail)"]}]})j"));
  queue_mail({{"calendar", calendar_with("RECURRENCE-ID;VALUE=DATE:20270112\n", "METHOD:CANCEL\n")}});
  const Json cancelled = last_action()["calendar"]["events"].items().at(0);
  EXPECT_EQ(cancelled["kind"], "Cancellation");
  EXPECT_EQ(cancelled["repeats"], "This concerns only the occurrence of 2027-01-12");
}

TEST_F(Calendars, EachKindOfTimeIsToldAsItIsMeant) {
  const std::string plain = "METHOD:REQUEST\n";
  for (const auto& [lines, before, when, start] :
       std::vector<std::tuple<std::string, std::string, std::string, Json>>{
           {kStart, plain, "Tue 12 Jan 2027, 09:00 (UTC)", "2027-01-12T09:00:00Z"},
           {"DTSTART;VALUE=DATE:20270112\nDTEND;VALUE=DATE:20270113\n",
            plain,
            "Tue 12 Jan 2027, all day",
            {}},
           {"DTSTART:20270112\nDURATION:P3D\n", plain, "Tue 12 Jan 2027 to Thu 14 Jan 2027, all day", {}},
           {"DTSTART:20270112T230000\nDTEND:20270113T010000\n",
            plain,
            "Tue 12 Jan 2027, 23:00 to Wed 13 Jan 2027, 01:00 (in each reader's own time zone)",
            {}},
           {"DTSTART;TZID=Asia/Kolkata:20270112T100000\nDTEND;TZID=America/St_Johns:20270112T090000\n", plain,
            "Tue 12 Jan 2027, 10:00 (Asia/Kolkata, UTC+05:30) to Tue 12 Jan 2027, 09:00 (America/St_Johns, "
            "UTC-03:30)",
            "2027-01-12T04:30:00Z"},
           {"DTSTART;TZID=CET;VALUE=DATE-TIME:20270328T013000\nDURATION:PT1H\n", plain,
            "Sun 28 Mar 2027, 01:30 to 03:30 (CET, UTC+01:00)", "2027-03-28T00:30:00Z"},
           {"DTSTART;TZID=Europe/Berlin:20270328T013000\nDURATION:PT1H\n",
            zone_named("Europe/Berlin", "+0100"),
            "Sun 28 Mar 2027, 01:30 to 03:30 (Europe/Berlin, UTC+01:00)", "2027-03-28T00:30:00Z"},
           {"DTSTART;TZID=\"W. Europe Standard Time\":20270112T100000\n",
            zone_named("W. Europe Standard Time", "+0100"),
            "Tue 12 Jan 2027, 10:00 (W. Europe Standard Time, UTC+01:00 or UTC+02:00)",
            {}},
           {"DTSTART;TZID=Europe/Berlin:20270112T100000\n",
            zone_named("Europe/Berlin", "+0900"),
            "Tue 12 Jan 2027, 10:00 (Europe/Berlin, UTC+02:00 or UTC+09:00)",
            {}}}) {
    queue_mail({{"calendar", calendar_with(lines, before)}});
    const Json event = last_action()["calendar"]["events"].items().at(0);
    EXPECT_EQ(event["when"], when);
    EXPECT_EQ(event["starts_at"], start) << when;
  }
}

TEST_F(Calendars, TextIsTakenAsItIsMeant) {
  const std::string event = std::string(kStart) + kPeople + "SUMMARY:" + std::string(2000, 'x') + "\n";
  const std::string plain = calendar_with(event);
  const std::string saved = replace_all(plain, "\n", "\r\n");
  EXPECT_EQ(stored("calendar", plain), plain);
  EXPECT_EQ(stored("calendar", "\uFEFF\r\n" + replace_all(saved, "xxxxxxxxxx", "xxxxx\r\n\txxxxx") + "  "),
            saved);
  EXPECT_EQ(stored("calendar", replace_all(plain, "\n", "\r")), plain);
  EXPECT_THAT(stored("calendar", calendar_with(event, "")).text(),
              StartsWith("BEGIN:VCALENDAR\nMETHOD:REQUEST\n"));
  EXPECT_THAT(stored("calendar", calendar_with(kStart, "")).text(), HasSubstr("\nMETHOD:PUBLISH\n"));
  EXPECT_EQ(stored("calendar", ""), Json());
}

TEST_F(Calendars, WhatIsNotSoundIsRefusedWithItsPlace) {
  const auto event = [](const std::string& lines) { return calendar_with(kStart + lines); };
  for (const auto& [calendar, words] : std::vector<std::pair<Json, std::string>>{
           {Json::object({{"title", "x"}}), "must be a string"},
           {"Lunch on Tuesday", "not \"Lunch on Tuesday\""},
           {"BEGIN:VCALENDAR\nBEGIN:VEVENT\n", "ends before END:VEVENT"},
           {"BEGIN:VCALENDAR\nEND:VCALENDAR", "1 to 100 events"},
           {"BEGIN:VCALENDAR\nBEGIN:VTODO\n", "only events"},
           {event("") + event(""), "after END:VCALENDAR"},
           {event("END:VALARM\n"), "where END:VEVENT is due"},
           {event("BEGIN:VEVENT\n"), "inside VEVENT"},
           {event("DESCRIPTION:One\nand two\n"), "\"and two\""},
           {event("SUMMARY:a\u2028b\n"), "control character"},
           {event("SUMMARY:a\nsummary:b\n"), "more than one SUMMARY"},
           {event(replace_all(std::string(3400, '#'), "#", "ATTENDEE;MEMBER=a@x,a@x:a%40x\n")),
            "10,000 addresses"},
           {event("METHOD:CANCEL\n"), "one line like METHOD"},
           {calendar_with(kStart, "METHOD:REQUEST; x=y\n"), "one line like METHOD"},
           {calendar_with(""), "without DTSTART"},
           {calendar_with("DTSTART:2027-01-12T09:00\n"), "DTSTART \"2027-01-12T09:00\""},
           {calendar_with("DTSTART:20270230\n"), "DTSTART \"20270230\""},
           {calendar_with("DTSTART;TZID=GMT+1:20270112T090000\n"), "zone \"GMT+1\""},
           {calendar_with("DTSTART;TZID=CET:20270712T090000\n"), "zone \"CET\""},
           {calendar_with("DTSTART;TZID=CST:20270112T090000\n"), "zone \"CST\""},
           {calendar_with("DTSTART;TZID=Europe/Nowhere:20270112T090000\n"), "no VTIMEZONE"},
           {calendar_with("DTSTART;TZID=UTC;TZID=Asia/Tokyo:20270112T090000\n"), "parameter twice"},
           {event("DTEND:20270112T080000Z\n"), "before its DTSTART"},
           {event("DTEND:20270113\n"), "not both dates"},
           {event("DURATION:1 hour\n"), "DURATION \"1 hour\""},
           {event("RRULE:weekly\n"), "rule \"weekly\""},
           {event("ATTENDEE:Kim\n"), "ATTENDEE \"Kim\""},
           {event("ATTENDEE:mailto:a@x.example,b@x.example\n"), "not a mail address"},
           {event("X-A:" + std::string(1U << 20U, 'a') + "\n"), "1 MiB"}}) {
    EXPECT_THAT(refusal("calendar", calendar),
                testing::AllOf(StartsWith("OB001 payload.calendar "), HasSubstr(words)));
  }
}

TEST_F(Calendars, OneThatOffersNoAcceptIsAWarning) {
  const std::string whole = std::string(kStart) + kPeople;
  const auto warnings = [&](const std::string& calendar, const char* to = "Kim@example.com") {
    return queue_mail({{"calendar", calendar}, {"to", to}})["warnings"].dump();
  };
  EXPECT_EQ(warnings(calendar_with(whole)), "[]");
  EXPECT_THAT(warnings(calendar_with(whole), "lee@example.com"), HasSubstr("No recipient is an ATTENDEE"));
  EXPECT_THAT(warnings(calendar_with(kStart)), HasSubstr("without ORGANIZER"));
  EXPECT_THAT(warnings(calendar_with(whole, "METHOD:PUBLISH\n")), HasSubstr("only with METHOD:REQUEST"));
}

TEST_F(Calendars, WhatOnlyItsSourceShowsIsAWarning) {
  const auto warnings = [&](const char* line) {
    return queue_mail({{"calendar", calendar_with(std::string(kStart) + kPeople + line)}})["warnings"].dump();
  };
  EXPECT_THAT(warnings("x-alt\n -desc;FMTTYPE=text/html:<b>Pay</b>\n"), HasSubstr("has X-ALT-DESC"));
  EXPECT_THAT(warnings("ATTACH:https://example.com/a.exe\n"), HasSubstr("has ATTACH"));
}

TEST_F(Calendars, GuardsOnRecipientsSeeEveryoneWhomItNames) {
  publish_mail(Json::parse(
      R"({"recipients": {"approve_unless": {"example.com": ["*"]}, "deny": {"rival.example": ["*"]},
                                              "labels": {}, "upper": "", "lower": ""}})"));
  const auto naming = [](const std::string& lines) { return calendar_with(std::string(kStart) + lines); };
  EXPECT_EQ(queue_mail({{"calendar", naming(kPeople)}})["state"], "held");
  for (const std::string lines : {"ATTENDEE:mailto:x@DOMAIN\n", "ORGANIZER:x@DOMAIN\n",
                                  "attendee:mailto:x\n %40DOMAIN\n", "ATTENDEE;EMAIL=x@DOMAIN:urn:uuid:1\n",
                                  "ORGANIZER;SENT-BY=\"mailto:x@DOMAIN\":mailto:hello@acme.example\n",
                                  "BEGIN:VALARM\nACTION:EMAIL\nATTENDEE:mailto:x@DOMAIN\nEND:VALARM\n"}) {
    EXPECT_THAT(refusal("calendar", naming(replace_all(lines, "DOMAIN", "rival.example"))),
                StartsWith("OB001 payload.calendar holds \"x@rival.example\""));
    EXPECT_THAT(
        queue_mail({{"calendar", naming(replace_all(lines, "DOMAIN", "other.example"))}})["flags"].dump(),
        HasSubstr("x@other.example (calendar)"));
  }
}

TEST_F(Calendars, ASecondRunOfTheSameWorkIsALookalike) {
  const auto run = [](const std::string& stamp, const std::string& uid, const std::string& start = kStart) {
    return Json::Object{
        {"calendar", replace_all(calendar_with("DTSTAMP:" + stamp + "\n" + start), "1@x", uid)}};
  };
  const Json::Object first = run("20270101T100000Z", "a");
  EXPECT_EQ(compared(first, run("20270101T100500Z", "a")), "same, lookalike");
  EXPECT_EQ(compared(first, {{"calendar", replace_all(first[0].second.text(), "\n", "\r\n")}}),
            "same, lookalike");
  EXPECT_EQ(compared(first, run("20270101T100500Z", "b")), "differs, lookalike");
  EXPECT_EQ(compared(first, run("20270101T100000Z", "a", "DTSTART:20270113T090000Z\n")), "differs");
}

TEST_F(Calendars, ReplacingChangesItsWordsAndNeverItsTimes) {
  const std::string calendar =
      calendar_with(std::string(kStart) + "LOCATION:Room 09\\, east\nATTENDEE:mailto:r09@example.com\n");
  queue_mail({{"calendar", calendar}});
  store::replace_text(rita, last_key, "09", "10; left", {}, false, {});
  store::replace_text(rita, last_key, "left, east", "up\nstairs", {}, false, {});
  store::replace_text(rita, last_key, "r09@", "kim@", {}, true, {});
  EXPECT_EQ(last_action()["payload"]["calendar"],
            calendar_with(std::string(kStart) +
                          "LOCATION:Room 10\\; up\\nstairs\nATTENDEE:mailto:kim@example.com\n"));
}

}  // namespace
}  // namespace outbox::test
