// Live editing of one project at a time: builds, properties, the tuning document and images. As with a Supervisor, each
// request returns a ticket, and its one answer comes from wait. One thread at a time
// may use it.
//
// Three sets of values stay apart: those in the game, the draft, and the saved document. Edits change the game's, for
// this play only. `apply` puts the edits into the draft, which each new play starts with. Only `save` writes the file.
#pragma once

#include "swapgate/project.hpp"

namespace swapgate {

// How an Editor runs each project.
struct EditorOptions {
  // Its build's deadline and configure arguments count; the project gives the rest of the build, and the store. A host
  // here replaces the project's.
  SupervisorOptions supervisor;
  bool shows_status = false;  // In the host, and as notices.
};

// What becomes of a draft that differs from the saved document.
enum class Unsaved : std::uint8_t { refuse, save, discard };

// Owns the open project, its supervisor and its draft.
class Editor {
 public:
  explicit Editor(EditorOptions options);
  Editor(const Editor&) = delete;
  Editor& operator=(const Editor&) = delete;
  // Kills whatever still runs, and saves nothing.
  ~Editor();

  // After a failure the present project is as it was. After success its requests are answered and its processes gone.
  // The rest of this class needs an open project.
  Result<> open(Project project, Unsaved unsaved = Unsaved::refuse);
  // Stops play, and answers every request.
  Result<> close(Unsaved unsaved = Unsaved::refuse);

  // Builds, and swaps or starts. If the build changes the host, the state moves into a new one.
  Ticket reload();
  // With fresh state: the running generation, or a new build if none runs or the last reload required a restart.
  Ticket restart();
  // The same, for a module that was built elsewhere.
  Ticket reload(const Path& artifact);
  Ticket restart(const Path& artifact);
  // The build's ticket is answered as cancelled.
  void cancel_build();
  // From now on a saved source starts a reload, and a saved image a replacement.
  Result<> watch();
  // Answered once no save waits and no reload is under way, as the last reload since the settle before was. If there
  // was none, it is ok with the cause `nothing_built`.
  Ticket settle();
  static constexpr std::string_view nothing_built = "nothing was built";

  // These five are as a Supervisor's. A stop also ends this play's edits.
  Ticket pause();
  Ticket resume();
  Ticket step(std::uint64_t frames);
  Ticket stop();
  Ticket collect();

  // These four also bring `properties` up to date, whatever their outcome.
  Ticket read_properties();
  // All or none, between two frames.
  Ticket edit(std::vector<PropertyEdit> edits);
  // Of an edit, an apply or a revert. One that conflicts with what the game has done since is refused and dropped.
  Ticket undo();
  Ticket redo();
  // As last read. The reference holds until the next wait.
  [[nodiscard]] const std::vector<Property>& properties() const;

  // Fails if this play has no edit that the draft lacks.
  Result<> apply();
  // Fails if the file has changed since it was read, unless `overwrites`.
  Result<> save(bool overwrites = false);
  // Makes the file's values the draft.
  Result<> revert();
  // The editor owns these three. A reference holds until the project is closed.
  [[nodiscard]] const Tuning& edits() const;
  [[nodiscard]] const Tuning& draft() const;
  [[nodiscard]] const Tuning& saved() const;

  // Cooks it from its source again. A bad file leaves the old image.
  Ticket replace_image(const std::string& name);

  // Does the work that is due, as Supervisor::wait does. It may return early with no event.
  std::vector<Event> wait(std::chrono::milliseconds timeout, std::vector<Waitable> also = {});
  [[nodiscard]] const Project& project() const;
  // Null until the first request. The editor owns it.
  [[nodiscard]] const Supervisor* supervisor() const;

 private:
  class OpenProject;

  template <class Start>
  Ticket request(Start start);
  Result<> settle_draft(Unsaved unsaved);
  void end_project();

  EditorOptions options_;
  bool watches_ = false;
  Ticket last_ticket_ = 0;
  std::vector<Event> events_;
  std::unique_ptr<OpenProject> open_;
};

}  // namespace swapgate
