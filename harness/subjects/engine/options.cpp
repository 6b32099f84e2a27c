#include "subjects/engine/options.hpp"

#include <algorithm>
#include <csignal>
#include <cstring>

#include "system/text.hpp"
#include "system/tool_error.hpp"

namespace swapgate::harness {

const std::vector<EngineOption>& engine_option_rows() {
  static const std::vector<EngineOption> rows{
      {.name = "--module",
       .kind = "FILE",
       .value = &EngineOptions::module,
       .about = "The shared library that your engine reloads. After -- comes the command that starts the engine, in "
                "which {module} stands for a private copy"},
      {.name = "--next",
       .kind = "FILE",
       .value = &EngineOptions::next,
       .about = "A second build of that library, for the reloads to alternate with"},
      {.name = "--reload-signal",
       .kind = "NAME",
       .value = &EngineOptions::reload_signal,
       .about = "Send this signal, such as HUP, to make the engine reload (default: it watches the file)"},
      {.name = "--reload-input",
       .kind = "LINE",
       .value = &EngineOptions::reload_input,
       .about = "Write this line to the engine's stdin to make it reload"},
      {.name = "--reload-command",
       .kind = "COMMAND",
       .value = &EngineOptions::reload_command,
       .about = "Run this shell command to make the engine reload; {pid} stands for its process id"},
      {.name = "--exercise-input",
       .kind = "LINE",
       .value = &EngineOptions::exercise_input,
       .about = "Keep writing this line to an engine that calls its library only on request"},
      {.name = "--exercise-command",
       .kind = "COMMAND",
       .value = &EngineOptions::exercise_command,
       .about = "Keep running this shell command, for the same purpose"},
      {.name = "--reload-timeout",
       .kind = "SECONDS",
       .value = &EngineOptions::reload_timeout,
       .about = "How long a reload may take (default: learnt from the first reloads)"},
  };
  return rows;
}

bool EngineOptions::has_private_path() const {
  const auto names_it = [](const std::string& text) { return contains(text, "{module}"); };
  return std::ranges::any_of(command, names_it) ||
         std::ranges::any_of(std::array{reload_input, reload_command, exercise_input, exercise_command}, names_it);
}

bool EngineOptions::has_trigger() const {
  return !reload_signal.empty() || !reload_input.empty() || !reload_command.empty();
}

bool EngineOptions::has_exercise() const { return !exercise_input.empty() || !exercise_command.empty(); }

int EngineOptions::signal_number() const {
  if (reload_signal.empty()) return 0;
  const std::string given = lower_case(reload_signal);
  for (int number = 1; number <= SIGRTMAX; ++number) {
    const char* abbreviation = ::sigabbrev_np(number);
    const std::string name = abbreviation != nullptr ? lower_case(abbreviation) : concat("rtmin+", number - SIGRTMIN);
    if (given == name || given == "sig" + name || given == concat(number)) return number;
  }
  throw ToolError("--reload-signal is a signal such as HUP or USR1, not '{}'", reload_signal);
}

std::chrono::milliseconds EngineOptions::timeout() const {
  if (reload_timeout.empty()) return {};
  char* unit = nullptr;
  const double number = std::strtod(reload_timeout.c_str(), &unit);
  const double milliseconds = unit == std::string_view("ms") ? number : number * 1000;
  const bool has_known_unit = *unit == '\0' || unit == std::string_view("s") || unit == std::string_view("ms");
  const bool is_in_range = milliseconds >= 1 && milliseconds <= 3'600'000;
  if (!has_known_unit || !is_in_range)
    throw ToolError("--reload-timeout is a number of seconds up to 3600, such as 2.5, not '{}'", reload_timeout);
  return std::chrono::milliseconds(static_cast<std::int64_t>(milliseconds));
}

std::vector<std::string> EngineOptions::arguments() const {
  std::vector<std::string> words;
  for (const EngineOption& option : engine_option_rows()) {
    if (!(this->*option.value).empty()) words.insert(words.end(), {option.name, this->*option.value});
  }
  words.emplace_back("--");
  words.insert(words.end(), command.begin(), command.end());
  return words;
}

}  // namespace swapgate::harness
