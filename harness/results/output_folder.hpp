#pragma once

#include "swapgate/reports/formats.hpp"
#include "system/files.hpp"

namespace swapgate::harness {

// The folder given by --out. It may hold the user's own files, which are never touched.
class OutputFolder {
 public:
  // Removes the reports of an earlier run at once, so that a run which dies cannot leave a pass behind.
  explicit OutputFolder(const Path& folder, const std::vector<std::string>& reports = report_names());

  // The files that `write` makes of results.
  static std::vector<std::string> report_names();

  // Whether a scenario was run in this folder.
  static bool is_case(const Path& folder);
  // An absolute, emptied folder for one scenario. `spared` is a file that must survive.
  [[nodiscard]] Path prepare_case(const std::string& id, const Path& spared = {}) const;
  void discard_case(const std::string& id, const Path& spared = {}) const;
  // As the user would type it.
  [[nodiscard]] Path shown_path(const std::string& id) const { return given_ / id; }
  void write(const reports::Report& report, std::map<std::string, std::string> rule_meanings,
             reports::Repository repository = reports::Repository::around_here()) const;
  void write(const std::string& report, std::string_view text) const;

 private:
  Path given_;
  Path folder_;
  os::OwnedHandle lock_;
};

}  // namespace swapgate::harness
