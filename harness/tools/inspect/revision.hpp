#pragma once

#include "system/files.hpp"

namespace swapgate::harness {

// What `inspect --against REVISION --build COMMAND` is to build.
struct RevisionRequest {
  std::string revision;
  std::string command;  // For `sh -c`.
  Path artifact;        // As it would be named in the working folder.
};

// A revision of the git repository around the working folder, checked out and built in a temporary folder. The
// repository is only read. An interrupt that is being deferred ends the build with an exception.
class BuiltRevision {
 public:
  explicit BuiltRevision(const RevisionRequest& request);

  [[nodiscard]] const Path& artifact() const { return artifact_; }
  // Those of the commits that lead from it to HEAD.
  [[nodiscard]] const std::string& commit_messages() const { return commit_messages_; }
  // What a file of the temporary tree is called in the working tree. Any other stays as it is.
  [[nodiscard]] Path in_working_tree(const Path& file) const;

 private:
  void build(const RevisionRequest& request, const Path& folder) const;

  TemporaryFolder temporary_;
  Path tree_;
  Path top_;  // Of the working tree.
  Path artifact_;
  std::string commit_messages_;
};

}  // namespace swapgate::harness
