#include "system/mapped_file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "support/os/interception.hpp"
#include "system/tool_error.hpp"

namespace swapgate::harness {

MappedFile::MappedFile(const Path& path) {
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
}

}  // namespace swapgate::harness
