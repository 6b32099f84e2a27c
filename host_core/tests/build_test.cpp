// Real builds by CMake and by a command, and what they read.
#include "supervisor/build.hpp"

#include <gmock/gmock.h>

#include "scratch.hpp"
#include "supervisor/watcher.hpp"

namespace swapgate {
namespace {

Attempt<os::Path> run_build(const BuildOptions& options) {
  Build build(options, 1);
  for (std::vector<Event> events;;) {
    if (auto ended = build.advance(events)) return *ended;
    os::WaitSet waits;
    build.watch_in(waits);
    waits.wait(std::chrono::seconds(1));
  }
}

// Its module holds the name of its configuration, and reads two files that no walk of its folder would find.
BuildOptions write_cmake_project(const testing::Scratch& scratch, const std::string& generator) {
  scratch.write("game/CMakeLists.txt",
                "cmake_minimum_required(VERSION 3.25)\nproject(game C)\nadd_library(game MODULE game.c)\n"
                "target_compile_definitions(game PRIVATE KIND=\"kind-$<CONFIG>\")\n");
  scratch.write("game/CMakePresets.json",
                concat(R"({"version": 3, "configurePresets": [{"name": "dev", "generator": ")", generator,
                       R"(", "environment": {"CPATH": "${sourceDir}/../common"}}]})"));
  scratch.write("game/game.c", "#include <balance.h>\n#include \"weapons.def\"\nconst char kind[] = KIND;\n");
  scratch.write("game/weapons.def", "\n");
  scratch.write("common/balance.h", "\n");
  return {.source = scratch / "game", .tree = scratch / "game/build", .target = "game", .preset = "dev"};
}

std::string bytes_built_by(const BuildOptions& options) {
  const auto artifact = run_build(options);
  return artifact ? os::read_file(*artifact, 1U << 20U).value() : artifact.error().cause;
}

class CMakeBuild : public ::testing::TestWithParam<const char*> {};

TEST_P(CMakeBuild, HasThePresetsEnvironmentAndTheConfigurationAndReportsWhatItRead) {
  const testing::Scratch scratch;
  BuildOptions options = write_cmake_project(scratch, GetParam());
  const Sources before = survey_sources(options);
  EXPECT_THAT(bytes_built_by(options), ::testing::HasSubstr("kind-"));
  options.configuration = "Release";
  EXPECT_THAT(bytes_built_by(options), ::testing::HasSubstr("kind-Release"));

  EXPECT_FALSE(survey_sources(options).changed_since(before));
  for (const char* file : {"game/weapons.def", "common/balance.h"}) {
    const Sources built = survey_sources(options);
    scratch.write("game/notes.txt", file);
    EXPECT_FALSE(survey_sources(options).changed_since(built));
    scratch.write(file, "/* edited */\n");
    EXPECT_TRUE(survey_sources(options).changed_since(built)) << file;
  }
}

INSTANTIATE_TEST_SUITE_P(Generators, CMakeBuild, ::testing::Values("Ninja", "Ninja Multi-Config", "Unix Makefiles"));

TEST(CommandBuild, RunsInTheProjectAndMustMakeItsArtifact) {
  const testing::Scratch scratch;
  BuildOptions options{.source = scratch.path(), .tree = scratch / ".tree", .artifact = scratch / "made"};
  options.command = {"true"};
  EXPECT_THAT(bytes_built_by(options), ::testing::HasSubstr("made no"));
  options.command = {"sh", "-c", "echo whole >made"};
  EXPECT_EQ(bytes_built_by(options), "whole\n");
  options.command = {"sh", "-c", "echo a mistake; false"};
  EXPECT_THAT(bytes_built_by(options), ::testing::HasSubstr("a mistake"));
}

TEST(DependencyFile, GivesItsPrerequisitesAsTheyAreCalled) {
  EXPECT_THAT(prerequisites_in("a.o: a.c my\\ dir/b.h \\\r\n c$$\\#.def\r\nb.h:\n# note: no\n"),
              ::testing::ElementsAre("a.c", "my dir/b.h", "c$#.def"));
}

TEST(WatchedLibrary, CountsAsSavedOnlyOnceItsWriterHasClosedIt) {
  const testing::Scratch scratch;
  Watcher watcher =
      Watcher::start({.source = scratch.path(), .tree = scratch / ".tree", .artifact = scratch / "game.so"}, {})
          .value();
  const auto is_saved = [&] {
    for (os::WaitSet{watcher.handle()}.wait(std::chrono::minutes(1));;) {
      const bool has_sources = watcher.poll().has_sources;
      const auto patience = watcher.patience();
      if (!patience) return has_sources;
      os::WaitSet().wait(*patience);
    }
  };
  std::ofstream writer(scratch / "game.so");
  writer << "half" << std::flush;
  EXPECT_FALSE(is_saved());
  writer.close();
  EXPECT_TRUE(is_saved());
}

}  // namespace
}  // namespace swapgate
