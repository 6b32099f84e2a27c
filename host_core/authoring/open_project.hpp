#pragma once

#include "supervisor/watcher.hpp"
#include "swapgate/editor.hpp"
#include "tuner.hpp"

namespace swapgate {

// One open project.
class Editor::OpenProject {
 public:
  OpenProject(const EditorOptions& options, Project opened, TuningDocument tuning, std::vector<Event>& events);

  // With no artifact it builds one.
  void activate(const os::Path& artifact, bool restarts, const Done& done = nullptr);
  void restart(const Done& done = nullptr);
  void set_playing(bool plays, Done done);
  void stop(const Done& done);
  void replace_image(const std::string& name, const Done& done);
  Result<> watch();
  void settle(Done done) { settling_.push_back(std::move(done)); }
  void wait(std::chrono::milliseconds timeout, std::vector<Waitable> also);
  // Stops play, and answers every request.
  void end();

  const Project project;
  HostLink link;
  Tuner tuner;

 private:
  void after_activation(const Outcome& outcome, bool starts_play, const Done& done);
  void begin_play(const Done& done);
  Result<> cook(const std::string& name);
  void cook_all();
  void on_event(Event event);
  void on_saves();
  void show(const std::string& status, const std::string& detail = "");
  void tell(Topic topic, std::string text) { events_.emplace_back(Notice{topic, 0, std::move(text)}); }

  const EditorOptions& options_;
  std::vector<Event>& events_;
  std::optional<Watcher> watcher_;
  bool playing_;
  bool has_cooked_ = false;
  int activations_ = 0;
  int holds_ = 0;  // Plays that must not run a frame before they are tuned.
  std::optional<Outcome> last_activation_;
  bool is_restart_owed_ = false;  // The newest build cannot be swapped in.
  std::set<std::string> late_images_;
  std::vector<Done> settling_;
};

}  // namespace swapgate
