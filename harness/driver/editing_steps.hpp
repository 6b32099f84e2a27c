// The steps of live editing: what a person does to a project's files, and asks of the editor.
#pragma once

#include "driver/requester.hpp"
#include "system/text.hpp"

namespace swapgate::harness {

class EditingSteps {
 public:
  EditingSteps(SubjectRun& run, Requester& requester, const Generator& generator)
      : run_(run), requester_(requester), generator_(generator), project_(run.workspace() / "project") {}

  void perform(Session& session, const Action& action);
  // Starts the subject's watcher, on a project that has this generation's source.
  void start_watching(Session& session, const GenerationPlan& plan);
  // Saves a generation's source, as one kind of text editor does.
  void save_source(const GenerationPlan& plan, const std::string& way);
  // Records what the project's files hold.
  void survey(Session& session);

 private:
  void tune(Session& session, const Action& action);
  void paint(Session& session, const Action& action);
  void switch_project(Session& session, const Action& action);

  SubjectRun& run_;
  Requester& requester_;
  const Generator& generator_;
  Path project_;
  std::string tuning_ = "tuning.toml";
  Pairs revisions_;
  std::optional<std::string> painted_;
  int tamperings_ = 0;
};

}  // namespace swapgate::harness
