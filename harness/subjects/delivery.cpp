#include "subjects/delivery.hpp"

#include "system/text.hpp"
#include "system/tool_error.hpp"
#include "targets/linux/elf_editor.hpp"
#include "targets/wasm/module_editor.hpp"

namespace swapgate::harness {
namespace {

std::size_t size_after(const std::string& cut, std::size_t whole) {
  if (cut.ends_with('%')) return whole * std::stoul(cut) / 100;
  const auto size = static_cast<std::int64_t>(whole);
  const std::int64_t count = std::stoll(cut);
  return static_cast<std::size_t>(std::clamp<std::int64_t>(count < 0 ? size + count : count, 0, size - 1));
}

}  // namespace

std::string_view cut_short(std::string_view bytes, const std::string& cut) {
  if (cut.empty()) return bytes;
  const bool is_wasm = wasm::is_module(bytes);
  // A file cut there still loads, with zeros for the rest of its data.
  if (cut == "data-page") return bytes.substr(0, is_wasm ? wasm::data_offset(bytes) : last_loaded_byte(bytes));
  const std::size_t size = size_after(cut, bytes.size());
  // By chance it might lack only its debug info, and be as good as whole.
  return bytes.substr(0, is_wasm && wasm::is_between_sections(bytes, size) ? size - 1 : size);
}

Path Deliverer::deliver(const Artifact& artifact, const Manner& manner) {
  if (!manner.name.empty()) name_ = manner.name;
  if (way_ == Delivery::path) ++serial_;
  Path file = serial_ == 0 ? folder_ / name_ : folder_ / std::to_string(serial_) / name_;
  fs::create_directories(file.parent_path());
  os::Replacement replacement{.survives_power_cut = false};
  if (!artifact.symbols.empty())
    must(os::replace_file(file.parent_path() / Artifact::symbols_name, read_bytes(artifact.symbols), replacement));

  if (manner.deletes) {
    if (const auto deleted = os::status_of(file)) last_modified_ns_ = deleted->modified_ns;
    fs::remove(file);
    return file;
  }

  const auto earlier = os::status_of(file);
  const std::string_view bytes = cut_short(artifact.bytes, manner.truncate);
  if (manner.has_same_time && (!earlier || earlier->size != bytes.size()))
    throw ToolError("'same_time' needs an earlier file of the same size");
  if (earlier) last_modified_ns_ = earlier->modified_ns;
  if (last_modified_ns_)
    replacement.modified_ns = *last_modified_ns_ + (manner.has_same_time ? 0 : time_between_builds_ns);

  if (manner.way.value_or(way_) == Delivery::overwrite) {
    write_bytes(file, bytes);
    if (replacement.modified_ns) must(os::set_modified(file, *replacement.modified_ns));
  } else {
    must(os::replace_file(file, bytes, replacement));
  }
  return file;
}

}  // namespace swapgate::harness
