#include "gate/plugins/editing/editing.hpp"

#include <regex>

#include "documents/document.hpp"
#include "gate/explore/dice.hpp"

namespace swapgate::harness {
namespace {

// A number is written as the specimen prints it.
std::string read_values(const Node& word) {
  static const std::regex form("[a-z]{1,20}=([a-z]{1,20}|-?(0|[1-9][0-9]{0,6})(\\.(5|25|75))?)");
  const std::vector<std::string> edits = split(lower_case(word.text), ",");
  std::set<std::string> names;
  const auto is_sound = [&](const std::string& edit) {
    return edit.size() < 50 && std::regex_match(edit, form) && names.insert(edit.substr(0, edit.find('='))).second;
  };
  if (edits.empty() || !std::ranges::all_of(edits, is_sound)) {
    word.reject("'tune' takes NAME=VALUE,... with each name once; a value is a word, or a number in whole quarters");
  }
  return lower_case(word.text);
}

// `read` and `watch` are requests that other steps make.
std::span<const VerbForm> editing_forms() {
  using enum VerbForm::Argument;
  static const std::vector<std::string> answer{"expect", "cause"};
  static const std::vector<std::string> answer_by{"expect", "cause", "by"};
  static const std::vector<VerbForm> forms{
      {.name = "tune", .argument = custom, .options = answer_by, .ways = {"stale"}, .read_argument = read_values},
      {.name = "undo", .options = answer},
      {.name = "redo", .options = answer},
      {.name = "apply", .options = answer},
      {.name = "save", .options = answer},
      {.name = "revert"},
      {.name = "tamper"},
      {.name = "paint",
       .argument = choice,
       .options = answer_by,
       .choices = {"red", "green", "blue", "empty", "text", "truncated", "damaged", "too-wide", "missing"},
       .ways = {"saving"}},
      {.name = "switch",
       .argument = choice,
       .options = answer_by,
       .choices = {"same", "other", "missing", "misspelled", "untuned"},
       .ways = {"saving", "discarding"}},
      {.name = "touch"},
  };
  return forms;
}

Action random_editing_step(Dice& dice) {
  using enum EditingVerb;
  const EditingVerb verb = dice.one_of(
      std::array{tune, tune, tune, tune, undo, undo, redo, apply, apply, save, revert, tamper, paint, switch_project});
  Action action{.verb = Verb::of_plugin, .plugin_verb = name_of(verb)};
  if (verb == tune) {
    action.argument = dice.one_of(std::array{"speed=2", "speed=7.25", "lives=40", "god=true,mode=angry",
                                             "title=ace,speed=0.5", "mode=calm", "god=false,speed=11", "lives=many"});
    if (action.argument == "lives=40" && dice.chance(30)) action.by = "stale";
  }
  if (verb == paint || verb == switch_project) action.argument = dice.one_of(action.form().choices);
  if (verb == switch_project && dice.chance(70)) action.by = dice.one_of(action.form().ways);
  return action;
}

struct VerbName {
  EditingVerb verb;
  std::string_view name;
};

constexpr auto verb_names = std::to_array<VerbName>({
    {EditingVerb::tune, "tune"},
    {EditingVerb::undo, "undo"},
    {EditingVerb::redo, "redo"},
    {EditingVerb::apply, "apply"},
    {EditingVerb::save, "save"},
    {EditingVerb::revert, "revert"},
    {EditingVerb::tamper, "tamper"},
    {EditingVerb::paint, "paint"},
    {EditingVerb::switch_project, "switch"},
    {EditingVerb::touch, "touch"},
    {EditingVerb::read, "read"},
    {EditingVerb::watch, "watch"},
});

}  // namespace

std::string name_of(EditingVerb verb) { return std::string(row_with(verb_names, &VerbName::verb, verb).name); }

std::optional<EditingVerb> editing_verb_named(std::string_view name) {
  const auto row = std::ranges::find(verb_names, name, &VerbName::name);
  return row != verb_names.end() ? std::optional(row->verb) : std::nullopt;
}

Plugin live_editing_plugin() {
  return {.feature = "authoring",
          .verbs = editing_forms(),
          .make_steps = make_editing_steps,
          .check = check_editing,
          .random_step = random_editing_step};
}

}  // namespace swapgate::harness
