#include "results/pages.hpp"

#include "swapgate/reports/formats.hpp"
#include "system/installation.hpp"
#include "system/mapped_file.hpp"
#include "system/tool_error.hpp"

namespace swapgate::harness {

std::string read_asset(const std::string& name) {
  const Path share = Installation::of_this_program().share;
  if (name != "chart.js") return read_bytes(share / "pages" / name);
  if (!fs::exists(share / name)) {
    throw ToolError("the dashboard needs Chart.js 3, and this build has none. Copy its chart.min.js to {}",
                    (share / name).native());
  }
  return read_bytes(share / name);
}

void remove_report(const Path& file) {
  if (!fs::exists(fs::symlink_status(file))) return;
  if (!reports::is_own_report(MappedFile(file).bytes()))
    throw ToolError("{} is in the way, and Swapgate did not create it", file.native());
  fs::remove(file);
}

void write_report(const Path& file, std::string_view text) {
  remove_report(file);
  must(os::replace_file(file, text));
}

}  // namespace swapgate::harness
