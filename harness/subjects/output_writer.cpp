#include "subjects/output_writer.hpp"

#include "subjects/delivery.hpp"
#include "system/tool_error.hpp"

namespace swapgate::harness {

Path OutputWriter::symbols_of(const Path& module) const { return module.parent_path() / Artifact::symbols_name; }

std::string OutputWriter::bytes_at(const Path&, const Artifact& artifact) const { return artifact.bytes; }

void OutputWriter::write(const Path& file, std::string_view bytes, Delivery way,
                         std::optional<std::int64_t> modified_ns) {
  if (way == Delivery::overwrite) {
    write_bytes(file, bytes);
    if (modified_ns) must(os::set_modified(file, *modified_ns));
    return;
  }
  os::Replacement replacement{.survives_power_cut = false};
  replacement.modified_ns = modified_ns;
  must(os::replace_file(file, bytes, replacement));
}

}  // namespace swapgate::harness
