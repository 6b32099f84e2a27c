// A session that `play` records, and `check` plays again.
#include "reloader/session_file.hpp"
#include "scripted_game.hpp"

namespace swapgate::harness {
namespace {

class CheckSession : public ScriptedGame {
 protected:
  // The player, who is there only in `play`, presses a key in the fifth frame.
  void build_host_with_a_key(const std::string& reply = R"(swapgate::recorded(host, "the key", int{is_pressed}))") {
    compile_host(R"(#include <cstdlib>
      static int is_down(void* host) {
        static int polls = 0;
        const bool is_pressed = std::getenv("PLAYER") != nullptr && ++polls == 5;
        return )" +
                 reply + R"(;
      }
      static int (*const table)(void*) = is_down;
      const swapgate::HostOptions options{
          .extensions = {{.id = "keys", .table = &table, .size = 8, .notes_calls = true}}};)");
    link_host();
  }

  static std::string jumping_with(const std::string& member) {
    return concat(R"(const void* keys; self->services->extension(self->services->host, "keys", 8, &keys);)",
                  "self->score += 1 + self->", member, ";", "self->", member,
                  " += (*(int (*const*)(void*))keys)(self->services->host)");
  }

  int play(const std::string& commands) {
    scratch.write("swapgate.toml", "format = 1\nmodule = 'game'");
    scratch.write("CMakeLists.txt", R"(
      cmake_minimum_required(VERSION 3.25)
      project(scripted C)
      add_library(game MODULE )" FIXTURES R"(/scripted_game.c)
      target_include_directories(game PRIVATE )" BUILD_PREFIX R"(/include)
      target_compile_options(game PRIVATE -include ${CMAKE_SOURCE_DIR}/frame.h))");
    scratch.write("frame.h", "#define FRAME " + jumping_with("kept"));
    const std::string script = concat("printf ", quote(commands), " | PLAYER=1 ", quote(program_path),
                                      " play . --paused --host host --record played.txt");
    const Finished finished = run_to_end({.arguments = {"bash", "-c", script}, .folder = scratch.path()});
    output = finished.output;
    return finished.exit.code;
  }
};

TEST_F(CheckSession, ABugThatNeedsInputIsFoundWithARecording) {
  build_host_with_a_key();
  ASSERT_EQ(play("step 20\\nrestart\\nstep 3\\nreload\\nstep 6\\n"), 0) << output;
  build_game(jumping_with("forgotten"));
  EXPECT_EQ(run_line("check game.so --host host --frames 9"), 0) << output;
  EXPECT_EQ(run_line("check game.so --host host --session played.txt"), 1);
  EXPECT_THAT(output, HasSubstr("with a swap after frame 5, in frame 6 game.score is 6, expected 7"));
  build_game(jumping_with("kept"));
  EXPECT_EQ(run_line("check game.so --host host --session played.txt --strict"), 0) << output;
  EXPECT_THAT(output, AllOf(HasSubstr("each of 9 frames"), HasSubstr("took 9 of the session's 9 replies")));

  build_game(concat("if (number != 2) {", jumping_with("kept"), ";}"));
  EXPECT_EQ(run_line("check game.so --host host --session played.txt --strict"), 1);
  EXPECT_THAT(output, HasSubstr("took 8 of the session's 9 replies"));
  build_game("++self->score");
  EXPECT_EQ(run_line("check game.so --session played.txt"), 3);
  EXPECT_THAT(output, HasSubstr("took none of the session's 9 replies"));
}

TEST_F(CheckSession, ARecordedTextMayBeLongerThanTheLiveOne) {
  build_host_with_a_key(R"(swapgate::recorded_bytes(host, "typed", is_pressed ? "jump\n" : "") == "jump\n")");
  ASSERT_EQ(play("step 9\\n"), 0) << output;
  build_game(jumping_with("forgotten"));
  EXPECT_EQ(run_line("check game.so --host host --session played.txt"), 1);
  EXPECT_THAT(output, HasSubstr("with a swap after frame 5, in frame 6 game.score is 6, expected 7"));
}

TEST_F(CheckSession, RecordingReplacesOnlyASession) {
  const Path file = scratch.write("played.txt", "my notes");
  EXPECT_EQ(play(""), 2);
  EXPECT_THAT(output, HasSubstr("is no session"));
  EXPECT_EQ(read_bytes(file), "my notes");
  scratch.write("played.txt", "swapgate-session 1\nframe 1\n");
  must(begin_recording(file));
  EXPECT_EQ(must(read_recording(file)).frames, 0U);
}

TEST_F(CheckSession, AFileIsReadAsPeopleSaveItOrRefusedAtItsLine) {
  const Recording recording = must(read_recording(
      scratch.write("a session",
                    "\xef\xbb\xbfswapgate-session 1\r\nframe 1\r\nreply 41ff key\r\n\r\nframe 2\r\nreply 42 key\r\n"
                    "frame 3\r\nframe 2\r\nreply - key")));
  EXPECT_EQ(recording.frames, 2U);
  ASSERT_EQ(recording.replies.at("key").size(), 2U);
  EXPECT_EQ(recording.replies.at("key")[0].bytes, "A\xff");
  EXPECT_EQ(recording.replies.at("key")[1].bytes, "");
  for (const char* line : {"frame 7", "frame", "reply 4 key", "reply zz key", "reply 41", "jump"}) {
    const auto refused = read_recording(scratch.write("bad", concat("swapgate-session 1\nframe 1\n", line)));
    ASSERT_FALSE(refused) << line;
    EXPECT_THAT(refused.error().message, HasSubstr("bad:3: expected"));
  }
  EXPECT_FALSE(read_recording(scratch.write("bad", "swapgate-session 2\n")));
}

}  // namespace
}  // namespace swapgate::harness
