// What an editor should make of edits, its draft and its document. It shares no code with the host core.
#pragma once

#include <optional>
#include <set>
#include <vector>

#include "system/text.hpp"

namespace swapgate::harness {

class TuningModel {
 public:
  // The specimen's properties in a new game. Its own frames count `lives` up.
  static Pairs defaults();

  // Each says whether the request should succeed, and if so carries it out.
  bool edit(const Pairs& values);
  bool undo() { return travel(undoable_, redoable_); }
  bool redo() { return travel(redoable_, undoable_); }
  bool apply();
  bool save();
  void revert();
  // Why the edit should be refused: "" if it should not, else a part of the cause.
  [[nodiscard]] std::optional<std::string> objection_to(const Pairs& values) const;
  [[nodiscard]] bool next_step_needs_game(bool is_undo) const;

  void note_frame();
  void note_read() { changed_since_read_.clear(); }
  // The game has these values now, in a new process.
  void adopt(Pairs values);
  void start_play();
  void end_play();
  void tamper();
  void open(const std::string& file);
  [[nodiscard]] bool is_saved() const { return draft_ == loaded_; }

  Pairs game;
  std::map<std::string, Pairs> files;

 private:
  struct Change {
    Pairs expected;  // Empty for a step of the draft.
    Pairs wanted;
    Pairs restored;
  };

  bool travel(std::vector<Change>& from, std::vector<Change>& to);
  void set(const Pairs& values);
  void change_draft(Pairs values);

  std::string file_ = "tuning.toml";
  Pairs edits_;
  Pairs draft_;
  Pairs loaded_;
  bool is_file_changed_ = false;
  std::set<std::string> changed_since_read_;
  std::vector<Change> undoable_;
  std::vector<Change> redoable_;
};

}  // namespace swapgate::harness
