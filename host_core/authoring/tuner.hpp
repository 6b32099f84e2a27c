#pragma once

#include <deque>
#include <set>

#include "host_link.hpp"
#include "swapgate/project.hpp"

namespace swapgate {

// The game's properties, this play's edits, the draft, the saved document, and the history of them.
class Tuner {
 public:
  Tuner(HostLink& link, os::Path file, TuningDocument document)
      : link_(link), file_(std::move(file)), document_(std::move(document)), draft_(document_.values) {}

  void read(Done done);
  void edit(std::vector<PropertyEdit> edits, Done done);
  void undo(Done done) { travel(undoable_, redoable_, std::move(done)); }
  void redo(Done done) { travel(redoable_, undoable_, std::move(done)); }
  // Gives the game the draft's values that it has not had in this play. The cause lists those that it cannot take.
  void tune(Done done);
  [[nodiscard]] bool has_values_to_give() const;
  void forget_given() { given_.clear(); }
  void end_play();

  Result<> apply();
  Result<> save(bool overwrites);
  Result<> revert();

  [[nodiscard]] const std::vector<Property>& properties() const { return properties_; }
  [[nodiscard]] const Tuning& edits() const { return edits_; }
  [[nodiscard]] const Tuning& draft() const { return draft_; }
  [[nodiscard]] const Tuning& saved() const { return document_.values; }

 private:
  // What takes one step back, or forth again.
  struct Change {
    Tuning from;  // The game's values; empty for a change of the draft.
    Tuning to;
    Tuning restored;  // The edits or the draft.
  };
  using UndoStack = std::deque<Change>;

  // One at a time, since each takes several turns.
  void enqueue(std::function<void(Done)> work, Done done);
  void run_next();
  void fetch(std::vector<Property> so_far, const Done& done);
  void send(const std::vector<PropertyEdit>& edits, const Done& done);
  void send_each(std::vector<PropertyEdit> edits, std::string problems, const Done& done);
  void travel(UndoStack& from, UndoStack& to, Done done);
  void travel_in_game(UndoStack& from, UndoStack& to, const Done& done);
  void remember(Change change);
  Tuning exchange_draft(Tuning values);
  Result<> change_draft(Tuning values);
  [[nodiscard]] const Property* find(std::uint32_t id) const;

  HostLink& link_;
  os::Path file_;
  TuningDocument document_;
  Tuning draft_;
  Tuning edits_;
  std::vector<Property> properties_;
  std::set<std::uint32_t> given_;  // The game has had these in this play.
  UndoStack undoable_;
  UndoStack redoable_;
  std::deque<std::pair<std::function<void(Done)>, Done>> queue_;
};

}  // namespace swapgate
