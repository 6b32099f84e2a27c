// Compares the types that Zig and its standard library make. Unlike C++'s, they are described in full, so their members
// are compared as any others.
#include <algorithm>

#include "system/text.hpp"
#include "tools/inspect/layout_comparison.hpp"

namespace swapgate::harness {
namespace {

// Such as std.json.Value or an allocator. It has no type of the user's in it, and its bytes are its own business.
bool is_self_contained(const TypeView& record) {
  const std::string_view name = record.own_name();
  if (name.starts_with("std.heap.") && !contains(name, "MemoryPool")) return true;
  return name.starts_with("std.") && !contains(name, "(") && !contains(name, "LinkedList");
}

// The name of the first member that is an object of any type with the functions for it, as std.mem.Allocator and
// std.Random are. Empty if there is none.
std::string_view zig_interface_in(const TypeView& record, int depth = 0) {
  constexpr int depth_searched = 4;
  if (record.shape() != Shape::record || depth == depth_searched) return {};
  for (const Slot& slot : record.slots()) {
    if (is_among(slot.name, "vtable fillFn")) return record.own_name();
    if (const std::string_view inner = zig_interface_in(slot.type, depth + 1); !inner.empty()) return inner;
  }
  return {};
}

bool is_slice_or_optional(const TypeView& record) { return record.own_name().find_first_of("[?") == 0; }

// Of a pointer, a slice or an error, as it was written.
bool may_be_null(std::string_view type) {
  return type.starts_with('?') || type.starts_with("[*c]") || type.starts_with("*allowzero ") ||
         type.starts_with("[*]allowzero ") || type.starts_with("[]allowzero ");
}

}  // namespace

// An optional pointer has the bytes of a plain one, and its null is the address 0. True if that is no longer allowed.
bool LayoutComparison::compare_zig_nulls(const Pair& pair) {
  if (!pair.before.alias.is_zig() || !pair.after.alias.is_zig()) return false;
  const std::string before(pair.before.alias.name());
  const std::string after(pair.after.alias.name());
  // The host may pass null, and it need not get one back.
  if (!may_be_null(before) || may_be_null(after) || path_of(pair.place).ends_with("(result)")) return false;
  report(pair.place, {.what = concat("changed from ", before, " to ", after, ", and so can no longer be null"),
                      .before = before,
                      .after = after,
                      .cure = "keep it optional until a restart"});
  return true;
}

// True if nothing is left to compare.
bool LayoutComparison::compare_zig_record(const Pair& pair) {
  const std::string_view name = pair.after.own_name();
  if (is_self_contained(pair.after)) {
    if (pair.before.own_name() != name || pair.before.size() != pair.after.size()) report_other_type(pair);
    const std::string_view interface = zig_interface_in(pair.after);
    if (!interface.empty() && !is_opaque_member(pair.place)) warn_of_code(pair.place, concat("tied to a ", interface));
    return true;
  }
  if (!is_slice_or_optional(pair.after)) return false;
  Pair inner = pair;
  if (name.ends_with("]const u8")) {
    warn_of_literal(pair.place, concat("a ", name));
  }
  // Text hides no objects. LLVM's back end drops the const, but in a map such a slice is hardly anything else.
  if (name.ends_with("]const u8") || (name == "[]u8" && steps_[pair.place.step].text == "[]")) {
    inner.place.role = std::max(pair.place.role, Role::storage);
  }
  // Many members share one such type, and each has its own say about what is behind it.
  compare_members(inner, true);
  return true;
}

// A hash map, a pool and the like have no member of their elements' or keys' type. False for any other type.
bool LayoutComparison::compare_zig_elements(Pair pair) {
  const std::vector<TemplateArgument> olds = pair.before.template_arguments();
  const std::vector<TemplateArgument> news = pair.after.template_arguments();
  if (olds.empty() && news.empty()) return false;
  if (olds.size() != news.size()) report_other_type(pair);
  for (std::size_t index = 0; index < std::min(olds.size(), news.size()) && policy_.follows_pointers; ++index) {
    if (olds[index].type.entry && news[index].type.entry) {
      queue_.push_back({olds[index].type, news[index].type, below(pair.place, "[]"), Holding::element});
    } else {
      report_untyped(pair.place);
    }
  }
  pair.place.role = std::max(pair.place.role, Role::storage);
  compare_members(pair, true);
  return true;
}

// A u7 and a u3 both take a byte.
bool LayoutComparison::is_narrowed(const Pair& pair) {
  if (!pair.after.entry.is_zig() || pair.is_bit_field) return false;
  const std::optional<std::uint64_t> bits = zig_integer_bits(pair.after.entry.name());
  return bits && bits < zig_integer_bits(pair.before.entry.name());
}

}  // namespace swapgate::harness
