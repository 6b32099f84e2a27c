#include "cli/command_line.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace swapgate::harness {

bool CommandParameter::excludes(const CommandParameter* other) const { return std::ranges::count(excluded, other) > 0; }

std::string CommandParameter::form() const {
  if (!is_option()) return is_list() ? name + "..." : name;
  return is_flag() ? name : fmt::format("{} {}", name, kind);
}

Option& Option::required() {
  parameter_->is_required = true;
  return *this;
}

Option& Option::refuse_empty() {
  parameter_->refuses_empty = true;
  return *this;
}

Option& Option::needs(Option other) {
  parameter_->needed.push_back(other.parameter_);
  return *this;
}

Option& Option::excludes(Option other) {
  parameter_->excluded.push_back(other.parameter_);
  other.parameter_->excluded.push_back(parameter_);
  return *this;
}

Option& Option::one_of(std::vector<std::string> choices) {
  parameter_->choices = std::move(choices);
  return *this;
}

Option& Option::suggests(std::function<std::vector<Term>()> suggestions) {
  parameter_->suggestions = std::move(suggestions);
  return *this;
}

Option& Option::advises(Advise advise) {
  parameter_->advise = std::move(advise);
  return *this;
}

Command::Command(CommandText text, const std::string& parent, Action action)
    : text_(std::move(text)),
      full_name_(parent.empty() ? text_.name : fmt::format("{} {}", parent, text_.name)),
      action_(std::move(action)) {}

Command& Command::add_action(const CommandText& text, Action action) {
  return commands_.emplace_back(text, full_name_, std::move(action));
}

Option Command::add_parameter(CommandParameter parameter) {
  if (const std::size_t comma = parameter.name.find(','); comma != std::string::npos) {
    parameter.short_name = parameter.name.substr(0, comma);
    parameter.name.erase(0, comma + 1);
  }
  parameter.heading = parameter.is_option() ? heading_ : "Arguments";
  return Option(parameters_.emplace_back(std::move(parameter)));
}

Option Command::text(const char* name, const char* kind, std::string& value, const std::string& about) {
  const std::string whole = value.empty() ? about : fmt::format("{} (default: {})", about, value);
  return add_parameter({.name = name, .kind = kind, .about = whole, .value = &value});
}

Option Command::number(const char* name, std::uint64_t& value, Range range, const std::string& about) {
  const std::string whole = value < range.least ? about : fmt::format("{} (default: {})", about, value);
  return add_parameter({.name = name, .kind = "N", .about = whole, .value = &value, .range = range});
}

Option Command::list(const char* name, const char* kind, std::vector<std::string>& values, const std::string& about) {
  const std::string whole = name[0] == '-' ? about + " (may be repeated)" : about;
  return add_parameter({.name = name, .kind = kind, .about = whole, .value = &values});
}

Option Command::flag(const char* name, bool& value, const std::string& about) {
  return add_parameter({.name = name, .about = about, .value = &value});
}

const CommandParameter* Command::option_named(std::string_view name) const {
  if (!name.starts_with('-')) return nullptr;
  const auto found = std::ranges::find_if(
      parameters_, [&](const CommandParameter& each) { return each.name == name || each.short_name == name; });
  return found != parameters_.end() ? &*found : nullptr;
}

const Command& Command::descend(std::span<const std::string>& words) const {
  for (const Command& command : commands_) {
    if (words.empty() || words.front() != command.text_.name) continue;
    words = words.subspan(1);
    return command.descend(words);
  }
  return *this;
}

}  // namespace swapgate::harness
