#include "gate/runner/subject_build.hpp"

#include <gelf.h>

#include <algorithm>
#include <array>
#include <memory>

namespace swapgate::harness {
namespace {

// Of a program, only the code and data: its debug info and build id depend on the folder that it was built in.
std::string digest_of_file(const Path& file) {
  std::string bytes = read_bytes(file);
  ::elf_version(EV_CURRENT);
  const std::unique_ptr<Elf, int (*)(Elf*)> elf(::elf_memory(bytes.data(), bytes.size()), ::elf_end);
  std::string digests;
  for (Elf_Scn* section = nullptr; (section = ::elf_nextscn(elf.get(), section)) != nullptr;) {
    GElf_Shdr header{};
    const bool is_loaded = ::gelf_getshdr(section, &header) != nullptr && (header.sh_flags & SHF_ALLOC) != 0;
    if (is_loaded && header.sh_type == SHT_PROGBITS && header.sh_offset <= bytes.size())
      digests += digest_of(std::string_view(bytes).substr(header.sh_offset, header.sh_size));
  }
  return digest_of(digests.empty() ? bytes : digests);
}

bool is_the_systems(const Path& file) {
  return std::ranges::any_of(std::array{"/usr/lib", "/usr/share/", "/usr/bin/", "/lib", "/bin/", "/etc/", "/var/"},
                             [&](const char* folder) { return file.native().starts_with(folder); });
}

}  // namespace

std::string digest_of_build(const Subject& subject, std::set<Path> mapped) {
  std::erase_if(mapped, is_the_systems);
  mapped.insert({subject.file, subject.dialect});
  mapped.insert(subject.command.begin(), subject.command.end());
  std::set<std::string> digests;
  for (const Path& file : mapped) {
    std::error_code unreadable;
    if (file.is_absolute() && fs::is_regular_file(file, unreadable)) digests.insert(digest_of_file(file));
  }
  std::string all;
  for (const std::string& digest : digests) all += digest;
  return digest_of(all).substr(0, 12);
}

}  // namespace swapgate::harness
