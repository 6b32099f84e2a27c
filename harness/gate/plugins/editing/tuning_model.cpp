#include "gate/plugins/editing/tuning_model.hpp"

#include <algorithm>
#include <cstdlib>
#include <utility>

namespace swapgate::harness {
namespace {

bool is_valid(const std::string& name, const std::string& value) {
  char* end = nullptr;
  const double number = std::strtod(value.c_str(), &end);
  const bool is_number = !value.empty() && *end == '\0';
  const bool is_flag = value == "true" || value == "false";
  if (name == "lives") return is_number && !contains(value, ".") && number >= 0 && number <= 1'000'000;
  if (name == "speed") return is_number && number >= 0 && number <= 10;
  if (name == "mode") return value == "calm" || value == "angry";
  if (name == "title") return !is_number && !is_flag && value.size() <= 7;
  return name == "god" && is_flag;
}

Pairs overlaid(Pairs over, const Pairs& under) {
  over.insert(under.begin(), under.end());
  return over;
}

}  // namespace

Pairs TuningModel::defaults() { return parse_pairs("god=false lives=3 speed=1.5 mode=calm title=hero"); }

std::optional<std::string> TuningModel::objection_to(const Pairs& values) const {
  if (!std::ranges::all_of(values, [](const auto& each) { return is_valid(each.first, each.second); })) return "";
  const auto stale =
      std::ranges::count_if(values, [&](const auto& each) { return changed_since_read_.contains(each.first); });
  if (stale == 0) return std::nullopt;
  return values.size() == 1 ? game.at(values.begin()->first) : "";
}

void TuningModel::set(const Pairs& values) {
  for (const auto& [name, value] : values) {
    if (std::exchange(game[name], value) != value) changed_since_read_.insert(name);
  }
}

bool TuningModel::edit(const Pairs& values) {
  if (objection_to(values)) return false;
  Change back{values, {}, std::exchange(edits_, overlaid(values, edits_))};
  for (const auto& [name, value] : values) back.wanted[name] = game[name];
  set(values);
  undoable_.push_back(std::move(back));
  redoable_.clear();
  return true;
}

bool TuningModel::next_step_needs_game(bool is_undo) const {
  const std::vector<Change>& steps = is_undo ? undoable_ : redoable_;
  return !steps.empty() && !steps.back().expected.empty();
}

bool TuningModel::travel(std::vector<Change>& from, std::vector<Change>& to) {
  if (from.empty()) return false;
  const Change step = std::move(from.back());
  from.pop_back();
  if (overlaid(step.expected, game) != game) return false;
  set(step.wanted);
  to.push_back({step.wanted, step.expected, std::exchange(step.expected.empty() ? draft_ : edits_, step.restored)});
  return true;
}

void TuningModel::change_draft(Pairs values) {
  if (values == draft_) return;
  undoable_.push_back({.restored = std::exchange(draft_, std::move(values))});
  redoable_.clear();
}

bool TuningModel::apply() {
  if (overlaid(edits_, draft_) == draft_) return false;
  change_draft(overlaid(edits_, draft_));
  return true;
}

bool TuningModel::save() {
  if (!is_file_changed_) files[file_] = loaded_ = draft_;
  return !is_file_changed_;
}

void TuningModel::revert() {
  is_file_changed_ = false;
  change_draft(loaded_ = files[file_]);
}

void TuningModel::tamper() {
  files[file_] = parse_pairs("title=mine");
  is_file_changed_ = true;
}

void TuningModel::open(const std::string& file) {
  file_ = file;
  revert();
  undoable_.clear();
  redoable_.clear();
  edits_.clear();
}

void TuningModel::note_frame() { set({{"lives", std::to_string(number_in(game, "lives").value_or(0) + 1)}}); }

void TuningModel::adopt(Pairs values) {
  game = std::move(values);
  for (const auto& [name, value] : game) changed_since_read_.insert(name);
}

void TuningModel::start_play() {
  end_play();
  adopt(overlaid(draft_, defaults()));
}

void TuningModel::end_play() {
  edits_.clear();
  for (auto* steps : {&undoable_, &redoable_})
    std::erase_if(*steps, [](const Change& step) { return !step.expected.empty(); });
}

}  // namespace swapgate::harness
