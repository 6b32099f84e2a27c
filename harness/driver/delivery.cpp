#include "driver/delivery.hpp"

#include <elf.h>

#include <cstring>

#include "generator/source.hpp"
#include "system/text.hpp"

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

void replace_file(const Path& file, std::string_view bytes) {
  const Path next = file.native() + ".next";
  write_bytes(next, bytes);
  fs::rename(next, file);
}

}  // namespace

Path Deliverer::deliver(const Artifact& artifact, const Action& action) {
  if (!action.file.empty()) name_ = action.file;
  if (way_ == Delivery::path) ++serial_;
  Path file = serial_ == 0 ? folder_ / name_ : folder_ / std::to_string(serial_) / name_;
  fs::create_directories(file.parent_path());
  const auto earlier = os::status_of(file);
  if (!artifact.symbols.empty())
    replace_file(file.parent_path() / Artifact::symbols_name, read_bytes(artifact.symbols));
  const std::string_view bytes =
      std::string_view(artifact.bytes).substr(0, size_after(action.truncate, artifact.bytes));
  if (action.same_time && (!earlier || earlier->size != bytes.size()))
    throw ToolError("'same_time' needs an earlier file of the same size");

  // Real builds are seconds apart, and a loader that polls the time in whole seconds may rely on that.
  constexpr std::int64_t second_ns = 1'000'000'000;
  const bool overwrites = action.by.empty() ? way_ == Delivery::overwrite : action.by == "overwriting";
  const Path written = overwrites ? file : Path(file.native() + ".next");
  write_bytes(written, bytes);
  if (earlier) must(os::set_modified(written, earlier->modified_ns + (action.same_time ? 0 : second_ns)));
  fs::rename(written, file);
  return file;
}

void damage(const Path& store, const GenerationPlan& generation, const std::string& how) {
  const std::string stamp = stamp_bytes(stamp_of(generation));
  const std::vector<Path> files = files_under(store);
  const auto module = std::ranges::find_if(files, [&](const Path& file) { return contains(read_bytes(file), stamp); });
  if (module == files.end())
    throw ToolError("generation '{}' is not in the store, so it cannot be damaged", generation.name);
  if (how == "deleting") {
    fs::remove(*module);
  } else if (how == "manifest") {
    const Path manifest = module->parent_path() / "manifest";
    replace_file(manifest, replace_all(read_bytes(manifest), "sdk=", "sdk=not-"));
  } else {
    std::string bytes = read_bytes(*module);
    bytes[bytes.size() / 2] ^= 1;
    replace_file(*module, bytes);
  }
}

}  // namespace swapgate::harness
