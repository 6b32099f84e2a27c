#include "tools/inspect/library_file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <algorithm>

#include "support/invariant.hpp"
#include "support/os/interception.hpp"
#include "system/text.hpp"
#include "system/tool_error.hpp"

namespace swapgate::harness {

LibraryFile::LibraryFile(const Path& path) : path_(path) {
  if (!must(os::status_of(path)).is_file) throw ToolError("{} is not a regular file", path.native());
  const os::OwnedHandle file = os::own(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat status{};
  if (!file || ::fstat(os::descriptor_of(file), &status) != 0) must<void>(os::failure("read", path.native()));
  const auto size = static_cast<std::size_t>(status.st_size);
  void* start = ::mmap(nullptr, size, PROT_READ, MAP_PRIVATE, os::descriptor_of(file), 0);
  if (start != MAP_FAILED) {
    storage_ = std::shared_ptr<void>(start, [size](void* mapped) { ::munmap(mapped, size); });
    bytes_ = {static_cast<const char*>(start), size};
  } else {  // The file is empty, or its file system maps nothing.
    const auto copy = std::make_shared<std::string>(read_bytes(path));
    storage_ = copy;
    bytes_ = *copy;
  }
  facts_ = examine_image(bytes_);
}

std::string_view LibraryFile::bytes_of(const Section& section) const {
  invariant(section.file_offset + section.file_size <= bytes_.size(), "a reader checks the bounds of each section");
  return bytes_.substr(section.file_offset, section.file_size);
}

bool LibraryFile::has_constant(std::string_view text) const {
  return std::ranges::any_of(facts().sections, [&](const Section& section) {
    return section.kind == SectionKind::constants && contains(bytes_of(section), text);
  });
}

std::optional<Obstacle> LibraryFile::load_obstacle() const {
  if (flaw() != nullptr) return *flaw();
  return kind_obstacle(facts(), native_architecture);
}

}  // namespace swapgate::harness
