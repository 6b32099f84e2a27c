#include "tools/check/members_probe.hpp"

#include <algorithm>

#include "debug_info/type_index.hpp"
#include "system/text.hpp"
#include "targets/linux/process_memory.hpp"
#include "tools/check/statics_probe.hpp"
#include "tools/game/checkpoints.hpp"

namespace swapgate::harness {
namespace {

// The C++ layer's own, or else the user's struct that has the most members named as saved fields are, and holds the
// others that have some.
TypeView instance_type_in(const DebugInfo& debug, const Schema& schema) {
  std::set<std::string> saved_names;
  for (const Type& type : schema.types) {
    saved_names.insert(type.name);
    for (const Field& field : type.fields) saved_names.insert(field.name);
  }
  const TypeIndex index(debug, {});
  TypeView best;
  std::pair<std::size_t, std::uint64_t> best_rank;
  for (const auto& [name, copies] : index.named_types()) {
    const TypeView& type = copies.front();
    if (type.shape() != Shape::record || type.is_only_declared()) continue;
    if (contains(name, "ModuleOf<") && name.ends_with("::Instance")) return type;
    if (name.starts_with("swg_") || name.starts_with("swapgate::")) continue;
    std::size_t matches = 0;
    bool has_services = false;
    for (const Slot& slot : type.slots()) {
      matches += saved_names.count(slot.name);
      has_services |= slot.type.shape() == Shape::pointer && contains(slot.type.spelling(), "swg_services");
    }
    const std::pair rank{has_services ? SIZE_MAX / 2 + matches : matches, type.size().value_or(0)};
    if (rank.first > 0 && rank > best_rank) std::tie(best, best_rank) = std::pair{type, rank};
  }
  return best;
}

// Walks an instance, and what it owns through vectors and smart pointers.
class MemberReader {
 public:
  explicit MemberReader(int process) : process_(process) {}

  MembersSample read(const TypeView& type, std::uint64_t address) {
    read_value(type, address, {});
    return std::move(sample_);
  }

 private:
  static constexpr std::string_view in_part = " in part";  // The insides of a library's type mean little to its user.
  static constexpr std::uint64_t elements_limit = 256;
  static constexpr std::size_t parts_limit = 100'000;
  static constexpr std::size_t path_limit_bytes = 400;

  struct Place {
    std::string path;
    std::string name;
    Entry declaration;
    bool is_transient = false;
  };

  void add(const Place& place, std::string bytes) {
    if (place.declaration) sample_[place.path] = {std::move(bytes), place.name, place.declaration};
  }
  void add_count(const Place& place, std::uint64_t count) { add(place, count != 0 ? std::to_string(count) : ""); }

  [[nodiscard]] std::uint64_t word_at(std::uint64_t address) const {
    const auto words = read_words(process_, address, 1);
    return words.empty() ? 0 : words.front();
  }

  void read_value(const TypeView& type, std::uint64_t address, const Place& place) {
    if (++parts_ > parts_limit || place.path.size() > path_limit_bytes) return;
    switch (type.shape()) {
      case Shape::number:
      case Shape::enumeration: return add(place, read_memory(process_, address, type.size().value_or(0)));
      case Shape::pointer: return add_count(place, word_at(address) != 0 ? 1 : 0);
      case Shape::array: return read_elements(type.inner(), address, type.count().value_or(0), place);
      case Shape::record: return read_record(type, address, place);
      default: return;
    }
  }

  void read_elements(const TypeView& type, std::uint64_t address, std::uint64_t count, Place place) {
    const std::uint64_t size = type.size().value_or(0);
    const std::string path = place.path;
    if (type.shape() == Shape::number) {
      place.path += "[]";
      return add(place, read_memory(process_, address, std::min<std::uint64_t>(count * size, 1U << 20U)));
    }
    for (std::uint64_t index = 0; index < std::min(count, elements_limit); ++index) {
      place.path = concat(path, "[", index, "]");
      read_value(type, address + (index * size), place);
    }
  }

  void read_record(const TypeView& type, std::uint64_t address, const Place& place) {
    const std::string_view name = type.own_name();
    const std::vector<Slot> slots = type.slots();
    if (name == "swg_handle") return;
    if (!type.template_arguments().empty() && is_runtime_source(type.entry.declared_at().file) &&
        !name.starts_with("Transient<") && !name.starts_with("array<") && !name.starts_with("pair<")) {
      return read_standard(type, address, place);
    }
    const bool is_users = !is_runtime_source(type.entry.declared_at().file) && !name.starts_with("Transient<");
    for (const Slot& slot : slots) {
      if (slot.is_vtable_pointer() || slot.is_virtual_base || slot.is_alternative) continue;
      Place inner = place;
      inner.path += "." + slot.name;
      inner.is_transient |= name.starts_with("Transient<");
      if (is_users && !slot.is_base && !place.is_transient) {
        inner.name = concat(name, "::", slot.name);
        inner.declaration = slot.declaration;
      } else if (!is_users && !inner.is_transient && !inner.name.ends_with(in_part)) {
        inner.name += in_part;
      }
      if (slot.bit_size == 0) {
        read_value(slot.type, address + (slot.bit_offset / 8), inner);
      } else if (slot.bit_size < 57) {
        const std::uint64_t bits = word_at(address + (slot.bit_offset / 8)) >> (slot.bit_offset % 8);
        add_count(inner, bits & ((std::uint64_t{1} << slot.bit_size) - 1));
      }
    }
  }

  // The host carries these or refuses them, and may lay them out anew. So only a transient one counts itself.
  void read_standard(const TypeView& type, std::uint64_t address, const Place& place) {
    const std::string_view name = type.own_name();
    const TypeView element = type.template_arguments().front().type;
    const std::uint64_t size = element.size().value_or(0);
    const bool is_vector = name.starts_with("vector<") && !name.starts_with("vector<bool");
    if (size > 0 && (is_vector || name.starts_with("unique_ptr<") || name.starts_with("shared_ptr<"))) {
      const std::uint64_t first = word_at(address);
      const std::uint64_t count = is_vector ? (word_at(address + 8) - first) / size : std::min<std::uint64_t>(first, 1);
      add_count(place, count);
      if (count > 0) read_elements(element, first, count, place);
    } else if (place.is_transient) {
      read_numbers_in(type, address, place);
    }
  }

  // Such as its size.
  void read_numbers_in(const TypeView& type, std::uint64_t address, const Place& place) {
    for (const Slot& slot : type.slots()) {
      if (slot.is_virtual_base || slot.is_alternative || slot.bit_size != 0) continue;
      Place inner = place;
      inner.path += "." + slot.name;
      const Shape shape = slot.type.shape();
      if (shape == Shape::record) read_numbers_in(slot.type, address + (slot.bit_offset / 8), inner);
      if (shape == Shape::number || shape == Shape::array)
        read_value(slot.type, address + (slot.bit_offset / 8), inner);
    }
  }

  int process_;
  std::size_t parts_ = 0;
  MembersSample sample_;
};

}  // namespace

MembersProbe::MembersProbe(const Inspected& module, Game& game) : game_(game) {
  const std::string_view dump = game.dump();
  if (game.instance_address() == 0 || !module.debug.has_entries()) return;
  try {
    type_ = instance_type_in(module.debug, parse_checkpoint(dump).schema());
  } catch (const Unreadable&) {
    type_ = {};
  }
}

MembersSample MembersProbe::sample() const {
  if (!type_.entry) return {};
  game_.dump();
  try {
    return MemberReader(game_.processes().front()).read(type_, game_.instance_address());
  } catch (const Unreadable&) {
    return {};
  }
}

// A descriptor or a key is another in each instance, but play does not change it and it does not come back as zero.
void blame_members(const MembersSample& at_start, const MembersSample& before, const MembersSample& after,
                   reports::Finding& finding) {
  const bool is_first_cause = finding.source.file.empty();
  std::set<std::string> names;
  std::set<const void*> members;
  for (const auto& [path, old] : before) {
    const auto now = after.find(path);
    if (now == after.end() || now->second.bytes == old.bytes) continue;
    const auto first = at_start.find(path);
    const bool was_played_with = first == at_start.end() || first->second.bytes != old.bytes;
    if (!was_played_with && now->second.bytes.find_first_not_of('\0') != std::string::npos) continue;
    if (!members.insert(old.declaration.key()).second) continue;
    const reports::SourceLine source = old.declaration.declared_at();
    names.insert(with_its_line(old.name, source));
    if (finding.source.file.empty()) finding.source = source;
  }
  if (names.empty()) return;
  finding.message += "; the swap lost the member " + some_of(names);
  if (is_first_cause) finding.cure = "save and restore that member, or work it out again from the saved state";
}

}  // namespace swapgate::harness
