#include "subjects/host_core/authoring_verbs.hpp"

#include <algorithm>

#include "support/text.hpp"

namespace swapgate::harness {
namespace {

std::vector<PropertyEdit> edits_in(const Editor& editor, std::string_view words) {
  std::vector<PropertyEdit> edits;
  for (std::string_view rest : split(words)) {
    const auto property = std::ranges::find(editor.properties(), take_word(rest, '='), &Property::name);
    const PropertyValue value = value_in(take_word(rest, '@'));
    edits.push_back({property != editor.properties().end() ? property->id : 0, value,
                     parse_number<std::uint64_t>(rest).value_or(0)});
  }
  return edits;
}

Result<> open(Editor& editor, std::string_view argument) {
  const std::string_view way = take_word(argument);
  Unsaved unsaved = Unsaved::refuse;
  if (way == "saving") unsaved = Unsaved::save;
  if (way == "discarding") unsaved = Unsaved::discard;
  return read_project(argument).and_then([&](Project project) { return editor.open(std::move(project), unsaved); });
}

}  // namespace

Project specimen_project() {
  return {.build = {.source = "project", .tree = "build-tree", .target = "specimen", .preset = "specimen"},
          .store = "store",
          .tuning = "project/tuning.toml",
          .images = {{"emblem", "project/emblem.png"}}};
}

std::optional<std::variant<Ticket, Result<>>> obey_authoring(Editor& editor, std::string_view verb,
                                                             std::string_view argument) {
  if (verb == "properties") return editor.read_properties();
  if (verb == "edit") return editor.edit(edits_in(editor, argument));
  if (verb == "undo") return editor.undo();
  if (verb == "redo") return editor.redo();
  if (verb == "image") return editor.replace_image(std::string(argument));
  if (verb == "settle") return editor.settle();
  if (verb == "apply") return editor.apply();
  if (verb == "save") return editor.save();
  if (verb == "revert") return editor.revert();
  if (verb == "open") return open(editor, argument);
  if (verb == "watch") return editor.watch();
  return std::nullopt;
}

Outcome complete_answer(const Editor& editor, std::string_view verb, Outcome outcome) {
  if (verb != "properties" || !outcome.ok()) return outcome;
  outcome.step = Step::edit;
  for (const Property& property : editor.properties())
    outcome.cause += concat(property.name, "=", property.revision, " ");
  return outcome;
}

}  // namespace swapgate::harness
