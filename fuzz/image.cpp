// Whatever passes as an ELF file has all of its segments, so that the loader cannot fault on it.
#include "image/image.hpp"

#include <elf.h>

#include <cstring>

#include "swapgate/module.h"
#include "target.hpp"

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace swapgate;
  const std::string bytes(fuzz::as_text(data, size));
  const auto image = read_image(bytes);
  if (!image) {
    REQUIRE(!image.error().message.empty());
    return 0;
  }
  Elf64_Ehdr header{};
  std::memcpy(&header, data, sizeof header);
  for (std::size_t index = 0; index < header.e_phnum; ++index) {
    Elf64_Phdr segment{};
    std::memcpy(&segment, data + header.e_phoff + (index * sizeof segment), sizeof segment);
    REQUIRE(segment.p_filesz == 0 || (segment.p_offset <= size && segment.p_filesz <= size - segment.p_offset));
  }
  for (const Section& section : image->sections) {
    REQUIRE(section.file_offset <= size && section.file_size <= size - section.file_offset);
  }
  ImageFacts host{.architecture = "x86-64", .exports = image->imports};
  host.identity = {SWG_ABI_MAJOR, SWG_ABI_MINOR, sizeof(swg_module), sizeof(swg_services), sizeof(swg_frame), 0,
                   "tests"};
  if (!check_module(*image, host)) return 0;
  REQUIRE(header.e_machine == EM_X86_64 && header.e_type == ET_DYN);
  REQUIRE(bytes.find(SWG_ENTRY_NAME) != std::string::npos && bytes.find("tests") != std::string::npos);
  return 0;
}
