#include "runtime/module_code.hpp"

namespace swapgate {
namespace {

// A part of the program itself.
class LinkedCode final : public ModuleCode {
 public:
  explicit LinkedCode(ModuleEntry linked) : entry_(linked) {}

  [[nodiscard]] ModuleEntry entry() const override { return entry_; }
  [[nodiscard]] os::AddressRange range() const override { return {}; }
  bool unload() noexcept override { return false; }
  void abandon() noexcept override {}

 private:
  ModuleEntry entry_;
};

}  // namespace

Loader linked_loader(ModuleEntry entry) {
  return [entry](const ModuleFile&) { return std::make_unique<LinkedCode>(entry); };
}

}  // namespace swapgate
