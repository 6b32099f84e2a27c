#include "cli/command_line.hpp"

#include <CLI/CLI.hpp>
#include <algorithm>

#include "system/installation.hpp"

namespace swapgate::harness {

using reports::ExitCode;

Option& Option::required() {
  option_->required();
  return *this;
}

Option& Option::refuse_empty() {
  option_->check([](const std::string& value) { return value.empty() ? "it is empty" : ""; });
  return *this;
}

Option& Option::needs(Option other) {
  option_->needs(other.option_);
  return *this;
}

Option& Option::excludes(Option other) {
  option_->excludes(other.option_);
  return *this;
}

Command Command::add_action(const CommandText& text, std::function<ExitCode()> action) {
  CLI::App* command = app_->add_subcommand(text.name, text.about)->footer("Example: swapgate " + text.example);
  actions_->of_commands.emplace_back(command, std::move(action));
  return {command, actions_};
}

Command Command::add_group(const CommandText& text) {
  CLI::App* group = app_->add_subcommand(text.name, text.about)->footer("Example: swapgate " + text.example);
  return {group->require_subcommand(1), actions_};
}

Option Command::text(const char* name, const char* kind, std::string& value, const std::string& about) {
  return Option(app_->add_option(name, value, about)->type_name(kind)->capture_default_str());
}

// A value outside the range stands for "not given", and is not shown.
Option Command::number(const char* name, std::uint64_t& value, Range range, const std::string& about) {
  CLI::Option* option = app_->add_option(name, value, about)->type_name("N");
  option->check(CLI::Range(static_cast<std::int64_t>(range.least), static_cast<std::int64_t>(range.most)));
  return Option(value >= range.least ? option->capture_default_str() : option);
}

Option Command::list(const char* name, const char* kind, std::vector<std::string>& values, const std::string& about) {
  if (name[0] != '-') return Option(app_->add_option(name, values, about));
  return Option(app_->add_option(name, values, about + "; may be repeated")->type_name(kind)->allow_extra_args(false));
}

Option Command::flag(const char* name, bool& value, const std::string& about) {
  return Option(app_->add_flag(name, value, about));
}

ExitCode Command::run(int count, char** arguments, const std::function<void(Command&)>& add_commands) {
  CLI::App app("Swapgate: is this native hot reload correct?", "swapgate");
  app.footer("Exit codes: 0 pass, 1 a finding, 2 bad usage or a failure of the tool, 3 it could not be checked.");
  app.set_version_flag("--version", "swapgate " + std::string(own_version()));
  app.require_subcommand(1);
  Actions actions;
  Command program(&app, &actions);
  add_commands(program);

  const std::vector<std::string> words(arguments, arguments + count);
  const auto dashes = std::ranges::find(words, "--");
  const auto is_module = [](const std::string& word) { return word == "--module" || word.starts_with("--module="); };
  if (dashes != words.end() && std::any_of(words.begin(), dashes, is_module)) {
    for (std::vector<std::string>* command : actions.engine_commands) command->assign(dashes + 1, words.end());
    count = static_cast<int>(dashes - words.begin());
  }
  try {
    app.parse(count, arguments);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? ExitCode::pass : ExitCode::tool_failed;
  }
  return std::ranges::find_if(actions.of_commands, [](const auto& each) { return each.first->parsed(); })->second();
}

}  // namespace swapgate::harness
