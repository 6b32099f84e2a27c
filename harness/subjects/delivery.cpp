#include "subjects/delivery.hpp"

#include <elf.h>

#include <cstring>

#include "system/text.hpp"
#include "system/tool_error.hpp"

namespace swapgate::harness {
namespace {

template <class Header>
Header header_at(const std::string& bytes, std::size_t offset) {
  Header header{};
  if (offset > bytes.size() || sizeof header > bytes.size() - offset) throw ToolError("only a library has a data page");
  std::memcpy(&header, bytes.data() + offset, sizeof header);
  return header;
}

// A file cut here still loads, with zeros for the rest of its data.
std::size_t inside_last_data_page(const std::string& bytes) {
  const auto file = header_at<Elf64_Ehdr>(bytes, 0);
  std::size_t end = 0;
  for (std::size_t index = 0; index < file.e_phnum; ++index) {
    const auto segment = header_at<Elf64_Phdr>(bytes, file.e_phoff + (index * sizeof(Elf64_Phdr)));
    if (segment.p_type == PT_LOAD) end = std::max(end, segment.p_offset + segment.p_filesz);
  }
  return end - 1;
}

std::size_t size_after(const std::string& cut, const std::string& bytes) {
  if (cut.empty()) return bytes.size();
  if (cut == "data-page") return inside_last_data_page(bytes);
  if (cut.ends_with('%')) return bytes.size() * std::stoul(cut) / 100;
  const auto size = static_cast<std::int64_t>(bytes.size());
  const std::int64_t count = std::stoll(cut);
  return static_cast<std::size_t>(std::clamp<std::int64_t>(count < 0 ? size + count : count, 0, size - 1));
}

}  // namespace

Path Deliverer::deliver(const Artifact& artifact, const Manner& manner) {
  if (!manner.name.empty()) name_ = manner.name;
  if (way_ == Delivery::path) ++serial_;
  Path file = serial_ == 0 ? folder_ / name_ : folder_ / std::to_string(serial_) / name_;
  fs::create_directories(file.parent_path());
  os::Replacement replacement{.survives_power_cut = false};
  if (!artifact.symbols.empty())
    must(os::replace_file(file.parent_path() / Artifact::symbols_name, read_bytes(artifact.symbols), replacement));

  const auto earlier = os::status_of(file);
  const std::string_view bytes =
      std::string_view(artifact.bytes).substr(0, size_after(manner.truncate, artifact.bytes));
  if (manner.has_same_time && (!earlier || earlier->size != bytes.size()))
    throw ToolError("'same_time' needs an earlier file of the same size");
  // Real builds are seconds apart, and a loader that polls the time in whole seconds may rely on that.
  constexpr std::int64_t second_ns = 1'000'000'000;
  if (earlier) replacement.modified_ns = earlier->modified_ns + (manner.has_same_time ? 0 : second_ns);

  if (manner.way.value_or(way_) == Delivery::overwrite) {
    write_bytes(file, bytes);
    if (replacement.modified_ns) must(os::set_modified(file, *replacement.modified_ns));
  } else {
    must(os::replace_file(file, bytes, replacement));
  }
  return file;
}

}  // namespace swapgate::harness
