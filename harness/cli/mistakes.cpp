#include "cli/mistakes.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <iterator>

#include "cli/advice.hpp"
#include "system/text.hpp"

namespace swapgate::harness {
namespace {

// Such as "run" and "report merge".
std::vector<std::string> commands_that_take(std::string_view option, const Command& group) {
  std::vector<std::string> names;
  for (const Command& command : group.commands()) {
    if (command.option_named(option) != nullptr) names.push_back(replace_all(command.full_name(), "swapgate ", ""));
    std::ranges::copy(commands_that_take(option, command), std::back_inserter(names));
  }
  return names;
}

// Judges one command line.
class MistakeFinder {
 public:
  MistakeFinder(const Command& program, const Command& command, const Typed& typed)
      : program_(program), command_(command), typed_(typed), module_(command.option_named("--module")) {}

  [[nodiscard]] std::string find() const {
    if (std::string mistake = about_swallowed_option(); !mistake.empty()) return mistake;
    if (!typed_.malformed.empty()) return typed_.malformed;
    if (std::string mistake = about_stray_words(); !mistake.empty()) return mistake;
    for (const CommandParameter& parameter : command_.parameters()) {
      if (!has(&parameter)) continue;
      if (std::string mistake = about_values(parameter); !mistake.empty()) return mistake;
      if (std::string mistake = about_company(parameter); !mistake.empty()) return mistake;
    }
    return about_what_is_missing();
  }

 private:
  [[nodiscard]] bool has(const CommandParameter* parameter) const { return typed_.values.contains(parameter); }
  [[nodiscard]] bool has_dashes() const { return std::ranges::count(typed_.words, "--") > 0; }

  // The word at which the user seems to have begun another program's command, with no "--" before it.
  [[nodiscard]] const std::string* start_of_program() const {
    if (has_dashes()) return nullptr;
    for (const CommandParameter& parameter : command_.parameters()) {
      if (parameter.is_option() || !has(&parameter)) continue;
      const bool has_taken_the_engine = has(module_) && parameter.excludes(module_);
      const bool has_lost_its_options = parameter.follows_dashes() && !typed_.unexpected.empty() &&
                                        place_of(typed_.values.at(&parameter)[0]) < place_of(typed_.unexpected[0]);
      if (has_taken_the_engine || has_lost_its_options) return typed_.values.at(&parameter).data();
    }
    const bool is_left_over = has(module_) && !typed_.unexpected.empty() && !looks_like_option(typed_.unexpected[0]);
    return is_left_over ? typed_.unexpected.data() : nullptr;
  }

  // Where the word stands on its own, and not as the value of an option.
  [[nodiscard]] std::size_t place_of(const std::string& word) const {
    std::size_t place = 0;
    while (place < typed_.words.size() && typed_.words[place] != word) {
      const CommandParameter* option = command_.option_named(typed_.words[place]);
      place += option != nullptr && !option->is_flag() ? 2U : 1U;
    }
    return std::min(place, typed_.words.size());
  }

  // After "--out $UNSET --strict", the run would not be strict.
  [[nodiscard]] std::string about_swallowed_option() const {
    const std::vector<std::string>& words = typed_.words;
    for (std::size_t place = 0; place + 1 < words.size() && words[place] != "--"; ++place) {
      const CommandParameter* option = command_.option_named(words[place]);
      if (option == nullptr || option->is_flag()) continue;
      const std::string& value = words[++place];
      if (value == "--help" || command_.option_named(value) != nullptr)
        return fmt::format("{} needs a value before {}: {}", option->name, value, option->form());
    }
    return "";
  }

  [[nodiscard]] std::string about_stray_words() const {
    const std::string* program = start_of_program();
    const std::string* first = typed_.unexpected.empty() ? program : typed_.unexpected.data();
    if (first == nullptr) return "";
    if (program != nullptr && place_of(*program) <= place_of(*first)) {
      std::vector<std::string> mended = typed_.words;
      mended.insert(mended.begin() + static_cast<std::ptrdiff_t>(place_of(*program)), "--");
      return fmt::format("put -- between Swapgate's options and the words that are for your engine:\n  {} {}",
                         command_.full_name(), quote(mended));
    }
    if (looks_like_option(*first)) return about_unknown_option(first->substr(0, first->find('=')));
    return about_extra_argument(*first);
  }

  [[nodiscard]] std::string about_extra_argument(const std::string& word) const {
    const bool lacks_module = module_ != nullptr && !has(module_);
    if (lacks_module && has_dashes())
      return "with an engine's command after --, name the library that it reloads with --module FILE";
    if (!std::ranges::all_of(command_.parameters(), &CommandParameter::is_option))
      return fmt::format("'{}' is one argument too many", word);
    const std::string mistake = fmt::format("this command takes only options, and '{}' is none", word);
    if (has(command_.option_named("--filter")))
      return mistake + "; give each pattern its own --filter, and put it in quotes";
    return lacks_module ? mistake + "; to test your engine, give --module LIBRARY -- ENGINE" : mistake;
  }

  [[nodiscard]] std::string about_unknown_option(const std::string& name) const {
    const std::vector<std::string> others = commands_that_take(name, program_);
    if (!others.empty())
      return fmt::format("{} is not an option of this command, but of: {}", name, fmt::join(others, ", "));
    std::vector<std::string> names{"--help"};
    for (const CommandParameter& parameter : command_.parameters()) {
      if (parameter.is_option()) names.push_back(parameter.name);
    }
    return fmt::format("there is no option {}{}", name, near_miss(name, names));
  }

  [[nodiscard]] std::string about_values(const CommandParameter& parameter) const {
    const std::vector<std::string>& values = typed_.values.at(&parameter);
    if (values.size() > 1 && !parameter.is_list() && !parameter.is_flag())
      return fmt::format("{} may be given only once", parameter.name);
    const std::string& value = values.front();
    if (parameter.refuses_empty && value.empty())
      return fmt::format("the value of {} is empty; if it comes from a variable, that is not set", parameter.name);
    if (!parameter.choices.empty() && std::ranges::count(parameter.choices, value) == 0)
      return fmt::format("{} cannot be '{}'{}", parameter.name, value, suggest(value, parameter.choices));
    return "";
  }

  [[nodiscard]] std::string about_company(const CommandParameter& parameter) const {
    for (const CommandParameter* needed : parameter.needed) {
      if (!has(needed)) return fmt::format("{} works only together with {}", parameter.name, needed->form());
    }
    for (const CommandParameter* excluded : parameter.excluded) {
      if (has(excluded)) return fmt::format("{} excludes {}; give only one of the two", parameter.name, excluded->name);
    }
    return "";
  }

  [[nodiscard]] std::string about_what_is_missing() const {
    for (const CommandParameter& parameter : command_.parameters()) {
      const bool is_replaced = std::ranges::any_of(parameter.excluded, [&](const auto* other) { return has(other); });
      if (parameter.is_required && !has(&parameter) && !is_replaced)
        return fmt::format("{} is missing\n  {}  {}", parameter.name, parameter.form(), parameter.about);
    }
    return "";
  }

  const Command& program_;
  const Command& command_;
  const Typed& typed_;
  const CommandParameter* module_;  // Null if the command takes no engine.
};

}  // namespace

std::string near_miss(std::string_view word, const std::vector<std::string>& names) {
  const std::string suggestion = suggest(word, names);
  return suggestion.ends_with('?') ? suggestion : "";
}

std::string explain_unknown_command(const Command& group, const std::string& word) {
  if (looks_like_option(word)) return fmt::format("a command must come before {}", word);
  std::vector<std::string> names;
  for (const Command& command : group.commands()) {
    names.push_back(command.description().name);
    for (const Command& inner : command.commands()) {
      if (inner.description().name == word)
        return fmt::format("there is no command '{}'; did you mean '{} {}'?", word, names.back(), word);
    }
  }
  return fmt::format("there is no command '{}'{}", word, suggest(word, names));
}

std::string find_mistake(const Command& program, const Command& command, const Typed& typed) {
  return MistakeFinder(program, command, typed).find();
}

std::string advice_on(std::string_view failure, const Command& command, const Typed& typed) {
  for (const CommandParameter& parameter : command.parameters()) {
    if (!parameter.advise) continue;
    // An output folder may be at fault without having been typed.
    const std::string* const* text = std::get_if<std::string*>(&parameter.value);
    std::vector<std::string> values;
    if (text != nullptr) values = {**text};
    if (typed.values.contains(&parameter)) values = typed.values.at(&parameter);
    if (parameter.follows_dashes() && !values.empty()) values.resize(1);
    for (const std::string& value : values) {
      if (value.empty() || !contains(failure, value)) continue;
      if (std::string advice = parameter.advise(value); !advice.empty()) return advice;
    }
  }
  const std::vector<std::string>* engine = command.engine_command();
  return engine != nullptr && !engine->empty() ? advice_on_program(engine->front()) : "";
}

}  // namespace swapgate::harness
