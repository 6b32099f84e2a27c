#include "cli/parser.hpp"

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>

namespace swapgate::harness {
namespace {

CLI::Option* add_to_parser(CLI::App& app, const CommandParameter& parameter) {
  const std::string names =
      parameter.short_name.empty() ? parameter.name : fmt::format("{},{}", parameter.short_name, parameter.name);
  if (parameter.is_flag()) return app.add_flag(names, *std::get<bool*>(parameter.value));
  // Into a vector, CLI11 would read a word in square brackets as a list of words.
  if (parameter.is_list()) return app.add_option(names)->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
  // `find_mistake` has better words for an option that is given twice.
  if (std::string* const* text = std::get_if<std::string*>(&parameter.value))
    return app.add_option(names, **text)->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
  const auto [least, most] = parameter.range;
  CLI::Range range(static_cast<std::int64_t>(least), static_cast<std::int64_t>(most));
  const std::string rule = fmt::format("it takes a whole number from {} to {}", least, most);
  return app.add_option(names, *std::get<std::uint64_t*>(parameter.value))
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeLast)
      ->check([range, rule](const std::string& value) {
        return range(value).empty() ? std::string() : fmt::format("{}, not '{}'", rule, value);
      });
}

// The words that are the command's own. The others go to the engine.
std::span<const std::string> split_off_engine(const Command& command, std::span<const std::string> words) {
  const auto dashes = std::ranges::find(words, "--");
  const auto is_module = [](const std::string& word) { return word == "--module" || word.starts_with("--module="); };
  if (command.engine_command() == nullptr || dashes == words.end() || std::none_of(words.begin(), dashes, is_module))
    return words;
  command.engine_command()->assign(dashes + 1, words.end());
  return {words.begin(), dashes};
}

// Gives the words that are left to the command's last argument, if that takes many.
void take_the_rest(const Command& command, const std::vector<std::string>& rest, Typed& typed) {
  const auto takes_many = [](const CommandParameter& each) { return each.is_list() && !each.is_option(); };
  const auto last = std::ranges::find_if(command.parameters(), takes_many);
  const auto dashes = std::ranges::find(rest, "--");
  for (auto word = rest.begin(); word != rest.end(); ++word) {
    if (word == dashes) continue;
    const bool is_unexpected = last == command.parameters().end() || (word < dashes && looks_like_option(*word));
    (is_unexpected ? typed.unexpected : typed.values[&*last]).push_back(*word);
  }
}

}  // namespace

bool looks_like_option(std::string_view word) {
  return word.size() > 1 && word[0] == '-' && word != "--" && (word[1] < '0' || word[1] > '9');
}

Typed parse(const Command& command, std::span<const std::string> words) {
  CLI::App app;
  app.allow_extras();
  std::map<const CommandParameter*, const CLI::Option*> options;
  for (const CommandParameter& parameter : command.parameters()) {
    if (parameter.is_option() || !parameter.is_list()) options[&parameter] = add_to_parser(app, parameter);
  }

  Typed typed{.words = {words.begin(), words.end()}};
  const std::span<const std::string> own = split_off_engine(command, words);
  try {
    app.parse(std::vector<std::string>(own.rbegin(), own.rend()));
  } catch (const CLI::CallForHelp&) {
    typed.asks_for_help = true;
  } catch (const CLI::ParseError& error) {
    const CommandParameter* last = command.option_named(own.back());
    const bool lacks_value = last != nullptr && !last->is_flag();
    typed.malformed = lacks_value ? fmt::format("{} needs a value: {}", last->name, last->form()) : error.what();
  }
  for (const auto& [parameter, option] : options) {
    if (option->count() > 0) typed.values[parameter] = option->results();
  }
  take_the_rest(command, app.remaining(), typed);
  for (const auto& [parameter, values] : typed.values) {
    if (parameter->is_list()) *std::get<std::vector<std::string>*>(parameter->value) = values;
  }
  return typed;
}

}  // namespace swapgate::harness
