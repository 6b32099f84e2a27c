#include "tools/game/game_output.hpp"

#include "swapgate/outcome.hpp"
#include "targets/linux/processes.hpp"
#include "targets/linux/sanitizer_reports.hpp"
#include "targets/linux/sanitizer_trouble.hpp"
#include "tools/game/game.hpp"

namespace swapgate::harness {
namespace {

std::ifstream create_and_open(const Path& file) {
  write_bytes(file, "");
  return std::ifstream(file, std::ios::binary);
}

std::string read_on(std::ifstream& file) { return {std::istreambuf_iterator<char>(file), {}}; }

std::string end_of(std::string text) {
  constexpr std::size_t shown_bytes = 1000;
  text.erase(text.find_last_not_of('\n') + 1);
  text.erase(0, text.size() - std::min(text.size(), shown_bytes));
  return text.empty() ? "" : "\n" + text;
}

}  // namespace

GameOutput::GameOutput() : output_(create_and_open(output_file())), errors_(create_and_open(errors_file())) {}

std::string GameOutput::take_output() { return read_on(output_); }

void GameOutput::look_for_reports() {
  if (const auto reports = find_sanitizer_reports(read_on(errors_)); !reports.empty())
    throw GameFailed("a sanitizer has reported an error\n" + reports.front());
}

std::string GameOutput::explain(const std::string& failure) const {
  const std::string errors = read_bytes(errors_file());
  require_working_sanitizers(errors);
  if (const auto reports = find_sanitizer_reports(errors); !reports.empty()) return failure + "\n" + reports.front();
  const std::string last = end_of(read_bytes(output_file())) + end_of(errors);
  return last.empty() ? failure : concat(failure, "\nits last output:", last);
}

std::vector<std::string> halting_sanitizers() {
  return {extended("UBSAN_OPTIONS", "halt_on_error=1"), extended("TSAN_OPTIONS", "halt_on_error=1")};
}

}  // namespace swapgate::harness
