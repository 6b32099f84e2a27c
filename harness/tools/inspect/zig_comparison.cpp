// Compares the types that Zig and its standard library make. Unlike C++'s, they are described in full, so their members
// are compared as any others.
#include <algorithm>

#include "system/text.hpp"
#include "tools/inspect/layout_comparison.hpp"

namespace swapgate::harness {
namespace {

// As std.mem.Allocator and std.Random are: an object of any type, and the functions for it.
bool is_zig_interface(const TypeView& record) {
  return std::ranges::any_of(record.slots(), [](const Slot& slot) { return is_among(slot.name, "vtable fillFn"); });
}

bool is_slice_or_optional(const TypeView& record) { return record.own_name().find_first_of("[?") == 0; }

}  // namespace

// True if nothing is left to compare.
bool LayoutComparison::compare_zig_record(const Pair& pair) {
  const std::string_view name = pair.after.own_name();
  if (is_zig_interface(pair.after)) {
    if (pair.before.own_name() != name || pair.before.size() != pair.after.size()) report_other_type(pair);
    if (!is_opaque_member(pair.place)) warn_of_code(pair.place, concat("an interface (", name, ")"));
    return true;
  }
  if (!is_slice_or_optional(pair.after)) return false;
  Pair inner = pair;
  if (name.ends_with("]const u8")) {
    warn_of_literal(pair.place, concat("a ", name));
    inner.place.role = std::max(pair.place.role, Role::storage);  // It is text, and hides no objects.
  }
  // Many members share one such type, and each has its own say about what is behind it.
  compare_members(inner, true);
  return true;
}

// A hash map and a MultiArrayList keep their elements in plain bytes. False for any other type.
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
