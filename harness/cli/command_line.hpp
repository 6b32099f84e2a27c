// How a command says what it takes. It hides CLI11, which is slow to compile.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "swapgate/reports/results.hpp"

namespace CLI {
class App;
class Option;
}  // namespace CLI

namespace swapgate::harness {

// An option or an argument that a command has been given.
class Option {
 public:
  explicit Option(CLI::Option* option) : option_(option) {}

  Option& required();
  // So that a variable that is not set cannot turn the option off.
  Option& refuse_empty();
  Option& needs(Option other);
  Option& excludes(Option other);

 private:
  CLI::Option* option_;
};

// The least and the most that a number may be.
struct Range {
  std::uint64_t least = 0;
  std::uint64_t most = 0;
};

struct CommandText {
  std::string name;
  std::string about;
  std::string example;  // What follows "swapgate".
};

// The program, or one of its commands. A name that starts with a dash is an option, and any other an argument.
// `kind` stands for the value in the help.
class Command {
 public:
  // Adds a command that runs `action` on its parsed arguments, and returns it with the place that they are parsed into.
  template <class Arguments, class Action>
  std::pair<Command, Arguments&> add(const CommandText& text, Action action) {
    const auto arguments = std::make_shared<Arguments>();
    return {add_action(text, [arguments, action] { return action(*arguments); }), *arguments};
  }
  Command add_action(const CommandText& text, std::function<reports::ExitCode()> action);
  // A command that only has commands.
  Command add_group(const CommandText& text);

  Option text(const char* name, const char* kind, std::string& value, const std::string& about);
  Option number(const char* name, std::uint64_t& value, Range range, const std::string& about);
  Option list(const char* name, const char* kind, std::vector<std::string>& values, const std::string& about);
  Option flag(const char* name, bool& value, const std::string& about);

  // Gets what follows "--" if --module is given, so that no argument of the command takes it.
  void engine_command(std::vector<std::string>& words) { actions_->engine_commands.push_back(&words); }

  // Lets `add_commands` build the program, and runs the command that the arguments name.
  static reports::ExitCode run(int count, char** arguments, const std::function<void(Command&)>& add_commands);

 private:
  // What is left to do after the parsing.
  struct Actions {
    std::vector<std::pair<CLI::App*, std::function<reports::ExitCode()>>> of_commands;
    std::vector<std::vector<std::string>*> engine_commands;
  };

  Command(CLI::App* app, Actions* actions) : app_(app), actions_(actions) {}

  CLI::App* app_;
  Actions* actions_;
};

}  // namespace swapgate::harness
