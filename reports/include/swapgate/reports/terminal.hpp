// Results as they come: a progress bar on a terminal, a plain line each elsewhere.
#pragma once

#include <cstdio>

#include "swapgate/reports/overview.hpp"

namespace swapgate::reports {

class Terminal {
 public:
  struct Style {
    bool progress_bar = false;
    bool colour = false;
    bool lists_passes = true;

    // Plain unless it is a terminal, and by the variables CI and NO_COLOR.
    static Style of(std::FILE* out);
  };

  Terminal(std::FILE* out, Style style, std::size_t total) : out_(out), style_(style), total_(total) {}

  void show(const CaseResult& result);
  // One screen: what holds, the causes, what could not be checked, and what would unlock the skipped scenarios.
  void conclude(const Report& report);
  void conclude(const RunResults& results) { conclude(Report(results)); }

 private:
  [[nodiscard]] std::string headline(const CaseResult& result) const;
  void print(std::string_view text);

  std::FILE* out_;
  Style style_;
  std::size_t total_;  // 0 if unknown.
  std::size_t done_ = 0;
};

}  // namespace swapgate::reports
