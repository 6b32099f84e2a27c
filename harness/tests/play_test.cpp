// The sample game under `swapgate play`: in a real window, under real gdb, and as it ships.
#include <cstring>

#include "system/tool_error.hpp"
#include "workshop.hpp"

namespace swapgate::harness {
namespace {

constexpr std::uint32_t orange = 0xff7a2f;
constexpr std::uint32_t violet = 0xb050f0;

class Play : public Workshop {
 protected:
  void SetUp() override {
    own_descendants();
    shell("mkdir pond; tar -C \"$SHARE/sample\" --exclude=./build -c . | tar -C pond -x");
    environment = {"CMAKE_GENERATOR=Ninja"};
  }
  void TearDown() override {
    child_.reset();
    display_.reset();
    os::end_descendants();
  }

  void edit(const char* file, std::string_view from, std::string_view to) {
    const std::string text = read_bytes(scratch / "pond" / file);
    ASSERT_THAT(text, HasSubstr(std::string(from)));
    write_bytes(scratch / "pond" / file, replace_all(text, from, to));
  }

  // What it reads and writes goes through one socket. `wrapper` gets the command.
  void start(const std::string& options, const std::string& wrapper = "eval") {
    os::Ends ends = must(os::stream_channel());
    os::Command line = command({"play"});
    line.arguments = {
        "bash", "-c",
        concat(wrapper, " ", quote(concat("exec ", quote(program_path), " play pond ", options)), " <&1")};
    line.output = ends.theirs.get();
    child_.emplace(must(os::Child::spawn(line)));
    channel_ = std::move(ends.ours);
  }

  void type(const std::string& text) { must(os::send(channel_.get(), text, os::Blocking::yes)); }

  // Returns all up to these words.
  std::string await(std::string_view words) {
    std::array<char, 4096> chunk{};
    while (!contains(unread_, words)) {
      const bool has_more = os::WaitSet{channel_.get()}.wait(std::chrono::minutes(4)).has_value();
      const std::size_t size = has_more ? must(os::receive(channel_.get(), chunk, os::Blocking::yes)).value_or(0) : 0;
      if (size == 0) throw ToolError("no '{}' came after: {}", words, unread_);
      unread_.append(chunk.data(), size);
    }
    std::string text = unread_.substr(0, unread_.find(words) + words.size());
    unread_.erase(0, text.size());
    return text;
  }

  std::string ask(const std::string& line) {
    type(line + "\nstatus\n");
    return await("the draft is");
  }

  int exit_status() { return child_->wait().code; }

  void start_display() {
    os::Ends ends = must(os::stream_channel());
    const os::OwnedHandle log = must(os::open_for_append(scratch / "x.log"));
    display_.emplace(must(
        os::Child::spawn({.arguments = {"Xvfb", "-displayfd", "3", "-nolisten", "tcp", "-screen", "0", "640x400x24"},
                          .output = log.get(),
                          .passed = {ends.theirs.get()}})));
    ends.theirs = {};
    std::string number;
    for (std::array<char, 1> digit{};
         must(os::receive(ends.ours.get(), digit, os::Blocking::yes)) == 1U && digit[0] != '\n';)
      number += digit[0];
    environment.push_back(display_name_ = "DISPLAY=:" + number);
  }

  void press(const char* key) { shell(concat(display_name_, " xdotool mousemove 320 200 key ", key)); }

  // The places on the screen that have this colour, once there are some.
  std::vector<std::size_t> await_colour(std::uint32_t colour) {
    std::vector<std::size_t> places;
    for (const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(1);
         places.empty() && std::chrono::steady_clock::now() < deadline;) {
      shell(display_name_ + " xwd -root -silent");
      const std::size_t start = output.size() - (std::size_t{640} * 400 * 4);
      for (std::size_t at = start; at < output.size(); at += 4) {
        if (std::memcmp(&output[at], &colour, 3) == 0) places.push_back(at - start);
      }
    }
    return places;
  }

 private:
  std::optional<os::Child> child_;
  std::optional<os::Child> display_;
  os::OwnedHandle channel_;
  std::string unread_;
  std::string display_name_;
};

TEST_F(Play, F5ChangesTheColourInPlaceAndTheGameOutlivesBadEdits) {
  if (!run_to_end({.arguments = {"pkg-config", "--exists", "sdl2"}}).exit.succeeded())
    GTEST_SKIP() << "SDL2 is not installed";
  start_display();
  start("--paused");
  await("started");
  const std::string status = ask("step 40\nset speed 0\nstep 2");
  const std::vector<std::size_t> koi = await_colour(orange);
  EXPECT_GT(koi.size(), 1000U);

  edit("pond.cpp", "0xffff7a2f", "0xffb050f0");
  ask("resume");
  press("F5");
  EXPECT_THAT(await("swapped"), Not(HasSubstr("leak")));
  const std::vector<std::size_t> repainted = await_colour(violet);
  std::vector<std::size_t> both;  // Edges are blended, so they need not agree.
  std::ranges::set_intersection(koi, repainted, std::back_inserter(both));
  EXPECT_GT(both.size(), std::max(koi.size(), repainted.size()) * 97 / 100);

  edit("pond.cpp", "title.resize(", "oops title.resize(");
  press("F5");
  EXPECT_THAT(await("oops"), HasSubstr("failed: refused at build"));
  EXPECT_FALSE(await_colour(0xff5050).empty());
  edit("pond.cpp", "oops ", "*static_cast<volatile int*>(nullptr) = 1; ");
  press("F5");
  await("SIGSEGV");
  EXPECT_EQ(await_colour(violet), repainted);
  const auto process = [](const std::string& text) { return split(text.substr(text.find("in process")), ";").front(); };
  EXPECT_EQ(process(ask("set speed 3\nstep 30")), process(status));
  EXPECT_NE(await_colour(violet), repainted);

  press("F6");
  await("started");
  EXPECT_THAT(ask("get speed"), HasSubstr("speed = 1.4"));
}

TEST_F(Play, ABreakpointHitsInThreeGenerationsAndTheWatchdogLeavesItAlone) {
  const std::string source = read_bytes(scratch / "pond/pond.cpp");
  std::string script =
      concat("break pond.cpp:", std::ranges::count(source.substr(0, source.find("title.resize(")), '\n') + 1, "\n");
  // Each stop is in the swap itself. The second lasts longer than the hang deadline.
  edit("swapgate.toml", "format = 1", "format = 1\nhang_seconds = 5");
  for (const char* step : {"", "shell sleep 6\n", ""})
    script += concat("shell echo '// edit' >>pond/pond.cpp\ncontinue\ninfo symbol $pc\n", step);
  scratch.write("script", script + "detach\n");
  EXPECT_EQ(run_line("play pond --headless --gdb-script script"), 0) << output;
  EXPECT_THAT(output,
              AllOf(::testing::ContainsRegex("generations/2/pond.so.*generations/3/pond.so.*generations/4/pond.so"),
                    Not(HasSubstr("crash"))));
}

TEST_F(Play, TheConsoleTunesAndTheShippedGamePlaysTheSameFrames) {
  environment.emplace_back("POND_DIGESTS=1");
  start("--headless --paused", "script -qe /dev/null -c");
  await("started");
  type("step\n");
  await("frame ");
  type("get\n");
  await("title = ");
  type("se\t si\t20 ti\t\"Our koi\"\n");
  await("title = \"Our koi\"");
  type("apply\nquit\n");
  await("is not saved");
  type("\x1b[A save\n");
  EXPECT_EQ(exit_status(), 0);
  EXPECT_THAT(read_bytes(scratch / "pond/tuning.toml"),
              AllOf(HasSubstr("size = { id = 3, value = 20 }"), HasSubstr("# What each")));

  const std::string play = concat(quote(program_path), " play pond --headless --paused");
  shell(concat("printf 'step 20\\r\\nreload\\r\\n\\r\\nSTEP 20' | POND_DIGESTS=1 ", play, " | grep ^frame >live\n",
               "cmake --build pond/build --target pond_shipped >&2; pond/build/pond_shipped pond 40 >shipped; cmp live "
               "shipped\n",
               "test $(sort -u live | wc -l) = 40; if nm -D pond/build/pond_shipped | grep dlopen; then exit 1; fi\n",
               "echo 'set speed 99' | ", play, " || test $? = 1"));
  EXPECT_THAT(output, HasSubstr("speed must be a number from 0 to 6"));
  EXPECT_EQ(run_line("check pond/build/pond.so --host pond/build/pond_host --frames 3 --strict"), 0) << output;
}

TEST_F(Play, WithoutSdlItPlaysHeadlessAndAChangedSdkMovesTheStateToANewHost) {
  edit("CMakeLists.txt", "find_package(SDL2 QUIET)", "");
  start("--watch");
  await("started");
  ask("set size 20");
  edit("sdk.h", "int is_down;", "int is_down; int wheel;");
  EXPECT_THAT(await("\nswapped"), AllOf(HasSubstr("goes on in a new host"), Not(HasSubstr("started"))));
  EXPECT_THAT(ask("get size"), HasSubstr("size = 20"));
}

}  // namespace
}  // namespace swapgate::harness
