#include "open_project.hpp"

#include "runtime/live_editing/messages.hpp"

namespace swapgate {
namespace {

os::Path cooked_folder_of(const Project& project) {
  return std::filesystem::absolute(project.build.tree) / "swapgate-images";
}

SupervisorOptions supervisor_options(SupervisorOptions options, const Project& project) {
  BuildOptions build = project.build;
  if (options.build) {
    build.deadline = options.build->deadline;
    build.configure_arguments = options.build->configure_arguments;
  }
  if (!options.host.empty()) build.host_target.clear();
  if (options.host.empty()) options.host = project.host;
  options.host_arguments.insert(options.host_arguments.begin(), project.host_arguments.begin(),
                                project.host_arguments.end());
  options.build = std::move(build);
  options.store = project.store;
  if (project.hang_deadline) options.hang_deadline = *project.hang_deadline;
  options.host_environment.push_back(concat(cooked_folder_variable, "=", os::text_of(cooked_folder_of(project))));
  return options;
}

}  // namespace

Editor::OpenProject::OpenProject(const EditorOptions& options, Project opened, TuningDocument tuning,
                                 std::vector<Event>& events)
    : project(std::move(opened)),
      link(supervisor_options(options.supervisor, project)),
      tuner(link, project.tuning, std::move(tuning)),
      options_(options),
      events_(events),
      playing_(!options.supervisor.start_paused) {}

void Editor::OpenProject::activate(const os::Path& artifact, bool restarts, const Done& done) {
  cook_all();
  const bool starts_play =
      restarts || link.supervisor() == nullptr || (!link.has_host() && !link.supervisor()->last_checkpoint());
  const bool holds = starts_play && !tuner.draft().empty();
  if (holds && holds_++ == 0) link.request(&Supervisor::pause);
  if (artifact.empty() && watcher_) watcher_->note_build();
  if (artifact.empty()) show("building");
  ++activations_;
  const auto send = [&](Supervisor& supervisor) {
    if (artifact.empty()) return restarts ? supervisor.build_and_restart() : supervisor.build();
    return restarts ? supervisor.restart(artifact) : supervisor.reload(artifact);
  };
  const Done finish = [this, holds, done](const Outcome& outcome) {
    if (holds && --holds_ == 0 && playing_) link.request(&Supervisor::resume);
    --activations_;
    if (done) done(outcome);
  };
  link.request(send, [=, this](const Outcome& outcome) { after_activation(outcome, starts_play, finish); });
}

void Editor::OpenProject::after_activation(const Outcome& outcome, bool starts_play, const Done& done) {
  if (outcome.verdict != Verdict::superseded || !watcher_) last_activation_ = outcome;
  is_restart_owed_ = outcome.verdict == Verdict::restart_required;
  if (!outcome.ok()) {
    if (outcome.verdict != Verdict::superseded || activations_ == 1) {
      show("failed", concat(name_of(outcome.verdict), " at ", name_of(outcome.step), ": ", outcome.cause));
    }
    return done(outcome);
  }
  if (starts_play) tuner.end_play();
  begin_play([=, this](const Outcome&) {
    show(starts_play ? "started" : "swapped");
    done(outcome);
  });
}

// The checkpoint lets a recovery find the tuned values.
void Editor::OpenProject::begin_play(const Done& done) {
  if (!tuner.has_values_to_give()) return done({});
  tuner.tune([this, done](const Outcome& tuned) {
    if (!tuned.cause.empty())
      tell(Topic::misuse, concat("not all of ", os::text_of(project.tuning), " applies: ", tuned.cause));
    if (link.supervisor()->last_checkpoint()) return done({});
    link.request(&Supervisor::checkpoint, [this, done](const Outcome& taken) {
      if (taken.verdict != Verdict::host_failed) return done({});
      tuner.forget_given();  // It was recovered with fresh state.
      tuner.tune(done);
    });
  });
}

void Editor::OpenProject::restart(const Done& done) {
  const bool is_runnable = link.has_host() && !is_restart_owed_;
  activate(is_runnable ? link.supervisor()->active_module() : os::Path(), true, done);
}

void Editor::OpenProject::set_playing(bool plays, Done done) {
  playing_ = plays;
  if (plays && holds_ > 0) return done({});
  link.request(plays ? &Supervisor::resume : &Supervisor::pause, std::move(done));
}

void Editor::OpenProject::stop(const Done& done) {
  link.request(&Supervisor::stop, [this, done](const Outcome& outcome) {
    tuner.end_play();
    done(outcome);
  });
}

Result<> Editor::OpenProject::cook(const std::string& name) {
  const auto source = project.images.find(name);
  if (source == project.images.end()) return fail(Failure::not_found, "the project has no image '", name, "'");
  const os::Path folder = cooked_folder_of(project);
  return cook_image(source->second).and_then([&](const std::string& cooked) {
    return os::make_folders(folder).and_then([&] { return os::replace_file(folder / name, cooked); });
  });
}

void Editor::OpenProject::cook_all() {
  if (std::exchange(has_cooked_, true)) return;
  for (const auto& [name, source] : project.images) {
    if (auto cooked = cook(name); !cooked) tell(Topic::log, cooked.error().message);
  }
}

// A host that is starting may have read the folder already, so it is told once it is up.
void Editor::OpenProject::replace_image(const std::string& name, const Done& done) {
  if (auto cooked = cook(name); !cooked) return done(refusal(Step::edit, cooked.error()));
  if (activations_ > 0) late_images_.insert(name);
  if (!link.has_host()) return done({});
  link.ask(SWG_IMAGES_ID, name, done);
}

Result<> Editor::OpenProject::watch() {
  if (watcher_) return {};
  return Watcher::start(project.build, project.images).map([&](Watcher watcher) {
    watcher_.emplace(std::move(watcher));
  });
}

void Editor::OpenProject::show(const std::string& status, const std::string& detail) {
  if (!options_.shows_status) return;
  tell(Topic::status, detail.empty() ? status : concat(status, ": ", detail));
  link.ask(status_extension_id, status);
}

void Editor::OpenProject::on_event(Event event) {
  const auto* notice = std::get_if<Notice>(&event);
  if (notice != nullptr && notice->topic == Topic::quit) tuner.end_play();
  if (notice == nullptr || notice->topic != Topic::command) return events_.push_back(std::move(event));
  if (notice->text == "reload") activate({}, false);
  if (notice->text == "restart") restart();
}

void Editor::OpenProject::on_saves() {
  const Watcher::Saves saves = watcher_->poll();
  if (!saves.problem.empty()) tell(Topic::log, saves.problem);
  if (saves.has_sources) activate({}, false);
  for (const std::string& name : saves.names) {
    replace_image(name, [this, name](const Outcome& outcome) {
      tell(Topic::log, outcome.ok() ? concat("the image ", name, " is replaced") : outcome.cause);
    });
  }
}

void Editor::OpenProject::wait(std::chrono::milliseconds timeout, std::vector<Waitable> also) {
  if (watcher_) {
    on_saves();
    also.push_back(static_cast<Waitable>(watcher_->handle()));
    timeout = std::min(timeout, watcher_->patience().value_or(timeout));
  }
  if (activations_ == 0) {
    for (const std::string& name : std::exchange(late_images_, {})) link.ask(SWG_IMAGES_ID, name);
  }
  if (activations_ == 0 && (!watcher_ || !watcher_->patience()) && !link.is_waiting()) {
    for (const Done& done : std::exchange(settling_, {})) {
      done(std::exchange(last_activation_, std::nullopt).value_or(Outcome{.cause = std::string(nothing_built)}));
    }
  }
  link.wait(events_.empty() ? timeout : timeout.zero(), also, [this](Event event) { on_event(std::move(event)); });
}

void Editor::OpenProject::end() {
  watcher_.reset();
  if (link.supervisor() != nullptr) stop([](const Outcome&) {});
  while (link.is_waiting())
    link.wait(std::chrono::seconds(1), {}, [this](Event event) { events_.push_back(std::move(event)); });
  for (const Done& done : settling_) done(cancellation(Step::build, "the project was closed"));
}

}  // namespace swapgate
