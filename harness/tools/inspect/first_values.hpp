#pragma once

#include "tools/inspect/inspection.hpp"

namespace swapgate::harness {

// What the statics of a build hold once it is loaded, before cr.h copies over them.
class FirstValues {
 public:
  explicit FirstValues(const Inspected& build) : build_(build) {}

  // As the file has them. Empty if the loader fills the variable with zeros.
  [[nodiscard]] std::string_view bytes_of(const DefinedSymbol& variable) const;
  // From that offset in the variable on. False if the loader or a constructor may set it.
  [[nodiscard]] bool are_zeros(const DefinedSymbol& variable, std::uint64_t from = 0);

 private:
  void find_what_is_set();

  const Inspected& build_;
  bool has_searched_ = false;
  std::set<const DefinedSymbol*> constructed_;
  std::set<std::uint64_t> relocated_;  // Where the loader writes the address of a symbol.
};

}  // namespace swapgate::harness
