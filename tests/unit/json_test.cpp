#include "core/json.h"

#include <gmock/gmock.h>

#include "core/error.h"
#include "core/outcome.h"

namespace outbox {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::ThrowsMessage;

// A call in doubt is repeated only if its body is the same, byte for byte.
TEST(DeferredJson, ReadsAndWritesAsAParsedOneDoes) {
  for (const char* text :
       {R"({"a": [1, 0.10, -2, {"b": null}], "c\"": "\\", "": [[], {}], "d": true, "e": ", ]}\\\""})",
        R"(["\b\f\n\u0001\u00e9\/", "é😀"])", "[\"\x7F \xC2\x85 \xE2\x80\xA8\"]", R"("a\tb")", "1.50", "{}"}) {
    const Json deferred = Json::deferred(text);
    EXPECT_EQ(deferred.dump(), Json::parse(text).dump());
    EXPECT_EQ(deferred, Json::parse(text));
    EXPECT_EQ(deferred.pretty(), Json::parse(text).pretty());
  }
  Json changed = Json::deferred(R"({"a": [0, 0], "b": 1})");
  EXPECT_EQ(changed.set("b", 2).dump(), R"({"a":[0,0],"b":2})");
  EXPECT_EQ(changed["a"].deferred_text(), "[0,0]");
}

TEST(Json, KeepsDigitsAndOrder) {
  const std::string text =
      R"({"z":9223372036854775809,"a":0.10,"huge":123456789012345678901234567890,"e":1E400,"l":[-1,true,null]})";
  EXPECT_EQ(Json::parse(text).dump(), text);
}

TEST(Json, NamesThePlaceOfAnErrorWithoutQuotingTheInput) {
  EXPECT_THAT([] { Json::parse("{\n\"a\": \"hunter2"); },
              ThrowsMessage<Error>(testing::AllOf(HasSubstr("line 2"), Not(HasSubstr("hunter2")))));
  EXPECT_THAT([] { Json::parse("```json\n{}\n```"); }, ThrowsMessage<Error>(HasSubstr("no code fences")));
}

TEST(Json, RefusesWhatIsAmbiguousOrUnbounded) {
  EXPECT_THAT([] { Json::parse(R"({"to":1,"x":2,"to":3})"); },
              ThrowsMessage<Error>(HasSubstr("\"to\" appears twice")));
  EXPECT_THAT([] { Json::parse(std::string(100000, '[')); }, ThrowsMessage<Error>(HasSubstr("nesting")));
  EXPECT_FALSE(Json::try_parse(std::string("{}\0x", 4)));
  EXPECT_FALSE(Json::try_parse("{} {}"));
}

TEST(Json, WritesOnlyValidTextWithoutControlCharacters) {
  EXPECT_EQ(Json("a\x1b[2J\xc2\x9b\xff\"\n").dump(), "\"a\\u001b[2J\\u009b\xef\xbf\xbd\\\"\\n\"");
}

TEST(Json, FollowsPointers) {
  const Json json = Json::parse(R"({"a/b":[{"~":7}],"":1})");
  EXPECT_EQ(*json.at_pointer("/a~1b/0/~0"), Json(7));
  EXPECT_EQ(*json.at_pointer("/"), Json(1));
  EXPECT_EQ(json.at_pointer(""), &json);
  EXPECT_EQ(json.at_pointer("/a~1b/1"), nullptr);
  EXPECT_EQ(json.at_pointer("/a~1b/x"), nullptr);
}

TEST(Json, ComparesWithoutRegardToMemberOrder) {
  EXPECT_EQ(Json::parse(R"({"a":1,"b":[2]})"), Json::parse(R"({"b":[2],"a":1})"));
  EXPECT_NE(Json::parse(R"({"a":1,"b":[2]})"), Json::parse(R"({"a":1,"b":[3]})"));
}

TEST(Json, TakesAPartOfItselfAsItsValue) {
  Json json = Json::parse(R"({"inner":{"a":"long enough to live on the heap"}})");
  json = json["inner"];
  EXPECT_EQ(json.dump(), R"({"a":"long enough to live on the heap"})");
}

TEST(Outcome, BecomesStorableWhateverTheReplyHeld) {
  EXPECT_EQ(storable_json(Json::parse(R"({"a\u0000":["x\u0000y",1e-4000,0.10]})")).dump(),
            "{\"a\xef\xbf\xbd\":[\"x\xef\xbf\xbdy\",\"1e-4000\",0.10]}");
}

TEST(Outcome, LosesEchoedSecrets) {
  Outcome outcome{.result = Json::parse(R"({"sk_live_1":["bad key sk_live_1",12345678]})"),
                  .error = "sk_live_1?"};
  redact(outcome, {"sk_live_1", "12345678"});
  EXPECT_EQ(outcome.result.dump(), R"({"[secret]":["bad key [secret]","[secret]"]})");
  EXPECT_EQ(outcome.error, "[secret]?");
}

}  // namespace
}  // namespace outbox
