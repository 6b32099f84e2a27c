// Joins the results of shards and presets.
#pragma once

#include <iosfwd>

#include "swapgate/reports/overview.hpp"

namespace swapgate::reports {

// The results wait in a file, and only their names stay in memory.
class Merger {
 public:
  // The file is empty, can be read and written, and outlives the merger.
  explicit Merger(std::iostream& spool) : spool_(spool) {}

  // Reads one results.json. Throws std::exception if it is none, and std::ios_base::failure if the spool fails.
  void add(std::istream& text);
  // The folder of a run that never wrote its results. It becomes a required skip.
  void add_unfinished(const std::string& folder);

  // A missing shard, work that checked nothing, or a missing one of these presets becomes a required skip. Throws if a
  // result comes twice, or if the shards of one work judged different builds. The report refers to the merger.
  Report finish(const std::vector<std::string>& presets);

 private:
  // One result in the spool.
  struct Spooled {
    std::string id;
    std::string preset;
    std::streamoff offset = 0;
  };
  // One results.json.
  struct Part {
    RunResults head;
    std::vector<Spooled> cases;
    bool has_evidence = false;

    [[nodiscard]] bool is_merged() const;
  };

  void add_shards(const Part& part);
  void add_cases(Part part);
  void add_gaps_in(const Shard& work, const std::map<std::uint64_t, Shard>& shards);
  void add_missing_presets(const std::vector<std::string>& presets);
  void add_gap(const std::string& column, const std::string& what);
  [[nodiscard]] bool contains_work(const std::string& id) const;
  [[nodiscard]] std::string column_of(const Shard& shard) const;
  void walk(const Cases::Visit& visit) const;

  std::iostream& spool_;
  std::vector<Part> parts_;
  std::vector<Spooled> cases_;
  std::vector<CaseResult> unfinished_;
  RunResults whole_;  // Its own cases are the gaps.
  std::set<std::string> subjects_;
  std::map<Shard, std::map<std::uint64_t, Shard>> works_;  // Each as its first shard.
};

}  // namespace swapgate::reports
