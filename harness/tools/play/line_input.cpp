#include "tools/play/line_input.hpp"

#include <editline/readline.h>
#include <unistd.h>

#include <array>
#include <clocale>
#include <cstring>

#include "support/os/process.hpp"
#include "support/text.hpp"
#include "system/tool_error.hpp"

namespace swapgate::harness {
namespace {

constexpr const char* prompt = "> ";
LineInput* only_input = nullptr;  // libedit's callbacks take no argument for it.

}  // namespace

LineInput::LineInput(const Console& console) : console_(console), is_interactive_(::isatty(STDIN_FILENO) != 0) {
  if (!is_interactive_) return;
  only_input = this;
  std::setlocale(LC_CTYPE, "");
  ::rl_attempted_completion_function = [](const char* word, int start, int) -> char** {
    static Console::Words matches;
    const Console::Words before = split(std::string_view(::rl_line_buffer, static_cast<std::size_t>(start)));
    matches = only_input->console_.completions(before);
    std::erase_if(matches, [&](const std::string& each) { return !each.starts_with(word); });
    ::rl_attempted_completion_over = before.size() == 1 && before.front() == "open" ? 0 : 1;  // That takes a file.
    return ::rl_completion_matches(word, [](const char*, int index) {
      return std::cmp_less(index, matches.size()) ? ::strdup(matches[static_cast<std::size_t>(index)].c_str())
                                                  : nullptr;
    });
  };
  ::rl_callback_handler_install(prompt, [](char* line) {
    only_input->has_ended_ = line == nullptr;
    if (line == nullptr) return;
    if (*line != '\0') ::add_history(line);
    only_input->lines_.emplace_back(line);
    std::free(line);
  });
}

LineInput::~LineInput() {
  if (!is_interactive_) return;
  ::rl_callback_handler_remove();
  std::fputs("\r\x1b[K", stdout);
}

void LineInput::read_script() {
  std::array<char, 4096> chunk{};
  const ssize_t size = ::read(STDIN_FILENO, chunk.data(), chunk.size());
  has_ended_ = size <= 0;
  std::string_view bytes = has_ended_ ? "\n" : std::string_view(chunk.data(), static_cast<std::size_t>(size));
  if (std::exchange(is_at_start_, false) && bytes.starts_with("\xEF\xBB\xBF")) bytes.remove_prefix(3);
  buffer_.append(bytes);
  while (auto line = buffer_.take_line()) lines_.push_back(std::move(*line));
  if (buffer_.waiting_bytes() > std::size_t{1} << 20U) throw ToolError("a line of the script is longer than 1 MiB");
}

std::optional<std::string> LineInput::take_line() {
  while (handle() != os::Handle::none && os::WaitSet{handle()}.wait({})) {
    if (is_interactive_) {
      ::rl_callback_read_char();
    } else {
      read_script();
    }
  }
  if (lines_.empty()) return std::nullopt;
  std::string line = std::move(lines_.front());
  lines_.pop_front();
  return line;
}

void LineInput::print(const std::function<void()>& print_lines) const {
  if (is_interactive_) std::fputs("\r\x1b[K", stdout);
  print_lines();
  if (is_interactive_)
    fmt::print("{}{}", prompt, std::string_view(::rl_line_buffer, static_cast<std::size_t>(::rl_end)));
  std::fflush(stdout);
}

}  // namespace swapgate::harness
