// Live editing: properties, the tuning document, images, projects and the watcher.
#pragma once

#include <any>

#include "gate/evidence/timeline.hpp"
#include "gate/scenario/plugin.hpp"

namespace swapgate::harness {

enum class EditingVerb : std::uint8_t {
  tune,
  undo,
  redo,
  apply,
  save,
  revert,
  tamper,
  paint,
  switch_project,
  touch,
  read,
  watch,
};

std::string name_of(EditingVerb verb);
// Nothing for the name of another plug-in's verb, or for none.
std::optional<EditingVerb> editing_verb_named(std::string_view name);

// A project's files, after a step.
struct Survey {
  std::map<std::string, Pairs> documents;  // Each tuning document's values.
  bool is_image_intact = true;
  std::size_t children = 0;  // The subject's processes.
};

Plugin live_editing_plugin();
std::unique_ptr<PluginSteps> make_editing_steps(SubjectRun& run, Requester& requester, const Generator& generator);
void check_editing(const Evidence& evidence, const Play& play, Findings& findings);

}  // namespace swapgate::harness
