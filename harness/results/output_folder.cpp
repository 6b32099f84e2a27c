#include "results/output_folder.hpp"

#include <array>

#include "results/pages.hpp"
#include "system/tool_error.hpp"

namespace swapgate::harness {
namespace {

constexpr std::string_view case_mark = ".swapgate-case";
constexpr std::array case_entries{"work",          "temporary",   "witness",      "generations",
                                  "scenario.toml", "subject.log", "timeline.log", "versions.txt"};

void empty_case(const Path& folder, const Path& spared) {
  const bool is_ours = fs::exists(folder / case_mark);
  for (const char* name : case_entries) {
    std::error_code missing;
    if (!fs::exists(fs::symlink_status(folder / name)) || fs::equivalent(folder / name, spared, missing)) continue;
    if (!is_ours) throw ToolError("{} is in the way, and Swapgate did not create it", (folder / name).native());
    must(os::remove_tree(folder / name));
  }
}

}  // namespace

OutputFolder::OutputFolder(const Path& folder, const std::vector<std::string>& reports) : given_(folder) {
  must(os::make_folders(folder));
  folder_ = fs::canonical(folder);
  if (folder_.native().find_first_of("\r\n") != std::string::npos)
    throw ToolError("the output folder's path has a line break");
  lock_ = must(os::try_inheritable_lock(folder_ / ".swapgate-lock"));
  if (!lock_) throw ToolError("another swapgate is writing to {}; give this one another --out", given_.native());
  for (const std::string& name : reports) remove_report(given_ / name);
}

std::vector<std::string> OutputFolder::report_names() {
  std::vector<std::string> names;
  for (const reports::Format& format : reports::formats()) names.emplace_back(format.file);
  return names;
}

bool OutputFolder::is_case(const Path& folder) { return fs::exists(folder / case_mark); }

Path OutputFolder::prepare_case(const std::string& id, const Path& spared) const {
  Path folder = folder_ / id;
  empty_case(folder, spared);
  must(os::make_folders(folder));
  write_bytes(folder / case_mark, "");
  return folder;
}

void OutputFolder::discard_case(const std::string& id, const Path& spared) const {
  const Path folder = folder_ / id;
  empty_case(folder, spared);
  if (must(os::list_folder(folder)).size() == 1) must(os::remove_tree(folder));
}

// Whole or not at all, so that a full disk leaves nothing that could not be told from a user's file.
void OutputFolder::write(const std::string& report, std::string_view text) const {
  write_whole(folder_ / report, [&](std::ostream& out) { out << text; });
}

void OutputFolder::write(const reports::Report& report, std::map<std::string, std::string> rule_meanings,
                         reports::Repository repository) const {
  const reports::Surroundings surroundings{read_asset, std::move(rule_meanings), std::move(repository)};
  for (const reports::Format& format : reports::formats())
    write_whole(folder_ / format.file, [&](std::ostream& out) { format.write(out, report, surroundings); });
}

}  // namespace swapgate::harness
