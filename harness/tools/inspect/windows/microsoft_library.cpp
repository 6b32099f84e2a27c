#include "tools/inspect/windows/microsoft_library.hpp"

#include "tools/inspect/standard_types.hpp"

namespace swapgate::harness::windows {

bool is_microsoft_aggregate(std::string_view name) {
  return is_among(name,
                  "_Tuple_val _Complex_base _Atomic_storage _Atomic_padded _Atomic_integral _Atomic_integral_facade "
                  "_Atomic_floating _Atomic_pointer");
}

// A node of a tree has three links and two flags. The unordered containers keep their elements in a list.
std::optional<std::uint64_t> microsoft_node_header(const TypeView& container) {
  for (const Slot& slot : container.slots()) {
    if (slot.name.starts_with("base _Tree<")) return 26;
    if (slot.name.starts_with("base _Hash<")) return 16;
  }
  return std::nullopt;
}

}  // namespace swapgate::harness::windows
