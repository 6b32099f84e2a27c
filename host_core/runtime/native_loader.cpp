#include "runtime/module_code.hpp"
#include "support/companions.hpp"
#include "support/os/loader.hpp"
#include "support/text.hpp"

namespace swapgate {
namespace {

// Empty if the store put none there.
Result<std::string> read_companion(const os::Path& module, std::string_view name) {
  constexpr std::size_t limit_bytes = std::size_t{64} << 20U;
  const os::Path file = module.parent_path() / name;
  return os::exists(file).and_then(
      [&](bool is_there) { return is_there ? os::read_file(file, limit_bytes) : std::string(); });
}

// The loader takes a library that is loaded for one of the same name, so the module gets these copies and not the
// files of the build. The supervisor sees to it that any which is loaded already has the same bytes.
Result<std::vector<os::Library>> open_own_libraries(const os::Path& module) {
  auto names = read_companion(module, companions::libraries);
  if (!names) return pass_on(names);
  std::vector<os::Library> libraries;
  for (const std::string& name : split(*names, "\n")) {
    if (os::Library::is_loaded(name)) continue;
    // One that needs the module's own symbols opens only with the module.
    if (auto library = os::Library::open(module.parent_path() / os::path_of(name)))
      libraries.push_back(std::move(*library));
  }
  return libraries;
}

// A shared library.
class NativeCode final : public ModuleCode {
 public:
  static Result<std::unique_ptr<ModuleCode>> load(const ModuleFile& file) {
    auto code = std::make_unique<NativeCode>();  // First, since nothing may fail once the library is open.
    auto types = read_companion(file.path, companions::debug_types);
    if (!types) return pass_on(types);
    code->debug_types_ = std::move(*types);
    auto needed = open_own_libraries(file.path);  // The module then holds them.
    if (!needed) return pass_on(needed);
    auto library = os::Library::open(file.path);
    if (!library) return pass_on(library);
    code->library_ = std::move(*library);
    if (!file.will_play) return code;
    code->library_.touch_pages();
    for (const os::Library& each : *needed) each.touch_pages();
    return code;
  }

  [[nodiscard]] ModuleEntry entry() const override {
    return reinterpret_cast<ModuleEntry>(library_.symbol(SWG_ENTRY_NAME));
  }
  [[nodiscard]] os::AddressRange range() const override { return library_.range(); }
  [[nodiscard]] std::string_view debug_types() const override { return debug_types_; }
  bool unload() noexcept override { return library_.close(); }
  void abandon() noexcept override { library_.abandon(); }

 private:
  os::Library library_;
  std::string debug_types_;
};

}  // namespace

Loader native_loader() { return NativeCode::load; }

}  // namespace swapgate
