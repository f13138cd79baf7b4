#include "core/text.h"
#include "setup_fixture.h"

namespace outbox {
namespace {

using testing::HasSubstr;

class LoginCommand : public test::SetupFixture {
 protected:
  os::ProcessResult create(const std::string& name, const std::string& role,
                           const std::string& as = "owner") const {
    return outbox_at(database.url(as), {"login", "create", name, "--role", role});
  }

  test::Database database;
};

TEST_F(LoginCommand, PrintsOnlyAUrlThatHasJustThatRole) {
  for (const std::string role : {"agent", "reviewer", "dispatcher", "web"}) {
    const std::string name = database.name() + "_" + role;
    const auto result = create(name, role);
    ASSERT_EQ(result.status, 0) << result.err;
    EXPECT_EQ(result.err, "");
    EXPECT_THAT(result.out, testing::MatchesRegex("postgresql://[^ \n]+\n"));
    store::Connection login{std::string(trim(result.out))};
    EXPECT_EQ(login.text("SELECT session_user"), name);
    EXPECT_EQ(login.text("SELECT string_agg(roleid::regrole::text, ' ') FROM pg_auth_members "
                         "WHERE member = to_regrole(session_user)"),
              "outbox_" + role);
  }
}

TEST_F(LoginCommand, LeavesAnExistingLoginAsItIs) {
  const std::string name = database.name() + "_twice";
  const auto first = outbox_at(database.url(), {"login", "create", name, "--role", "agent", "--json"});
  const auto second = create(name, "reviewer");
  EXPECT_NE(second.status, 0);
  EXPECT_EQ(second.out, "");
  EXPECT_THAT(second.err, HasSubstr(name));
  store::Connection login(Json::parse(first.out)["url"].string());
  EXPECT_EQ(login.text("SELECT pg_has_role('outbox_reviewer', 'member')"), "f");
}

TEST_F(LoginCommand, CreatesNothingForAnUnknownRoleOrForAnAgent) {
  const std::string name = database.name() + "_refused";
  const auto unknown = create(name, "admin");
  EXPECT_EQ(unknown.status, 2);
  EXPECT_THAT(unknown.err, HasSubstr("reviewer"));
  EXPECT_NE(create(name, "reviewer", "alice").status, 0);
  EXPECT_EQ(database.connect().text("SELECT count(*) FROM pg_roles WHERE rolname = $1", {name}), "0");
}

}  // namespace
}  // namespace outbox
