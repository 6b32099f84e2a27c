// Takes a value from one C++ type to another through a checkpoint's bytes, within this process.
#pragma once

#include <link.h>

#include "state/values/values.hpp"
#include "store/debug_types.hpp"
#include "swapgate/module.hpp"

namespace swapgate::testing {

enum class DebugInfo : bool { missing, present };

// Of this program.
inline const values::DebugTypes& debug_types(DebugInfo info) {
  static const values::DebugTypes none;
  if (info == DebugInfo::missing) return none;
  static const values::DebugTypes own = [] {
    const std::string encoded = read_debug_types("/proc/self/exe");
    values::DebugTypes types{values::Shapes::decode(std::as_bytes(std::span(encoded))).value()};
    const auto note_first = [](dl_phdr_info* image, std::size_t, void* begin) {
      *static_cast<std::uintptr_t*>(begin) = image->dlpi_addr;
      return 1;
    };
    ::dl_iterate_phdr(note_first, &types.image_begin);
    return types;
  }();
  return own;
}

// It lasts to the end of the program.
inline const values::Description& description_of(detail::Describer describe, DebugInfo info) {
  static detail::Catalogue catalogue;
  static std::vector<std::shared_ptr<const values::Description>> kept;
  return *kept.emplace_back(values::Description::read(*describe(catalogue), debug_types(info)).value());
}

struct Crossing {
  Result<values::Restored> restored;
  std::vector<values::Leaf> leaves;  // Of what was saved.

  [[nodiscard]] Failure failure() const { return restored ? Failure::none : restored.error().code; }
  [[nodiscard]] std::string message() const { return restored ? "" : restored.error().message; }
};

struct CrossingOptions {
  DebugInfo info = DebugInfo::missing;
  bool lists = false;
};

inline Crossing cross(detail::Describer describe_old, const void* old, detail::Describer describe_new, void* fresh,
                      const CrossingOptions& options) {
  const os::Mapping buffer = os::Mapping::anonymous(std::size_t{64} << 20U).value();
  const values::Description& description = description_of(describe_old, options.info);
  auto size = values::save(description, old, buffer.bytes());
  if (!size) return {pass_on(size)};
  const values::Shapes shapes = values::Shapes::decode(description.encoded_shapes).value();
  const values::Saved saved{&shapes, buffer.bytes().first(*size)};
  return {values::restore(saved, description_of(describe_new, options.info), fresh),
          options.lists ? values::list(saved).value() : std::vector<values::Leaf>()};
}

template <class Old, class New>
Crossing cross(const Old& old, New& fresh, const CrossingOptions& options = {}) {
  return cross(detail::describe<Old>, &old, detail::describe<New>, &fresh, options);
}

}  // namespace swapgate::testing
