#include "support/os/loader.hpp"

#include "crash_recorder.hpp"
#include "images.hpp"

namespace swapgate::os {
namespace {

// Without the message box in which Windows tells of a file that is missing or bad.
HMODULE load_quietly(const std::wstring& path, DWORD flags) noexcept {
  const InsideLoader inside;
  DWORD mode = 0;
  ::SetThreadErrorMode(SEM_FAILCRITICALERRORS, &mode);
  const HMODULE library = ::LoadLibraryExW(path.c_str(), nullptr, flags);
  const DWORD error = ::GetLastError();
  if (library == nullptr) InsideLoader::note_failed_load();
  ::SetThreadErrorMode(mode, nullptr);
  ::SetLastError(error);
  return library;
}

// The loader does not say which import it could not find. Empty if this finds them all.
std::string first_missing_import(const std::wstring& path) {
  const HMODULE file = load_quietly(path, LOAD_LIBRARY_AS_IMAGE_RESOURCE);
  if (file == nullptr) return {};
  constexpr std::uintptr_t kind_bits = 3;
  std::string missing;
  for_each_import(reinterpret_cast<HMODULE>(reinterpret_cast<std::uintptr_t>(file) & ~kind_bits),
                  [&](const ImportSlot& import) {
                    if (!missing.empty()) return;
                    const HMODULE library = load_quietly(wide(import.library), 0);
                    if (library == nullptr) {
                      missing = concat(import.library, ", which cannot be loaded; put it beside the module");
                      return;
                    }
                    if (!import.name.empty() && ::GetProcAddress(library, std::string(import.name).c_str()) == nullptr)
                      missing = concat(import.name, ", which ", import.library, " does not export");
                    ::FreeLibrary(library);
                  });
  ::FreeLibrary(file);
  return missing;
}

tl::unexpected<Error> explain_failed_load(const std::string& path) {
  const DWORD error = ::GetLastError();
  std::string message = failure("load", path).value().message;
  if (error == ERROR_MOD_NOT_FOUND || error == ERROR_PROC_NOT_FOUND) {
    if (const std::string missing = first_missing_import(wide(path)); !missing.empty())
      message = concat(path, " needs ", missing);
  }
  return fail(Failure::not_a_library, message);
}

}  // namespace

void Library::Closer::operator()(void* handle) const noexcept {
  InsideLoader inside;
  inside.watch_detach(static_cast<HMODULE>(handle));
  ::FreeLibrary(static_cast<HMODULE>(handle));
}

Result<Library> Library::open(const Path& path) {
  const std::wstring full = system_path(path);
  Library library;
  library.path_ = narrow(full);
  // The loader matches by path, and would hand back the old code without a word.
  if (::GetModuleHandleW(full.c_str()) != nullptr)
    return fail(Failure::invalid_request, library.path_, " is loaded already; each load needs a copy of its own");
  const HMODULE image = load_quietly(full, 0);
  if (image == nullptr) return explain_failed_load(library.path_);
  library.handle_.reset(image);
  library.range_ = range_of(image);
  watch_handlers(image);
  return library;
}

void Library::touch_pages() const {}

bool Library::is_loaded(const std::string& name) { return ::GetModuleHandleW(wide(name).c_str()) != nullptr; }

void* Library::symbol(const char* name) const {
  return reinterpret_cast<void*>(::GetProcAddress(static_cast<HMODULE>(handle_.get()), name));
}

bool Library::close() noexcept {
  handle_.reset();
  return image_at(reinterpret_cast<const void*>(range_.begin)) == nullptr;
}

void Library::abandon() noexcept { [[maybe_unused]] const void* kept = handle_.release(); }

std::vector<Path> loaded_libraries() {
  std::vector<Path> files;
  for (const HMODULE image : loaded_images()) {
    if (image != ::GetModuleHandleW(nullptr)) files.push_back(path_of_image(image));
  }
  return files;
}

}  // namespace swapgate::os
