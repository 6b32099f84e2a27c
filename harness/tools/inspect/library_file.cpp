#include "tools/inspect/library_file.hpp"

#include <fcntl.h>
#include <libelf.h>

#include "support/os/interception.hpp"
#include "system/tool_error.hpp"

namespace swapgate::harness {

LibraryFile::LibraryFile(const Path& path) : path_(path), elf_(nullptr, ::elf_end) {
  if (!must(os::status_of(path)).is_file) throw ToolError("{} is not a regular file", path.native());
  const os::OwnedHandle file = os::own(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) must<void>(os::failure("read", path.native()));
  ::elf_version(EV_CURRENT);
  elf_.reset(::elf_begin(os::descriptor_of(file), ELF_C_READ_MMAP, nullptr));
  std::size_t size = 0;
  if (const char* start = ::elf_rawfile(elf_.get(), &size)) bytes_ = {start, size};
  // libelf turns down some damaged files, of which there is more to say.
  facts_ = elf_ ? examine_image(bytes_) : examine_image(read_bytes(path));
  if (facts_ && !elf_) throw ToolError("{} cannot be read: {}", path.native(), ::elf_errmsg(-1));
}

}  // namespace swapgate::harness
