#include <fmt/format.h>

#include <cstdio>

#include "cli/completion.hpp"
#include "cli/edition.hpp"
#include "cli/help.hpp"
#include "cli/mistakes.hpp"
#include "support/os/process.hpp"
#include "swapgate/reports/text.hpp"
#include "system/installation.hpp"

namespace swapgate::harness {

namespace {

CommandText program_text() {
  return {.name = "swapgate",
          .about = "Test whether an engine's native hot reload is correct",
          .details =
              "Give Swapgate your engine as it is, and the shared library that it reloads. Swapgate replaces "
              "that library with good, half-written and crashing builds, and says what goes wrong and how to "
              "mend it.",
          .examples = {
              {"Test your engine", "swapgate run --module build/libgame.so -- build/engine"},
              {"Look for hazards in a library, without running it", "swapgate inspect build/libgame.so"},
              {"See a built-in reloader fail", "swapgate run --subject close-then-open --filter 'schema/swapped-*'"}}};
}

void print_error(std::string_view message) { fmt::print(stderr, "swapgate: {}\n", reports::clipped(message)); }

reports::ExitCode refuse(const Command& command, std::string_view mistake) {
  print_error(mistake);
  fmt::print(stderr, "\n{}Run '{} --help' for more, with examples.\n", usage_text(command), command.full_name());
  return reports::ExitCode::tool_failed;
}

reports::ExitCode show(std::string_view text) {
  fmt::print("{}", text);
  return reports::ExitCode::pass;
}

// For words that stop at a group of commands, such as the program itself.
reports::ExitCode answer_for_group(const Command& group, std::span<const std::string> words) {
  if (words.empty()) {
    fmt::print(stderr, "{}", help_text(group));
    return reports::ExitCode::tool_failed;
  }
  const std::string& word = words.front();
  if (word == "--version") return show(fmt::format("swapgate {}\n", own_version()));
  if (word != "--help" && word != "-h" && word != "help") return refuse(group, explain_unknown_command(group, word));
  words = words.subspan(1);
  return show(help_text(group.descend(words)));
}

reports::ExitCode run_and_advise(const Command& command, const Typed& typed) {
  std::string failure;
  try {
    if (const reports::ExitCode code = command.run(); code != reports::ExitCode::tool_failed) return code;
  } catch (const std::exception& error) {
    failure = error.what();
  }
  std::fflush(stdout);
  if (!failure.empty()) print_error(failure);
  if (const std::string advice = advice_on(failure, command, typed); !advice.empty())
    fmt::print(stderr, "{}\n", reports::clipped(advice));
  return reports::ExitCode::tool_failed;
}

reports::ExitCode answer(const Command& program, std::span<const std::string> words) {
  if (!words.empty() && words.front() == "__complete") return show(complete(program, words.subspan(1)));
  const Command& command = program.descend(words);
  if (!command.commands().empty()) return answer_for_group(command, words);
  const Typed typed = parse(command, words);
  if (typed.asks_for_help) return show(help_text(command));
  if (const std::string mistake = find_mistake(program, command, typed); !mistake.empty())
    return refuse(command, mistake);
  return run_and_advise(command, typed);
}

reports::ExitCode run_program(const std::vector<std::string>& words) {
  Command program(program_text());
  for (AddCommand* add : edition().commands) add(program);
  bool is_version_asked_for = false;  // Only listed here; it is answered before any parsing.
  program.flag("--version", is_version_asked_for, "Print Swapgate's version");
  return answer(program, words);
}

}  // namespace
}  // namespace swapgate::harness

int main(int count, char** arguments) {
  using namespace swapgate;
  auto code = reports::ExitCode::tool_failed;
  try {
    code = harness::run_program({arguments + 1, arguments + count});
  } catch (const std::exception& error) {
    std::fprintf(stderr, "swapgate: %s\n", reports::clipped(error.what()).c_str());
  }
  os::end_descendants();
  return static_cast<int>(code);
}
