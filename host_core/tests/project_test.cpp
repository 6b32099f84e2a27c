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
  EXPECT_THAT(read_project(scratch.write("a.toml", "format = 1\nmodule = 'a'\ntuning = ''")).error().message,
              HasSubstr("a.toml:3: 'tuning' is empty"));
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

TEST(TuningDocument, AnyFormOfItKeepsItsComments) {
  const Tuning values{{2, {"speed", std::string("#}")}}};
  const auto revised = [&](const std::string& text) { return revise_tuning({.text = text}, values); };
  EXPECT_EQ(revised("format = 1\n[properties]\nspeed = { id = 2, value = 1 } # {1..2}\n"),
            "format = 1\n[properties]\nspeed = { id = 2, value = \"#}\" } # {1..2}\n");
  EXPECT_EQ(revised("format = 1\n[properties.speed] # a\nid = 2\nvalue = '#' # b\n"),
            "format = 1\n[properties.speed] # a\nid = 2\nvalue = \"#}\" # b\n");
  EXPECT_THAT(revised("\xEF\xBB\xBF# a\nformat = 1\nproperties.old.id = 3 # b\nproperties.old.value = 1 # c\n"),
              ::testing::StartsWith("# a\n# b\n# c\nformat = 1\n"));
}

TEST(ProjectFile, SetsTheHangDeadline) {
  const testing::Scratch scratch;
  const auto read = [&](const char* line) {
    return read_project(scratch.write("a.toml", concat("format = 1\nmodule = 'a'\n", line)));
  };
  EXPECT_EQ(read("").value().hang_deadline, std::nullopt);
  EXPECT_EQ(read("hang_seconds = 90").value().hang_deadline, std::chrono::seconds(90));
  EXPECT_EQ(read("hang_seconds = 0").error().code, Failure::bad_document);
}

TEST(ProjectFile, TakesACommandAndItsArtifactInPlaceOfATarget) {
  const testing::Scratch scratch;
  const auto read = [&](const char* lines) {
    return read_project(scratch.write("a.toml", concat("format = 1\n", lines)));
  };
  const Project project =
      read("build = ['make', 'a b']\nartifact = 'out/a.so'\nhost = 'out/h'\nhost_arguments = ['-x']").value();
  EXPECT_THAT(project.build.command, ::testing::ElementsAre("make", "a b"));
  EXPECT_EQ(project.build.artifact, scratch / "out/a.so");
  EXPECT_EQ(project.host, scratch / "out/h");
  EXPECT_THAT(project.host_arguments, ::testing::ElementsAre("-x"));
  EXPECT_THAT(read("build = ['make']").error().message, HasSubstr("a.toml:2: 'build' needs 'artifact'"));
  EXPECT_THAT(read("artifact = 'a'\npreset = 'b'").error().message, HasSubstr("a.toml:3: 'preset' is for CMake"));
  EXPECT_FALSE(read("artifact = 'a'\nbuild = []"));
}

TEST(CookedImage, SixteenBitsAreAsBrightAsEight) {
  using namespace std::string_view_literals;
  const auto one_grey_pixel =
      "\x89\x50\x4e\x47\x0d\x0a\x1a\x0a\x00\x00\x00\x0d\x49\x48\x44\x52\x00\x00\x00\x01\x00\x00\x00\x01\x10\x00"
      "\x00\x00\x00\x6a\xee\x47\x16\x00\x00\x00\x0b\x49\x44\x41\x54\x78\x9c\x63\x70\x70\x00\x00\x00\xc3\x00\x81"
      "\xdf\xdf\x82\xe6\x00\x00\x00\x00\x49\x45\x4e\x44\xae\x42\x60\x82"sv;
  const testing::Scratch scratch;
  EXPECT_THAT(cook_image(scratch.write("a.png", std::string(one_grey_pixel))).value(),
              ::testing::EndsWith("\x40\x40\x40\xff"));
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
