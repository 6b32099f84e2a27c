#include "runner/pages.hpp"

#include "swapgate/reports/writers.hpp"
#include "system/installation.hpp"
#include "system/tool_error.hpp"

namespace swapgate::harness {

std::string render_page(const std::string& name, std::string_view json) {
  const Path share = Installation::of_this_program().share;
  return reports::to_page(read_bytes(share / "pages" / name), json, [&](const std::string& part) {
    return read_bytes(part == "chart.js" ? share / part : share / "pages" / part);
  });
}

void remove_report(const Path& file) {
  if (!fs::exists(fs::symlink_status(file))) return;
  if (!reports::is_own_report(read_bytes(file)))
    throw ToolError("{} is in the way, and Swapgate did not create it", file.native());
  fs::remove(file);
}

void write_report(const Path& file, std::string_view text) {
  remove_report(file);
  must(os::replace_file(file, text));
}

}  // namespace swapgate::harness
