// Project files and tuning documents, as people save them.
#include "swapgate/project.hpp"

#include <gmock/gmock.h>

#include "scratch.hpp"
#include "support/os/file.hpp"

namespace swapgate {
namespace {

using ::testing::HasSubstr;

TEST(ProjectFile, ReadsTheSameFromWindowsAndNamesAMistake) {
  const testing::Scratch scratch;
  scratch.write("swapgate.toml",
                "\xEF\xBB\xBF"
                "Format = 1\r\n\r\nModule = 'Game'\r\n[Images]\r\nShip = 'art/a ship.png'\r\n");
  const Project project = read_project(scratch.path()).value();
  EXPECT_EQ(project.build.target, "Game");
  EXPECT_EQ(project.images.at("ship"), scratch / "art/a ship.png");
  EXPECT_EQ(os::list_folder(scratch.path())->size(), 1U);
  EXPECT_THAT(read_project(scratch.write("a.toml", "format = 1\nmodule = 'a'\ntunning = 'x'")).error().message,
              HasSubstr("a.toml:3: unknown key 'tunning'; did you mean 'tuning'?"));
  EXPECT_FALSE(read_project(scratch.write("a.toml", "format = 1\nmodule = '--clean-first'")));
  EXPECT_FALSE(read_project(scratch.write("a.toml", "format = 1\nmodule = 'a'\nimages.'../b' = 'c'")));
}

TEST(TuningDocument, ARevisionKeepsCommentsLineEndsAndUnknownValues) {
  const testing::Scratch scratch;
  const os::Path file = scratch.write(
      "tuning.toml",
      "# Ours\r\nformat = 1\r\n[properties]\r\nspeed = {id=2, value=1}  # Slow\r\nlater={id=7,value='x'}");
  const TuningDocument document = read_tuning(file).value();
  Tuning values = document.values;
  values[2] = {"renamed", 2.0};
  values[3] = {"speed", true};
  EXPECT_EQ(
      revise_tuning(document, values),
      "# Ours\r\nformat = 1\r\n[properties]\r\nspeed = { id = 2, value = 2.0 }  # Slow\r\nlater={id=7,value='x'}\r\n"
      "speed-3 = { id = 3, value = true }\r\n");
  scratch.write("tuning.toml", "format = 1\n# Ours\n[properties.speed]\nid = 2\nvalue = 1\n");
  scratch.write("tuning.toml", revise_tuning(read_tuning(file).value(), values));
  EXPECT_EQ(read_tuning(file)->values, values);
  EXPECT_THAT(*read_tuning(file)->text, HasSubstr("# Ours"));
  scratch.write("tuning.toml", "format = 1\n[properties]\na = {id=2, value=1}\nb = {id=2, value=1}");
  EXPECT_THAT(read_tuning(file).error().message, HasSubstr("tuning.toml:4: 'b' has the id of 'a'"));
}

TEST(TuningDocument, IsReplacedThroughALinkWithItsPermissions) {
  namespace fs = std::filesystem;
  const testing::Scratch scratch;
  fs::permissions(scratch.write("real", "old"), fs::perms::owner_read | fs::perms::owner_write);
  fs::create_symlink("real", scratch / "link");
  ASSERT_TRUE(os::replace_file(scratch / "link", "new"));
  EXPECT_EQ(os::read_file(scratch / "real", 9).value(), "new");
  EXPECT_EQ(fs::status(scratch / "real").permissions(), fs::perms::owner_read | fs::perms::owner_write);
  EXPECT_EQ(os::list_folder(scratch.path())->size(), 2U);
}

}  // namespace
}  // namespace swapgate
