#include "runtime/module_code.hpp"
#include "support/os/loader.hpp"

namespace swapgate {
namespace {

// A shared library.
class NativeCode final : public ModuleCode {
 public:
  static Result<std::unique_ptr<ModuleCode>> load(const ModuleFile& file) {
    auto code = std::make_unique<NativeCode>();  // First, since nothing may fail once the library is open.
    auto library = os::Library::open(file.path);
    if (!library) return pass_on(library);
    code->library_ = std::move(*library);
    return code;
  }

  [[nodiscard]] ModuleEntry entry() const override {
    return reinterpret_cast<ModuleEntry>(library_.symbol(SWG_ENTRY_NAME));
  }
  [[nodiscard]] os::AddressRange range() const override { return library_.range(); }
  bool unload() noexcept override { return library_.close(); }
  void abandon() noexcept override { library_.abandon(); }

 private:
  os::Library library_;
};

}  // namespace

Loader native_loader() { return NativeCode::load; }

}  // namespace swapgate
