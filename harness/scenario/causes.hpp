// What can be wrong with a reloader, in its author's terms. Each finding of the gate is put down to one of these.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "swapgate/reports/results.hpp"

namespace swapgate::harness {

enum class Cause : std::uint8_t {
  layout_misread,
  state_cut_short,
  state_reset,
  state_rewound,
  state_damaged,
  rollback_inexact,
  pointer_kept,
  old_code_runs,
  change_missed,
  failure_ignored,
  wrong_generation,
  mapped_file_changed,
  partial_file,
  unfit_library,
  closes_first,
  crash_untried,
  crash_in_play,
  crash_in_loader,
  stack_overflow,
  module_exits,
  frame_error,
  unloaded_in_use,
  linker_layout,
  reload_fails,
  recovery_wrong,
  hang_untried,
  hang_in_play,
  build_hangs,
  lock_held,
  stuck_after_failure,
  good_module_refused,
  frames_lost,
  frames_out_of_turn,
  refusal_unclear,
  teardown_order,
  service_misused,
  store_unsafe,
  builds_overlap,
  editing_wrong,
  watcher_wrong,
  expectation_missed,
  sanitizer_report,
  image_stays,
  files_left,
  descriptors_leak,
  threads_leak,
  memory_leak,
  processes_left,
  module_leak,
};

// One defect, and its cure.
struct CauseText {
  Cause cause;
  std::string_view name;
  reports::Harm harm;  // Unless a finding's symptom says otherwise.
  std::string_view summary;
  std::string_view cure;
};

std::span<const CauseText> cause_texts();
const CauseText& text_of(Cause cause);

}  // namespace swapgate::harness
