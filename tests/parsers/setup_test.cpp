#include <gtest/gtest.h>

#include "config/tree.h"
#include "core/text.h"
#include "parsers.h"
#include "property.h"
#include "setup/config_file.h"
#include "setup/unit_file.h"
#include "store/url.h"

namespace outbox::test {
namespace {

TEST(DatabaseUrl, ReadsBackAsItWasWritten) {
  for_all(200, [] {
    store::UrlSettings settings;
    for (const char* keyword : {"user", "password", "dbname", "options"}) {
      settings[keyword] = "x" + replace_all(mutation_of({"a@b:c/d?e=f&g%20 é"}), std::string(1, '\0'), "");
    }
    settings["host"] = one_of({"a.example,b.example", "::1,10.0.0.1", "/run/postgresql,a"});
    settings["port"] = "5432,6432";
    require(store::parse_url(store::format_url(settings)) == settings, store::format_url(settings));
  });
}

TEST(ConfigEdit, SetsTheUrlAndKeepsEveryComment) {
  for_all(100, [] {
    const std::string table =
        one_of({"# one\n", "[database] # one\n", "[database]\n  url='a#b' # one\n",
                "database.url = { env = 'A' } # one\n", "[database]\n#url = 'a' # one\n"});
    const std::string text =
        replace_all("# first\n" + table + one_of({"# last", "[web] # last\n"}), "\n", one_of({"\n", "\r\n"}));
    const std::string edited = setup::with_database_url(text, "'new'");
    require(config::parse_toml(edited, "file").json()["database"]["url"] == "new", edited);
    for (const char* comment : {"# first", "# one", "# last"})
      require(edited.find(comment) != std::string::npos, edited);
  });
  EXPECT_THROW(setup::with_database_url("database = { url = 'a' }", "'new'"), Error);
  EXPECT_THROW(setup::with_database_url("[database]\nurl = '''\na'''", "'new'"), Error);
}

TEST(UnitFile, LaterSettingsWinAsInSystemd) {
  const setup::UnitFile unit = setup::parse_unit_file(R"(# /lib/a.service
[Service]
Environment=GONE=1
#LoadCredential=no:/no
LoadCredential=a:/first

# /etc/a.service.d/override.conf
[Service]
Environment=
Environment="A=b c" \
  D=100%%
EnvironmentFile=-/etc/a.env
LoadCredential = a:/second
LoadCredentialEncrypted=b:/sealed
[Install]
Environment=E=1
)");
  EXPECT_EQ(unit.environment, (setup::Variables{{"A", "b c"}, {"D", "100%"}}));
  EXPECT_EQ(unit.environment_files, std::vector<std::string>{"/etc/a.env"});
  ASSERT_EQ(unit.credentials.size(), 2U);
  EXPECT_EQ(unit.credentials.at("a").source, "/second");
  EXPECT_EQ(unit.credentials.at("a").set_in, "/etc/a.service.d/override.conf");
  EXPECT_EQ(unit.credentials.at("b").source, "");
  EXPECT_EQ(setup::parse_environment_file("# A=1\r\nB = 'x y'\r\nC=u?v=w&z\n"),
            (setup::Variables{{"B", "x y"}, {"C", "u?v=w&z"}}));
}

}  // namespace
}  // namespace outbox::test
