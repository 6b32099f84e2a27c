// How a command says what it takes. The parser, the help, the man page and the completion all read these definitions.
#pragma once

#include <cstdint>
#include <functional>
#include <list>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "swapgate/reports/results.hpp"

namespace swapgate::harness {

// The least and the most that a number may be.
struct Range {
  std::uint64_t least = 0;
  std::uint64_t most = 0;
};

// A name with a line about it: a row of the help, or a word that a shell may offer.
struct Term {
  std::string name;
  std::string about;
};

// What to do about a value that a failed command has named. Empty if the value looks right.
using Advise = std::function<std::string(const std::string& value)>;

// An option, such as --out, or an argument, such as FILE.
struct CommandParameter {
  std::string name;
  std::string short_name;  // Such as -j. Optional.
  std::string kind;        // Stands for the value. For FILE, PATH or EXE a shell offers files, and for DIR folders.
  std::string about;
  std::string heading;  // Of its part of the help.
  std::variant<bool*, std::string*, std::uint64_t*, std::vector<std::string>*> value;
  Range range;  // Of a number.
  bool is_required = false;
  bool refuses_empty = false;
  std::vector<const CommandParameter*> needed;
  std::vector<const CommandParameter*> excluded;
  std::vector<std::string> choices;  // Empty: any value.
  std::function<std::vector<Term>()> suggestions;
  Advise advise;

  [[nodiscard]] bool is_option() const { return name.starts_with('-'); }
  [[nodiscard]] bool is_flag() const { return std::holds_alternative<bool*>(value); }
  [[nodiscard]] bool is_list() const { return std::holds_alternative<std::vector<std::string>*>(value); }
  // Whether it is an argument that is typed after "--": a program's COMMAND, or WORDs for one.
  [[nodiscard]] bool follows_dashes() const { return !is_option() && (kind == "COMMAND" || kind == "WORD"); }
  [[nodiscard]] bool excludes(const CommandParameter* other) const;
  // As in a usage line: "--out DIR", "RESULTS...".
  [[nodiscard]] std::string form() const;
};

// Says more about a parameter that a command has been given.
class Option {
 public:
  explicit Option(CommandParameter& parameter) : parameter_(&parameter) {}

  // It must be given, unless one that excludes it is.
  Option& required();
  // So that a variable that is not set cannot turn the option off.
  Option& refuse_empty();
  Option& needs(Option other);
  Option& excludes(Option other);
  Option& one_of(std::vector<std::string> choices);
  // Values for a shell to offer. Others are taken too.
  Option& suggests(std::function<std::vector<Term>()> suggestions);
  Option& advises(Advise advise);

 private:
  CommandParameter* parameter_;
};

struct Example {
  std::string purpose;
  std::string command;
};

struct CommandText {
  std::string name;
  std::string about;    // One line, for the list of commands.
  std::string details;  // Paragraphs, one on each line.
  std::vector<Example> examples;
};

// The program, or one of its commands. A name that starts with a dash is an option, and any other an argument.
class Command {
 public:
  using Action = std::function<reports::ExitCode()>;

  explicit Command(CommandText text, const std::string& parent = "", Action action = {});
  Command(const Command&) = delete;  // Its parameters point at each other.
  Command& operator=(const Command&) = delete;

  // Adds a command that runs `action` on its parsed arguments, and returns it with the place that they are parsed into.
  template <class Arguments, class Function>
  std::pair<Command&, Arguments&> add(const CommandText& text, Function action) {
    const auto arguments = std::make_shared<Arguments>();
    return {add_action(text, [arguments, action] { return action(*arguments); }), *arguments};
  }
  Command& add_action(const CommandText& text, Action action);
  // A command that only has commands.
  Command& add_group(const CommandText& text) { return add_action(text, {}); }

  // The help shows the options that are added next under this heading.
  void heading(std::string heading) { heading_ = std::move(heading); }
  Option text(const char* name, const char* kind, std::string& value, const std::string& about);
  // A value outside the range stands for "not given".
  Option number(const char* name, std::uint64_t& value, Range range, const std::string& about);
  Option list(const char* name, const char* kind, std::vector<std::string>& values, const std::string& about);
  Option flag(const char* name, bool& value, const std::string& about);
  // Gets what follows "--" if --module is given, so that no argument of the command takes it.
  void take_engine_command(std::vector<std::string>& words) { engine_command_ = &words; }

  [[nodiscard]] const CommandText& description() const { return text_; }
  // Such as "swapgate report merge".
  [[nodiscard]] const std::string& full_name() const { return full_name_; }
  [[nodiscard]] const std::list<Command>& commands() const { return commands_; }
  [[nodiscard]] const std::list<CommandParameter>& parameters() const { return parameters_; }
  // These two are null if there is none.
  [[nodiscard]] std::vector<std::string>* engine_command() const { return engine_command_; }
  [[nodiscard]] const CommandParameter* option_named(std::string_view name) const;
  // The command that the first words name, or this one. It removes those words.
  [[nodiscard]] const Command& descend(std::span<const std::string>& words) const;
  [[nodiscard]] reports::ExitCode run() const { return action_(); }

 private:
  Option add_parameter(CommandParameter parameter);

  CommandText text_;
  std::string full_name_;
  Action action_;
  std::list<Command> commands_;
  std::list<CommandParameter> parameters_;
  std::string heading_ = "Options";
  std::vector<std::string>* engine_command_ = nullptr;
};

}  // namespace swapgate::harness
