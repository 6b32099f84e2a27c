// reloader.h on Windows, as an engine uses it. `cases NAME` runs one case in the current folder, which must be empty.
// It is also the build and the child process that some of them need.
#include <array>
#include <map>

#include "engine.hpp"

namespace cases {
namespace {

using Score = Engine::Score;

// NOLINTNEXTLINE(bugprone-throwing-static-initialization): it shows whether static constructors run.
const bool has_noted_its_constructor = (write("starts", "constructor\n", std::ios::app), true);

void deliver(const fs::path& name, const fs::path& to) { write(to, read(built(name))); }

std::size_t copies_in_store() {
  std::size_t count = 0;
  for (const auto& entry : fs::recursive_directory_iterator("work/store")) count += entry.path().extension() == ".dll";
  return count;
}

void carry_c_state(const fs::path& compiler) {
  Engine engine;
  engine.start(built(compiler / "first.dll"));
  expect_words(engine.reload(built(compiler / "edited.dll")), {"swapped"});
  expect(engine.play(1) == Score(13, 4));
  expect_words(engine.heard, {"added game.bonus"});
  expect_words(engine.heard, {"added point.z"});
  expect_words(engine.await(engine.game->restart(utf8(built(compiler / "forgetful.dll")).c_str())), {"started"});
  expect_words(engine.heard, {"game.units.follows is a pointer"});
}

void carry_cpp_state(const fs::path& compiler) {
  Engine engine;
  engine.start(built(compiler / "layouts.dll"));
  expect(engine.play(1) == Score(63, 1));
  expect_words(engine.reload(built(compiler / "layouts_edited.dll")), {"swapped"});
  const Score score = engine.play(1);
  expect(score == Score(63, 0), std::to_string(score.first) + engine.heard);
  expect_words(engine.heard, {"stale-reference", "quarry"});
}

void run_nothing_of_the_engine_twice() {
  Engine engine;
  engine.start(built("clang/first.dll"));
  expect_words(engine.reload(built("clang/edited.dll")), {"swapped"});
  expect(read("starts") == "constructor\nmain\n", read("starts"));
  expect(read("calls without a context") == "xx");
}

void take_each_crash_in_the_rehearsal() {
  Engine engine;
  engine.start(built("clang/unruly.dll"));
  const std::string_view refused = "refused at rehearse";
  expect_words(engine.reload_unruly("crash"),
               {refused, "an access violation", "planted_crash", "unruly_module.c:", "start"});
  expect_words(engine.reload_unruly("crash in attach"), {refused, "an access violation", "during load", "DllMain"});
  expect_words(engine.reload_unruly("crash in detach"), {refused, "an access violation", "during unload", "DllMain"});
  expect_words(engine.reload_unruly("fail in attach"), {refused, "error 1114"});
  expect_words(engine.reload_unruly("overflow"), {refused, "a stack overflow", "planted_recursion"});
  expect_words(engine.reload_unruly("abort"), {refused, "an abort", "unruly_module.c:"});
  expect_words(engine.reload_unruly("exit"), {refused, "exit status 0", "unruly_module.c:"});
  expect_words(engine.reload_unruly(""), {"swapped"});
  expect(engine.play(1) == Score(4, 0));
}

void name_where_a_rehearsal_hangs() {
  Engine engine;
  engine.options.hang_ms = 2000;
  engine.open();
  expect_words(engine.reload_unruly("hang"), {"refused at rehearse", "a hang", "planted_hang"});
  expect_words(engine.reload_unruly("hang in attach"), {"refused at rehearse", "a hang", "planted_hang", "DllMain"});
}

void end_the_children_of_a_rehearsal() {
  Engine engine;
  engine.open();
  expect_words(engine.reload_unruly("start a child"), {"started"});
  expect(hold("held") != nullptr);
}

void keep_an_image_that_could_still_be_called() {
  Engine engine;
  engine.start(built("clang/unruly.dll"));
  const std::map<std::string, std::string_view> reasons{{"thread", "thread-running"},
                                                        {"callback", "key-in-use"},
                                                        {"vectored handler", "signal-handler"},
                                                        {"console handler", "signal-handler"},
                                                        {"filter", "signal-handler"},
                                                        {"signal", "signal-handler"},
                                                        {"pin", "kept-by-loader"},
                                                        {"file", "descriptor-open"},
                                                        {"removed handler", ""}};
  for (const auto& [misdeed, reason] : reasons) {
    expect_words(engine.reload_unruly(misdeed), {"swapped"});
    engine.play(1);
    engine.heard.clear();
    expect_words(engine.reload_unruly(""), {"swapped"});
    expect(engine.heard.substr(0, engine.heard.find(':')) == reason, misdeed + " gave " + engine.heard);
  }
}

void reserve_a_freed_range() {
  Engine engine;
  engine.start(built("gcc/first.dll"));
  const void* old_code = engine.caller;
  for (int reload = 0; reload < 3; ++reload) expect_words(engine.reload(built("gcc/first.dll")), {"swapped"});
  MEMORY_BASIC_INFORMATION region{};
  ::VirtualQuery(old_code, &region, sizeof region);
  expect(region.State == MEM_RESERVE && region.Type == MEM_PRIVATE);
  expect(engine.heard.empty(), engine.heard);
}

void give_a_debugger_its_own_pdb() {
  Engine engine;
  deliver("clang/first.dll", "out/game.dll");
  deliver("clang/first.pdb", "out/first.pdb");
  engine.start("out/game.dll");
  const fs::path folder = "work/store/generations/1";
  expect(read(folder / "1.pdb") == read("out/first.pdb"));
  const std::string copy = read(folder / "game.dll");
  expect(copy.find("1.pdb") != std::string::npos && copy.find("first.pdb") == std::string::npos);
  expect(fs::remove_all("out") == 3);

  // As a debugger does, long after the unload.
  HANDLE pdb = hold(folder / "1.pdb");
  expect(pdb != nullptr);
  for (int reload = 0; reload < 5; ++reload) expect_words(engine.reload(built("clang/first.dll")), {"swapped"});
  expect(engine.heard.find("cannot") == std::string::npos, engine.heard);
  expect(copies_in_store() <= 4);
  ::CloseHandle(pdb);
  engine.game.reset();
  expect(copies_in_store() == 0 && fs::is_empty("work/store/incoming"));
}

// The two builds' types have the same names.
void trust_no_pdb_of_another_link() {
  Engine engine;
  engine.start(built("clang/first.dll"));
  std::string library = read(built("clang/first.dll"));
  const std::size_t guid = library.find("RSDS") + 4;
  library[guid] = static_cast<char>(~library[guid]);
  write("out/game.dll", library);
  deliver("clang/first.pdb", "out/first.pdb");
  expect_words(engine.reload("out/game.dll"), {" at rehearse", "debug info"});
  expect(engine.play(1) == Score(4, 4));
}

// Each either is refused, or carries the state.
void survive_damaged_debug_info() {
  Engine engine;
  engine.start(built("clang/first.dll"));
  deliver("clang/first.dll", "out/game.dll");
  const std::string pdb = read(built("clang/first.pdb"));
  for (std::size_t part = 0; part < 8; ++part) {
    write("out/first.pdb", pdb.substr(0, pdb.size() * part / 8));
    const std::string outcome = engine.reload("out/game.dll");
    expect(outcome == "swapped" || outcome.find("debug info") != std::string::npos, outcome);
  }
  expect(engine.play(1) == Score(4, 4));
}

void refuse_a_file_before_it_runs() {
  Engine engine;
  engine.options.sdk_layout = 1;
  engine.open();
  expect_words(engine.reload(built("clang/first.dll")), {"refused at verify", "layout 0"});
  expect_words(engine.reload(built("gcc/first.dll")), {"refused at verify", "layout 0"});
  expect_words(engine.reload(built("rules_1/rules.dll")), {"refused at verify", "no identity"});
  write("half.dll", read(built("gcc/first.dll")).substr(0, 9000));
  expect_words(engine.reload("half.dll"), {"refused at verify", "truncated"});
  write("linux.so", "\177ELF");
  expect_words(engine.reload("linux.so"), {"refused at verify", "not a Windows PE file"});
}

void copy_the_modules_own_dlls() {
  Engine engine;
  deliver("clang/ruled.dll", "out/game.dll");
  deliver("clang/ruled.pdb", "out/ruled.pdb");
  engine.open();
  expect_words(engine.reload("out/game.dll"), {"refused at rehearse", "needs rules.dll"});
  deliver("rules_1/rules.dll", "out/rules.dll");
  expect_words(engine.reload("out/game.dll"), {"started"});
  expect_words(engine.reload("out/game.dll"), {"swapped"});
  expect(engine.play(1) == Score(1, 0));
  deliver("rules_10/rules.dll", "out/rules.dll");
  expect_words(engine.reload("out/game.dll"), {"restart-required", "rules.dll", "new process"});
}

void wait_for_the_writer_of_the_library() {
  Engine engine;
  engine.options.only_on_request = false;
  engine.open();
  expect_words(engine.await(0), {"game.dll"});
  deliver("gcc/first.dll", "out/game.dll");
  expect_words(engine.await(0), {"started"});
  engine.play(1);
  const std::string edited = read(built("gcc/edited.dll"));
  {
    std::ofstream linker("out/game.dll", std::ios::binary);
    linker << edited.substr(0, 9000) << std::flush;
    ::Sleep(300);  // Time enough to take the half, which would be refused.
    linker << edited.substr(9000) << std::flush;
    ::Sleep(300);  // Windows tells nobody of the close.
  }
  expect_words(engine.await(0), {"swapped"});
  expect(engine.play(1) == Score(11, 2));
}

constexpr const char* awkward_word = R"(a "b\" c\)";

// The source says what to do.
int build(const std::string& word) {
  const std::string source = read("source/deep/game.c");
  if (word != awkward_word) return 9;
  if (source.starts_with("gcc/")) return deliver(source, "out/game.dll"), 0;
  if (source == "hang") {
    write("held", "");
    hold("held");
    write("hangs", "");
    ::Sleep(INFINITE);
  }
  for (int line = 1; line <= 9999; ++line) std::printf("line %d\n", line);
  return 1;
}

void build_when_a_source_is_saved() {
  Engine engine;
  const std::string program = utf8(own_program());
  const std::array<const char*, 4> command{program.c_str(), "--build", awkward_word, nullptr};
  const std::array<const char*, 2> watch{"source", nullptr};
  write("source/deep/game.c", "gcc/first.dll");
  engine.options.build = command.data();
  engine.options.watch = watch.data();
  engine.options.only_on_request = false;
  engine.open();
  expect_words(engine.await(0), {"started"});
  write("source/deep/game.c", "wrong");
  expect_words(engine.await(0), {"refused at build", "exit status 1", "line 1", "line 9999"});
  write("source/deep/game.c", "hang");
  while (!fs::exists("hangs")) ::Sleep(1);
  write("source/deep/game.c", "gcc/edited.dll");
  expect_words(engine.await(0), {"swapped"});
  expect(hold("held") != nullptr);
  expect(engine.play(1) == Score(10, 1));
}

void refuse_a_build_that_cannot_be_run() {
  for (const auto& [program, cause] :
       {std::pair("no-such-program", "cannot start"), {"/bin/true", "no Windows program"}}) {
    Engine engine;
    const std::array<const char*, 2> command{program, nullptr};
    deliver("gcc/first.dll", "out/game.dll");
    engine.options.build = command.data();
    engine.open();
    expect_words(engine.await(engine.game->reload()), {"refused at build", cause});
  }
}

int play_a_resuming_game(bool crashes) {
  Engine engine;
  engine.options.resumes = true;
  engine.options.checkpoint_interval_frames = 2;
  engine.start(built("gcc/first.dll"));
  if (crashes) ::TerminateProcess(::GetCurrentProcess(), 0);
  return engine.play(0).first;
}

// Until it has ended, which must be with 0.
void run(const fs::path& program, std::wstring line) {
  STARTUPINFOW startup{.cb = sizeof startup};
  PROCESS_INFORMATION child{};
  expect(::CreateProcessW(program.c_str(), line.data(), nullptr, nullptr, TRUE, 0, nullptr, nullptr, &startup, &child));
  DWORD status = 1;
  ::WaitForSingleObject(child.hProcess, INFINITE);
  expect(::GetExitCodeProcess(child.hProcess, &status) && status == 0, std::to_string(status));
}

void go_on_after_a_crash_once() {
  run(own_program(), L"cases --crash");
  expect(play_a_resuming_game(false) == 5);
  expect(play_a_resuming_game(false) == 3);
}

void work_in_a_long_path_with_any_letters() {
  Engine engine;
  const fs::path library = L"\u30b2\u30fc\u30e0 \u00e9/\u00fc.dll";
  const std::string deep = utf8(library.parent_path()) + "/" + std::string(150, 'a') + "/" + std::string(150, 'b');
  deliver("clang/first.dll", library);
  deliver("clang/first.pdb", library.parent_path() / "first.pdb");
  engine.options.work_folder = deep.c_str();
  engine.start(library);
  expect_words(engine.reload(library), {"swapped"});
  expect(engine.play(1) == Score(4, 4));
}

int lose_the_own_program() {
  Engine engine;
  engine.start("game.dll");
  fs::rename(own_program(), "old.exe");
  write("engine.exe", read("old.exe"));
  expect_words(engine.reload("game.dll"), {"refused at rehearse", "built again"});
  return 0;
}

void rehearse_in_no_other_build_of_the_engine() {
  write("engine.exe", read(own_program()));
  deliver("gcc/first.dll", "game.dll");
  run("engine.exe", L"engine --replaced");
}

void refuse_to_open_in_a_dll() {
  const FARPROC found = ::GetProcAddress(::LoadLibraryW(L"engine_library.dll"), "try_to_open");
  swg_reason reason{};
  expect(!reinterpret_cast<bool (*)(swg_reason*)>(reinterpret_cast<void (*)()>(found))(&reason));
  expect_words(reason.text, {"not into a DLL"});
}

void name_where_an_uncaught_exception_was_thrown() {
  Engine engine;
  engine.open();
  write("throws", "");
  const std::string outcome = engine.reload(built("gcc/layouts.dll"));  // Clang unwinds the stack first.
  expect_words(outcome, {"refused at rehearse", "an abort", "__cxa_throw", "planted_throw"});
  expect(outcome.find("terminate") == std::string::npos, outcome);
}

// NOLINTNEXTLINE(bugprone-throwing-static-initialization): a throw fails the test.
const std::map<std::string_view, void (*)()> all{
    {"RefusesToOpenInADll", refuse_to_open_in_a_dll},
    {"NamesWhereAnUncaughtExceptionWasThrown", name_where_an_uncaught_exception_was_thrown},
    {"CarriesCStateByAPdb", [] { carry_c_state("clang"); }},
    {"CarriesCStateByDwarf", [] { carry_c_state("gcc"); }},
    {"CarriesCppStateByAPdb", [] { carry_cpp_state("clang"); }},
    {"CarriesCppStateByDwarf", [] { carry_cpp_state("gcc"); }},
    {"RunsNothingOfTheEngineTwice", run_nothing_of_the_engine_twice},
    {"TakesEachCrashInTheRehearsal", take_each_crash_in_the_rehearsal},
    {"NamesWhereARehearsalHangs", name_where_a_rehearsal_hangs},
    {"EndsTheChildrenOfARehearsal", end_the_children_of_a_rehearsal},
    {"KeepsAnImageThatCouldStillBeCalled", keep_an_image_that_could_still_be_called},
    {"ReservesAFreedRange", reserve_a_freed_range},
    {"GivesADebuggerItsOwnPdb", give_a_debugger_its_own_pdb},
    {"TrustsNoPdbOfAnotherLink", trust_no_pdb_of_another_link},
    {"SurvivesDamagedDebugInfo", survive_damaged_debug_info},
    {"RefusesAFileBeforeItRuns", refuse_a_file_before_it_runs},
    {"CopiesTheModulesOwnDlls", copy_the_modules_own_dlls},
    {"WaitsForTheWriterOfTheLibrary", wait_for_the_writer_of_the_library},
    {"BuildsWhenASourceIsSaved", build_when_a_source_is_saved},
    {"RefusesABuildThatCannotBeRun", refuse_a_build_that_cannot_be_run},
    {"GoesOnAfterACrashOnce", go_on_after_a_crash_once},
    {"WorksInALongPathWithAnyLetters", work_in_a_long_path_with_any_letters},
    {"RehearsesInNoOtherBuildOfTheEngine", rehearse_in_no_other_build_of_the_engine},
    {"ShipsAGameThatIsLinkedIn", [] { run(built("shipped.exe"), L"shipped"); }},
};

}  // namespace
}  // namespace cases

int main(int count, char** words) try {
  const std::string_view name = count > 1 ? words[1] : "";
  cases::write("starts", "main\n", std::ios::app);
  if (name == "--wait") ::Sleep(INFINITE);
  if (name == "--build") return cases::build(words[count - 1]);
  if (name == "--crash") return cases::play_a_resuming_game(true);
  if (name == "--replaced") return cases::lose_the_own_program();
  if (name == "--list") {
    for (const auto& [each, run] : cases::all) std::puts(std::string(each).c_str());
    return 0;
  }
  cases::all.at(name)();
  return std::puts("passed") >= 0 ? 0 : 1;
} catch (const std::exception& error) {
  return std::fputs(error.what(), stderr), 1;
}
