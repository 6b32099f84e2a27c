// The steps of live editing: what a person does to a project's files, and asks of the editor.
#pragma once

#include "driver/rig.hpp"
#include "system/text.hpp"

namespace swapgate::harness {

class Author {
 public:
  Author(Rig& rig, const Generator& generator)
      : rig_(rig), generator_(generator), project_(rig.workspace() / "project") {}

  void perform(Session& session, const Action& action);
  // Starts the subject's watcher, on a project that has this generation's source.
  void start_watching(Session& session, const GenerationPlan& plan);
  // Saves a generation's source, as one kind of text editor does.
  void save_source(const GenerationPlan& plan, const std::string& way);
  // Records what the project's files hold.
  void survey(Session& session);

 private:
  const Answered& ask(Session& session, Requested request, std::string_view verb, const std::string& argument = "");
  void tune(Session& session, const Action& action);
  void paint(Session& session, const Action& action);
  void switch_project(Session& session, const Action& action);

  Rig& rig_;
  const Generator& generator_;
  Path project_;
  std::string tuning_ = "tuning.toml";
  Pairs revisions_;
  std::optional<std::string> painted_;
  int tamperings_ = 0;
};

}  // namespace swapgate::harness
