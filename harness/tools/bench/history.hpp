// The file of earlier measurements: one run on each line, so that version control can merge it.
#pragma once

#include "swapgate/reports/latency.hpp"
#include "swapgate/reports/results.hpp"

namespace swapgate::harness {

struct HistoryRequest {
  std::string measurements;  // A bench.json, or its folder.
  std::string history;
  std::string commit;   // By default git's HEAD.
  std::string machine;  // By default the processor and its cores.
  std::string page;
};

reports::ExitCode record_run(const HistoryRequest& request);
reports::ExitCode gate_run(const HistoryRequest& request);
reports::ExitCode draw_dashboard(const HistoryRequest& request);
reports::ExitCode print_for_bencher(const HistoryRequest& request);

}  // namespace swapgate::harness
