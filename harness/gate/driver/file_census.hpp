#pragma once

#include "gate/evidence/timeline.hpp"

namespace swapgate::harness {

// Lists what a subject has made outside its memory.
class FileCensus {
 public:
  // With no temporary folder, that is left out.
  FileCensus(Path workspace, Path temporary) : workspace_(std::move(workspace)), temporary_(std::move(temporary)) {}

  // It is the harness's own, as are its folders and its symbols.
  void note_delivery(const Path& file, const Path& symbols);
  void note_processes(const std::vector<int>& processes) { makers_.insert(processes.begin(), processes.end()); }
  // Files, folders and System V shared memory, apart from what a build makes.
  [[nodiscard]] Inventory own_files() const;
  // Entries of /tmp and /dev/shm that have appeared since the last call.
  std::set<std::string> new_shared_files();
  // All that have appeared, and are still there.
  [[nodiscard]] std::set<std::string> lasting_shared_files() const;

 private:
  void add_folder(const Path& folder, const std::string& shown, Inventory& files) const;

  Path workspace_;
  Path temporary_;
  std::set<Path> delivered_;
  std::set<int> makers_;
  std::optional<std::set<std::string>> shared_;
  std::set<std::string> appeared_;
};

}  // namespace swapgate::harness
