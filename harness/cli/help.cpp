#include "cli/help.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <iterator>

#include "system/text.hpp"

namespace swapgate::harness {
namespace {

constexpr std::size_t help_width = 80;
constexpr std::size_t widest_name = 26;

// Appends the words to the last line of `text`, and goes on at the column `indent` of further lines.
void append_wrapped(std::string& text, std::string_view words, std::size_t indent) {
  std::size_t column = indent;
  for (const std::string& word : split(words)) {
    if (column > indent) {
      const bool fits = column + 1 + word.size() <= help_width;
      text += fits ? " " : "\n" + std::string(indent, ' ');
      column = fits ? column + 1 : indent;
    }
    text += word;
    column += word.size();
  }
  text += '\n';
}

void append_section(std::string& text, const HelpSection& section) {
  std::size_t width = 0;
  for (const Term& row : section.rows) {
    if (row.name.size() <= widest_name) width = std::max(width, row.name.size());
  }
  text += fmt::format("\n{}:\n", section.heading);
  for (const Term& row : section.rows) {
    const bool needs_own_line = row.name.size() > width;
    if (needs_own_line) text += fmt::format("  {}\n", row.name);
    text += fmt::format("  {:<{}}  ", needs_own_line ? "" : row.name, width);
    append_wrapped(text, row.about, width + 4);
  }
}

// `module` is --module for the form with an engine's command, and otherwise null.
std::string usage_form(const Command& command, const CommandParameter* module) {
  std::vector<std::string> words{command.full_name()};
  std::vector<std::string> arguments;
  bool has_options = false;
  for (const CommandParameter& parameter : command.parameters()) {
    if (parameter.excludes(module)) continue;
    const bool is_fixed = parameter.is_required || &parameter == module;
    if (parameter.is_option()) {
      if (is_fixed) words.push_back(parameter.form());
      has_options |= !is_fixed;
    } else {
      const std::string form = parameter.follows_dashes() ? "-- " + parameter.form() : parameter.form();
      arguments.push_back(is_fixed ? form : fmt::format("[{}]", form));
    }
  }
  if (has_options) words.emplace_back("[OPTIONS]");
  std::ranges::copy(arguments, std::back_inserter(words));
  if (module != nullptr) words.emplace_back("-- COMMAND...");
  return fmt::format("{}", fmt::join(words, " "));
}

Term row_of(const CommandParameter& parameter) {
  Term row{.name = parameter.form(), .about = parameter.about};
  if (!parameter.short_name.empty()) row.name = fmt::format("{}, {}", parameter.short_name, row.name);
  for (const CommandParameter* needed : parameter.needed) {
    if (!contains(parameter.heading, needed->name)) row.about += fmt::format(" (needs {})", needed->name);
  }
  row.about = replace_all(row.about, ") (", "; ");
  return row;
}

}  // namespace

std::vector<std::string> usage_forms(const Command& command) {
  if (!command.commands().empty()) return {command.full_name() + " COMMAND [OPTIONS]"};
  if (command.engine_command() == nullptr) return {usage_form(command, nullptr)};
  return {usage_form(command, command.option_named("--module")), usage_form(command, nullptr)};
}

std::vector<HelpSection> help_sections(const Command& command) {
  std::vector<HelpSection> sections;
  const auto add = [&](const std::string& heading, Term row) {
    const auto found = std::ranges::find(sections, heading, &HelpSection::heading);
    HelpSection& section = found != sections.end() ? *found : sections.emplace_back(HelpSection{.heading = heading});
    section.rows.push_back(std::move(row));
  };
  for (const Command& each : command.commands()) add("Commands", {each.description().name, each.description().about});
  for (const CommandParameter& parameter : command.parameters()) add(parameter.heading, row_of(parameter));
  std::ranges::stable_partition(sections, [](const HelpSection& each) { return each.heading == "Arguments"; });
  return sections;
}

HelpSection exit_code_section() {
  return {.heading = "Exit codes",
          .rows = {{"0", "What was asked for was checked, and it passed"},
                   {"1", "Something is wrong with the engine or the library"},
                   {"2", "The command line is wrong, or Swapgate itself failed"},
                   {"3", "It could not be checked, and the output says why"}}};
}

std::string usage_text(const Command& command) {
  return fmt::format("Usage: {}\n", fmt::join(usage_forms(command), "\n       "));
}

std::string help_text(const Command& command) {
  const CommandText& description = command.description();
  std::string text;
  append_wrapped(text, description.about + ".", 0);
  text += "\n" + usage_text(command);
  for (const std::string& paragraph : split(description.details, "\n")) {
    text += '\n';
    append_wrapped(text, paragraph, 0);
  }
  text += description.examples.size() > 1 ? "\nExamples:\n" : "\nExample:\n";
  for (const Example& example : description.examples)
    text += fmt::format("  {}:\n    {}\n", example.purpose, example.command);
  for (const HelpSection& section : help_sections(command)) append_section(text, section);
  if (command.full_name() == description.name) append_section(text, exit_code_section());
  if (!command.commands().empty())
    text += fmt::format("\nRun '{} COMMAND --help' for a command's options and examples.\n", command.full_name());
  return text;
}

}  // namespace swapgate::harness
