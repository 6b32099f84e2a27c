// The new module takes over from the old one: what becomes of each field, and does it play on?
#include <algorithm>

#include "system/text.hpp"
#include "tools/check/parts.hpp"
#include "tools/game/checkpoints.hpp"
#include "tools/game/subject_game.hpp"
#include "tools/game/supervised_game.hpp"

namespace swapgate::harness {
namespace {

constexpr std::uint64_t least_frames_after = 10;

// What became of the state in upgrades at several frames.
class Upgrade {
 public:
  explicit Upgrade(const Tolerance& tolerance) : tolerance_(tolerance) {}

  void compare(const Checkpoint& before, const Checkpoint& after, const std::vector<std::string>& migrations,
               std::uint64_t frame) {
    for (const Type& old_type : before.schema().types) {
      const auto successor = after.schema().find(old_type.id);
      if (!successor) {
        fates_["dropped"].insert("type " + old_type.name);
        continue;
      }
      const std::vector<std::uint32_t> carried = sort_fields(old_type, after.schema().types[*successor], migrations);
      visit_objects(before, after, old_type.id, carried, tolerance_, [&](const FieldValue* old, const FieldValue* now) {
        if (old != nullptr) require_kept(*old, now, frame);
        return true;
      });
    }
    for (const Type& type : after.schema().types) {
      if (!before.schema().find(type.id)) fates_["added"].insert("type " + type.name);
    }
  }

  // The described value goes by names, and the host says what it changed. All else must be as it was.
  void compare_values(const Checkpoint& before, const Checkpoint& after, const std::vector<std::string>& changes,
                      std::uint64_t frame) {
    std::vector<std::string> changed_members;
    for (const std::string& change : changes) {
      std::string_view rest = change;
      const std::string fate(take_word(rest));
      const std::string name(take_word(rest, ':'));
      fates_[fate == "added" ? "defaulted" : fate].insert(name);
      if (fate == "converted" || fate == "migrated") changed_members.push_back(name.substr(name.rfind('.') + 1));
    }
    visit_values(before, after, [&](const FieldValue* old, const FieldValue* now) {
      if (old == nullptr) return true;
      const std::vector<std::string> steps = split(old->name, ".[]");
      if (std::ranges::find_first_of(steps, changed_members) != steps.end()) return true;
      // A change moves paths, and with them the text of pointers.
      if (!changes.empty() && (now == nullptr || old->value.starts_with('&') || is_renamed(now->value))) return true;
      fates_["carried"].insert(old->field);
      require_kept(*old, now, frame);
      return true;
    });
  }

  // A subject declares nothing, so a name that both dumps have must keep its value.
  void compare_dumps(std::string_view before, std::string_view after, std::uint64_t frame) {
    auto rest = fields_of_lines(after);
    for (const auto& [name, old] : fields_of_lines(before)) {
      const auto now = rest.extract(name);
      fates_[now ? "carried" : "dropped"].insert(old.field);
      if (now) require_kept(old, &now.mapped(), frame);
    }
    for (const auto& [name, added] : rest) fates_["added"].insert(added.field);
  }

  void require_restart(std::uint64_t frame, const std::string& cause) {
    findings_["restart"] = {.rule = "upgrades",
                            .message = concat("at frame ", frame, " a restart is required: ", cause),
                            .cure = "give a new field a default, declare a dropped one, and migrate a changed one"};
  }
  void leave_unchecked(std::string reason) { gap_ = std::move(reason); }

  // Of two findings about one field, its own stays.
  void add(Upgrade later) {
    for (auto& [fate, names] : later.fates_) fates_[fate].merge(names);
    findings_.merge(later.findings_);
    if (gap_.empty()) gap_ = later.gap_;
  }

  void report_findings(Review& review) const {
    for (const auto& [name, finding] : findings_) review.error("upgrade/" + name, finding);
  }

  void conclude(Review& review) const {
    if (!gap_.empty()) return review.unchecked("upgrade", gap_);
    if (findings_.contains("restart")) return;
    review.checked({"upgrades"});
    for (const auto& [fate, names] : fates_) {
      std::string list;
      for (const std::string& name : names) list += (list.empty() ? "" : ", ") + name;
      review.note("upgrade/" + fate,
                  {.rule = "upgrades", .message = concat(fate, ": ", fate == "carried" ? some_of(names) : list)});
    }
  }

 private:
  [[nodiscard]] bool is_renamed(const std::string& name) const {
    const auto renamed = fates_.find("renamed");
    return renamed != fates_.end() && renamed->second.contains(name);
  }

  // Returns the ids of those that must keep their values.
  std::vector<std::uint32_t> sort_fields(const Type& old_type, const Type& type,
                                         const std::vector<std::string>& migrations) {
    std::vector<std::uint32_t> carried;
    for (const Field& field : type.fields) {
      const auto old = std::ranges::find(old_type.fields, field.id, &Field::id);
      const std::string name = concat(type.name, ".", field.name);
      if (std::ranges::count(migrations, concat(type.id, " ", field.id)) > 0) {
        fates_["migrated"].insert(name);
      } else if (old == old_type.fields.end()) {
        fates_["defaulted"].insert(name);
      } else {
        fates_["carried"].insert(name);
        if (old->name != field.name) fates_["renamed"].insert(concat(old->name, " to ", name));
        carried.push_back(field.id);
      }
    }
    for (const Field& old : old_type.fields) {
      if (std::ranges::count(type.fields, old.id, &Field::id) == 0)
        fates_["dropped"].insert(concat(old_type.name, ".", old.name));
    }
    return carried;
  }

  void require_kept(const FieldValue& old, const FieldValue* now, std::uint64_t frame) {
    const auto difference = findings_.contains(old.field) ? std::nullopt : compare_fields(&old, now, tolerance_);
    if (!difference) return;
    findings_[old.field] = {.rule = "upgrades",
                            .message = concat("right after an upgrade at frame ", frame, ", ", difference->text),
                            .name = difference->name,
                            .before = difference->expected,
                            .after = difference->actual,
                            .cure = "make restore keep it, or declare a migration"};
  }

  const Tolerance& tolerance_;
  std::map<std::string, std::set<std::string>> fates_;
  std::map<std::string, reports::Finding> findings_;
  std::string gap_;
};

// `take_over` gets the old game and its dump, and says whether the new one plays.
template <class AnyGame>
void play_upgrades(const Playing& playing, const std::function<std::unique_ptr<AnyGame>()>& start_old,
                   const std::function<bool(AnyGame&, const std::string&, std::uint64_t, Upgrade&)>& take_over,
                   Review& review) {
  const Frames frames = some_frames(playing.frames);
  std::vector<Upgrade> upgrades(frames.size(), Upgrade(playing.tolerance));
  const auto play = [&](std::size_t run) {
    const std::uint64_t frame = frames[run];
    std::unique_ptr<AnyGame> game;
    std::string before;
    try {
      game = start_old();
      if (frame > 0) game->step(frame);
      before = game->dump();
    } catch (const GameFailed& failure) {
      return upgrades[run].leave_unchecked(concat("the old module does not play: ", failure.what()));
    }
    try {
      if (!take_over(*game, before, frame, upgrades[run])) return;
      game->step(std::max(playing.frames - frame, least_frames_after));
      game->dump();
      playing.workers.note_frames(playing.frames);
    } catch (const GameFailed& failure) {
      throw GameFailed(concat("with an upgrade after frame ", frame, ", ", failure.what()));
    }
  };
  Upgrade all(playing.tolerance);
  const auto report_findings = [&] {
    for (const Upgrade& each : upgrades) all.add(each);
    all.report_findings(review);
  };
  try {
    playing.workers.play("upgrades", frames.size(), play);
  } catch (...) {
    report_findings();
    throw;
  }
  report_findings();
  all.conclude(review);
}

}  // namespace

void check_upgrade(const Playing& playing, const SupervisorOptions& options, const Path& old_module, const Path& module,
                   Review& review) {
  const auto take_over = [&](SupervisedGame& game, const std::string& old_dump, std::uint64_t frame, Upgrade& upgrade) {
    const Outcome outcome = game.reload(module);
    if (outcome.verdict == Verdict::restart_required) {
      upgrade.require_restart(frame, outcome.cause);
      return false;
    }
    if (!outcome.ok()) throw GameFailed(game.explain(outcome));
    const Checkpoint before = parse_checkpoint(old_dump);
    const Checkpoint after = parse_checkpoint(game.dump());
    upgrade.compare(before, after, game.journal(Reason::migration), frame);
    upgrade.compare_values(before, after, game.journal(Reason::state_changed), frame);
    return true;
  };
  play_upgrades<SupervisedGame>(
      playing, [&] { return std::make_unique<SupervisedGame>(options, old_module); }, take_over, review);
}

void check_upgrade_under(const Subject& subject, const Playing& playing, const Artifact& old_module,
                         const Artifact& module, Review& review) {
  const auto take_over = [&](SubjectGame& game, const std::string& before, std::uint64_t frame, Upgrade& upgrade) {
    game.reload(module);
    const std::string_view after = game.dump();
    if (game.has_swapped()) {
      upgrade.compare_dumps(before, after, frame);
    } else if (const std::string denial = denial_in(game); !denial.empty()) {
      upgrade.leave_unchecked("whether the subject mapped NEW cannot be seen: " + denial);
    } else {
      upgrade.leave_unchecked(concat("after frame ", frame,
                                     " the subject did not map NEW before its next frame, so no ",
                                     "dump shows the state as NEW took it over"));
    }
    return true;
  };
  play_upgrades<SubjectGame>(
      playing, [&] { return std::make_unique<SubjectGame>(subject, old_module, "dump"); }, take_over, review);
}

}  // namespace swapgate::harness
