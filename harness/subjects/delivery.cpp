#include "subjects/delivery.hpp"

#include "system/text.hpp"
#include "system/tool_error.hpp"
#include "targets/linux/elf_editor.hpp"
#include "targets/wasm/module_editor.hpp"
#include "targets/wine/pe_editor.hpp"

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
  if (cut == "data-page" && is_wasm) return bytes.substr(0, wasm::data_offset(bytes));
  if (cut == "data-page") return bytes.substr(0, is_pe(bytes) ? last_kept_byte(bytes) : last_loaded_byte(bytes));
  const std::size_t size = size_after(cut, bytes.size());
  // By chance it might lack only its debug info, and be as good as whole.
  return bytes.substr(0, is_wasm && wasm::is_between_sections(bytes, size) ? size - 1 : size);
}

Path Deliverer::deliver(const Artifact& artifact, const Manner& manner) {
  if (!manner.name.empty()) name_ = manner.name;
  if (way_ == Delivery::path) ++serial_;
  Path file = serial_ == 0 ? folder_ / name_ : folder_ / std::to_string(serial_) / name_;
  fs::create_directories(file.parent_path());
  if (!artifact.symbol_bytes.empty())
    writer_->write(writer_->symbols_of(file), artifact.symbol_bytes, Delivery::rename, std::nullopt);

  const auto earlier = os::status_of(file);
  if (earlier) last_modified_ns_ = earlier->modified_ns;
  if (manner.deletes) {
    writer_->remove(file);
    return file;
  }

  const std::string whole = writer_->bytes_at(file, artifact);
  const std::string_view bytes = cut_short(whole, manner.truncate);
  if (manner.has_same_time && (!earlier || earlier->size != bytes.size()))
    throw ToolError("'same_time' needs an earlier file of the same size");
  std::optional<std::int64_t> modified_ns = last_modified_ns_;
  if (modified_ns && !manner.has_same_time) *modified_ns += time_between_builds_ns;
  writer_->write(file, bytes, manner.way.value_or(way_), modified_ns);
  if (manner.is_read_only) writer_->protect(file);
  if (manner.is_held) writer_->hold(file);
  return file;
}

}  // namespace swapgate::harness
