// The new module takes over from the old one: what becomes of each field, and does it play on?
#include <algorithm>

#include "system/text.hpp"
#include "tools/check/parts.hpp"

namespace swapgate::harness {
namespace {

constexpr std::uint64_t least_frames_after = 10;

class Upgrade {
 public:
  explicit Upgrade(Review& review) : review_(review) {}

  void compare(const std::string& old_dump, const std::string& new_dump, const std::vector<std::string>& migrations,
               std::uint64_t frame) {
    const Checkpoint before = parse_checkpoint(old_dump);
    const Checkpoint after = parse_checkpoint(new_dump);
    const Fields old_values = fields_of(before);
    const Fields new_values = fields_of(after);
    for (std::size_t position = 0; position < before.schema().types.size(); ++position) {
      const Type& old_type = before.schema().types[position];
      const auto successor = after.schema().find(old_type.id);
      if (!successor) {
        fates_["dropped"].insert("type " + old_type.name);
        continue;
      }
      const std::vector<std::uint32_t> carried = sort_fields(old_type, after.schema().types[*successor], migrations);
      std::vector<swg_value> values(old_type.fields.size());
      for (std::size_t index = 0; index < before.count(position); ++index) {
        const std::uint64_t object = before.read(position, index, values.data());
        for (const std::uint32_t field : carried) {
          const std::string key = field_key(old_type.id, object, field);
          const auto now = new_values.find(key);
          if (now != new_values.end() && now->second.value == old_values.at(key).value) continue;
          report(difference_of(&old_values.at(key), now != new_values.end() ? &now->second : nullptr), frame);
          break;
        }
      }
    }
    for (const Type& type : after.schema().types) {
      if (!before.schema().find(type.id)) fates_["added"].insert("type " + type.name);
    }
  }

  // The described value goes by names, and the host says what it changed. All else must be as it was.
  void compare_values(const std::string& old_dump, const std::string& new_dump, const std::vector<std::string>& changes,
                      std::uint64_t frame) {
    std::vector<std::string> changed_members;
    for (const std::string& change : changes) {
      std::string_view rest = change;
      const std::string fate(take_word(rest));
      const std::string name(take_word(rest, ':'));
      fates_[fate == "added" ? "defaulted" : fate].insert(name);
      if (fate == "converted" || fate == "migrated") changed_members.push_back(name.substr(name.rfind('.') + 1));
    }
    const Fields new_values = fields_of(parse_checkpoint(new_dump));
    for (const auto& [key, old] : fields_of(parse_checkpoint(old_dump))) {
      if (key != value_key(old.name)) continue;
      const std::vector<std::string> steps = split(old.name, ".[]");
      if (std::ranges::find_first_of(steps, changed_members) != steps.end()) continue;
      const auto now = new_values.find(key);
      // A change moves paths, and with them the text of pointers.
      const bool may_differ =
          !changes.empty() && (now == new_values.end() || old.value.starts_with('&') || is_renamed(now->second.value));
      if (may_differ) continue;
      fates_["carried"].insert(old.field);
      if (now == new_values.end() || now->second.value != old.value)
        report(difference_of(&old, now != new_values.end() ? &now->second : nullptr), frame);
    }
  }

  void conclude() {
    review_.checked({"upgrades"});
    for (const auto& [fate, names] : fates_) {
      std::string list;
      for (const std::string& name : names) list += (list.empty() ? "" : ", ") + name;
      review_.note("upgrade/" + fate,
                   {.rule = "upgrades", .message = concat(fate, ": ", fate == "carried" ? some_of(names) : list)});
    }
  }

 private:
  [[nodiscard]] bool is_renamed(const std::string& name) const {
    const auto renamed = fates_.find("renamed");
    return renamed != fates_.end() && renamed->second.contains(name);
  }

  // Returns the ids of those that must keep their values; 0 stands for the object itself.
  std::vector<std::uint32_t> sort_fields(const Type& old_type, const Type& type,
                                         const std::vector<std::string>& migrations) {
    std::vector<std::uint32_t> carried{0};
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

  void report(const Difference& difference, std::uint64_t frame) {
    if (!reported_.insert(difference.name).second) return;
    review_.error("upgrade/" + difference.name,
                  {.rule = "upgrades",
                   .message = concat("right after an upgrade at frame ", frame, ", ", difference.text),
                   .name = difference.name,
                   .before = difference.expected,
                   .after = difference.actual,
                   .cure = "make restore keep it, or declare a migration"});
  }

  Review& review_;
  std::map<std::string, std::set<std::string>> fates_;
  std::set<std::string> reported_;
};

}  // namespace

void check_upgrade(const SupervisorOptions& options, const Path& old_module, const Path& module, std::uint64_t frames,
                   Review& review) {
  Upgrade upgrade(review);
  for (const std::uint64_t frame : some_frames(frames)) {
    std::optional<HostedGame> game;
    std::string before;
    try {
      game.emplace(options, old_module).step(frame);
      before = game->dump();
    } catch (const GameFailed& failure) {
      return review.unchecked("upgrade", concat("the old module does not play: ", failure.what()));
    }
    try {
      const Outcome outcome = game->reload(module);
      if (outcome.verdict == Verdict::restart_required) {
        return review.error("upgrade/restart",
                            {.rule = "upgrades",
                             .message = concat("at frame ", frame, " a restart is required: ", outcome.cause),
                             .cure = "give a new field a default, declare a dropped one, and migrate a changed one"});
      }
      if (!outcome.ok()) throw GameFailed(game->explain(outcome));
      const std::string after = game->dump();
      upgrade.compare(before, after, game->journal(Reason::migration), frame);
      upgrade.compare_values(before, after, game->journal(Reason::state_changed), frame);
      game->step(std::max(frames - frame, least_frames_after));
    } catch (const GameFailed& failure) {
      throw GameFailed(concat("with an upgrade after frame ", frame, ", ", failure.what()));
    }
  }
  upgrade.conclude();
}

}  // namespace swapgate::harness
