#include "support/os/loader.hpp"

#include <dlfcn.h>
#include <link.h>
#include <unistd.h>

#include <algorithm>
#include <optional>

#include "system_call.hpp"

namespace swapgate::os {
namespace {

// Whole pages, from the first loaded segment to the last.
AddressRange range_of(const dl_phdr_info& image) {
  const auto page = static_cast<std::uintptr_t>(::getpagesize());
  AddressRange range{UINTPTR_MAX, 0};
  for (const auto& segment : std::span(image.dlpi_phdr, image.dlpi_phnum)) {
    if (segment.p_type != PT_LOAD) continue;
    range.begin = std::min(range.begin, (image.dlpi_addr + segment.p_vaddr) / page * page);
    range.end = std::max(range.end, (image.dlpi_addr + segment.p_vaddr + segment.p_memsz + page - 1) / page * page);
  }
  return range;
}

std::optional<dl_phdr_info> find_image(std::string_view path) {
  struct Search {
    std::string_view path;
    std::optional<dl_phdr_info> image;
  } search{path, {}};
  ::dl_iterate_phdr(
      [](dl_phdr_info* image, std::size_t, void* user) {
        auto& found = *static_cast<Search*>(user);
        if (found.path == image->dlpi_name) found.image = *image;
        return found.image ? 1 : 0;
      },
      &search);
  return search.image;
}

// Or the new code's first frame would take a fault for each page. Part of a writable segment is read-only by now.
void touch_segments(const dl_phdr_info& image) {
  constexpr std::size_t limit_bytes = std::size_t{64} << 20U;
  const std::span segments(image.dlpi_phdr, image.dlpi_phnum);
  const auto sealed = std::ranges::find(segments, PT_GNU_RELRO, &ElfW(Phdr)::p_type);
  for (const auto& segment : segments) {
    if (segment.p_type != PT_LOAD) continue;
    const std::uintptr_t end = segment.p_vaddr + segment.p_memsz;
    std::uintptr_t begin = segment.p_vaddr;
    if (sealed != segments.end() && sealed->p_vaddr == begin) begin = std::min(end, begin + sealed->p_memsz);
    touch({reinterpret_cast<const std::byte*>(image.dlpi_addr + begin), std::min(end - begin, limit_bytes)},
          (segment.p_flags & PF_W) != 0 ? Access::write : Access::read);
  }
}

// An exception from a constructor must not unwind through the loader, which holds its lock.
void* open_library(const char* path, int flags) noexcept { return ::dlopen(path, RTLD_NOW | RTLD_LOCAL | flags); }

}  // namespace

void Library::Closer::operator()(void* handle) const noexcept { ::dlclose(handle); }

Result<Library> Library::open(const Path& path) {
  Library library;
  library.path_ = std::filesystem::absolute(path).native();
  if (intercepted("dlopen")) return failure("load", library.path_);
  // The loader matches by name and by inode, and would hand back the old code without a word.
  library.handle_.reset(open_library(library.path_.c_str(), RTLD_NOLOAD));
  if (library.handle_)
    return fail(Failure::invalid_request, library.path_, " is loaded already; each load needs a copy of its own");
  library.handle_.reset(open_library(library.path_.c_str(), 0));
  if (!library.handle_) return fail(Failure::not_a_library, ::dlerror());
  if (const auto image = find_image(library.path_)) library.range_ = range_of(*image);
  return library;
}

void Library::touch_pages() const {
  if (const auto image = find_image(path_)) touch_segments(*image);
}

bool Library::is_loaded(const std::string& name) {
  return std::unique_ptr<void, Closer>(open_library(name.c_str(), RTLD_NOLOAD)) != nullptr;
}

void* Library::symbol(const char* name) const { return ::dlsym(handle_.get(), name); }

bool Library::close() noexcept {
  handle_.reset();
  return !find_image(path_);
}

void Library::abandon() noexcept { [[maybe_unused]] const void* kept = handle_.release(); }

// The program has no name here, and the kernel's own image no folder.
std::vector<Path> loaded_libraries() {
  std::vector<Path> files;
  ::dl_iterate_phdr(
      [](dl_phdr_info* image, std::size_t, void* found) noexcept {
        if (std::string_view(image->dlpi_name).find('/') != std::string_view::npos)
          static_cast<std::vector<Path>*>(found)->emplace_back(image->dlpi_name);
        return 0;
      },
      &files);
  return files;
}

}  // namespace swapgate::os
