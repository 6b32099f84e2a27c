#include "cli/completion.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <set>

#include "swapgate/reports/text.hpp"
#include "system/text.hpp"

namespace swapgate::harness {
namespace {

struct Offer {
  std::string_view paths = "nothing";
  std::vector<Term> words;
};

// What the words before the one being typed have given.
struct Progress {
  std::set<const CommandParameter*> options;
  const CommandParameter* awaits_value = nullptr;
  std::size_t arguments = 0;
  std::optional<std::size_t> after_dashes;  // How many words follow "--".
};

Progress progress_of(const Command& command, std::span<const std::string> words) {
  Progress progress;
  for (const std::string& word : words) {
    if (progress.after_dashes) {
      ++*progress.after_dashes;
    } else if (progress.awaits_value != nullptr) {
      progress.awaits_value = nullptr;
    } else if (word == "--") {
      progress.after_dashes = 0;
    } else if (const CommandParameter* option = command.option_named(word.substr(0, word.find('=')))) {
      progress.options.insert(option);
      if (!option->is_flag() && !contains(word, "=")) progress.awaits_value = option;
    } else if (!word.starts_with('-')) {
      ++progress.arguments;
    }
  }
  return progress;
}

bool is_ruled_out(const CommandParameter& parameter, const Progress& progress) {
  if (progress.options.contains(&parameter) && !parameter.is_list()) return true;
  return std::ranges::any_of(parameter.excluded, [&](const auto* other) { return progress.options.contains(other); });
}

Offer values_of(const CommandParameter& parameter) {
  Offer offer;
  for (const std::string& kind : split(parameter.kind, "|")) {
    if (kind == "DIR") offer.paths = "folders";
    if (kind == "FILE" || kind == "PATH" || kind == "EXE") offer.paths = "files";
  }
  if (parameter.suggestions) offer.words = parameter.suggestions();
  for (const std::string& choice : parameter.choices) offer.words.push_back({.name = choice});
  return offer;
}

// Null if the command takes no more, or only after "--".
const CommandParameter* next_argument(const Command& command, const Progress& progress) {
  std::size_t place = 0;
  for (const CommandParameter& parameter : command.parameters()) {
    if (parameter.is_option() || parameter.follows_dashes() || is_ruled_out(parameter, progress)) continue;
    if (place++ == progress.arguments || parameter.is_list()) return &parameter;
  }
  return nullptr;
}

// Whether a program's command may follow "--".
bool takes_program(const Command& command, const Progress& progress) {
  const auto is_program = [](const CommandParameter& each) { return each.follows_dashes() && each.kind == "COMMAND"; };
  return progress.options.contains(command.option_named("--module")) ||
         std::ranges::any_of(command.parameters(), is_program);
}

Offer options_of(const Command& command, const Progress& progress) {
  Offer offer{.words = {{"--help", "Show the options, with examples"}}};
  for (const CommandParameter& parameter : command.parameters()) {
    if (parameter.is_option() && !is_ruled_out(parameter, progress))
      offer.words.push_back({parameter.name, parameter.about});
  }
  if (takes_program(command, progress)) offer.words.push_back({"--", "The command that starts your engine follows"});
  return offer;
}

Offer offer_for(const Command& command, std::span<const std::string> before, const std::string& current) {
  const Progress progress = progress_of(command, before);
  if (progress.after_dashes)
    return {.paths = *progress.after_dashes == 0 && takes_program(command, progress) ? "programs" : "files"};
  if (progress.awaits_value != nullptr) return values_of(*progress.awaits_value);
  if (current.starts_with('-')) {
    const std::size_t equals = current.find('=');
    if (equals == std::string::npos) return options_of(command, progress);
    const CommandParameter* option = command.option_named(current.substr(0, equals));
    return option != nullptr ? values_of(*option) : Offer();
  }
  if (!command.commands().empty()) {
    Offer offer;
    if (!before.empty()) return offer;  // The user has typed a command that does not exist.
    for (const Command& each : command.commands())
      offer.words.push_back({each.description().name, each.description().about});
    return offer;
  }
  const CommandParameter* argument = next_argument(command, progress);
  return argument != nullptr ? values_of(*argument) : options_of(command, progress);
}

}  // namespace

std::string complete(const Command& program, std::span<const std::string> words) {
  if (words.empty()) return "nothing\n";
  std::span<const std::string> before = words.first(words.size() - 1);
  const Command& command = program.descend(before);
  const Offer offer = offer_for(command, before, words.back());
  std::string text = fmt::format("{}\n", offer.paths);
  for (const Term& word : offer.words) text += fmt::format("{}\t{}\n", word.name, reports::printable(word.about));
  return text;
}

}  // namespace swapgate::harness
