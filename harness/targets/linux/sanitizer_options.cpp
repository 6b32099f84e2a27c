#include "targets/linux/sanitizer_options.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "system/text.hpp"

namespace swapgate::harness {
namespace {

// One runtime reads several of these, and the last has its way even with log_path. So all are treated alike.
constexpr std::array option_variables{"ASAN_OPTIONS", "LSAN_OPTIONS", "MSAN_OPTIONS", "TSAN_OPTIONS", "UBSAN_OPTIONS"};

// With any value, these change only how a report looks or how the runtime sets itself up, or they add a check.
constexpr auto harmless_options = std::to_array<std::string_view>({"allow_addr2line",
                                                                   "check_initialization_order",
                                                                   "color",
                                                                   "demangle",
                                                                   "detect_invalid_pointer_pairs",
                                                                   "disable_coredump",
                                                                   "external_symbolizer_path",
                                                                   "fast_unwind_on_check",
                                                                   "fast_unwind_on_fatal",
                                                                   "fast_unwind_on_malloc",
                                                                   "free_fill_byte",
                                                                   "halt_on_error",
                                                                   "intercept_tls_get_addr",
                                                                   "malloc_fill_byte",
                                                                   "max_free_fill_size",
                                                                   "max_malloc_fill_size",
                                                                   "print_legend",
                                                                   "print_stacktrace",
                                                                   "print_suppressions",
                                                                   "protect_shadow_gap",
                                                                   "report_error_type",
                                                                   "report_objects",
                                                                   "second_deadlock_stack",
                                                                   "strict_init_order",
                                                                   "strict_string_checks",
                                                                   "strip_path_prefix",
                                                                   "symbolize",
                                                                   "symbolize_inline_frames",
                                                                   "unmap_shadow_on_exit",
                                                                   "verbosity",
                                                                   "verify_asan_link_order"});

// An option that hides reports below some value. True counts as 1.
struct BoundedOption {
  std::string_view name;
  int least;
};
constexpr auto bounded_options = std::to_array<BoundedOption>({
    {"alloc_dealloc_mismatch", 1},
    {"detect_container_overflow", 1},
    {"detect_deadlocks", 1},
    {"detect_leaks", 1},
    {"detect_odr_violation", 2},
    {"detect_stack_use_after_return", 1},
    {"history_size", 3},
    {"malloc_context_size", 2},  // LeakSanitizer takes a block with no known caller for reachable.
    {"new_delete_type_mismatch", 1},
    {"quarantine_size_mb", 256},
    {"redzone", 16},
});

bool hides_no_report(std::string_view option) {
  if (!contains(option, "=")) return false;
  const std::string_view name = take_word(option, '=');
  if (std::ranges::count(harmless_options, name) > 0) return true;
  const auto* const bounded = std::ranges::find(bounded_options, name, &BoundedOption::name);
  const int value = option == "true" || option == "yes" ? 1 : parse_number<int>(option).value_or(0);
  return bounded != bounded_options.end() && value >= bounded->least;
}

constexpr std::string_view option_separators = " ,:\n\t\r";

// A value in quotes may hold separators. Nothing if its quote is not closed.
std::optional<std::size_t> end_of_first_option(std::string_view options) {
  const std::size_t plain_end = std::min(options.find_first_of(option_separators), options.size());
  const std::size_t equals = options.substr(0, plain_end).find('=');
  if (equals == std::string_view::npos || equals + 1 == plain_end) return plain_end;
  const char first = options[equals + 1];
  if (first != '"' && first != '\'') return plain_end;
  const std::size_t closing = options.find(first, equals + 2);
  return closing != std::string_view::npos ? std::optional(closing + 1) : std::nullopt;
}

std::string_view value_of_variable(const char* variable) {
  const char* value = std::getenv(variable);
  return value != nullptr ? value : "";
}

}  // namespace

SortedOptions sort_sanitizer_options(std::string_view options) {
  SortedOptions sorted;
  for (;;) {
    options.remove_prefix(std::min(options.find_first_not_of(option_separators), options.size()));
    if (options.empty()) return sorted;
    const std::optional<std::size_t> end = end_of_first_option(options);
    const std::string_view option = options.substr(0, end.value_or(options.size()));
    (end && hides_no_report(option) ? sorted.kept : sorted.dropped).emplace_back(option);
    options.remove_prefix(option.size());
  }
}

void drop_options_that_hide_reports() {
  for (const char* variable : option_variables) {
    const SortedOptions options = sort_sanitizer_options(value_of_variable(variable));
    if (options.dropped.empty()) continue;
    fmt::print(stderr, "swapgate: ignoring {} in {}, since it might hide a sanitizer's report\n",
               fmt::join(options.dropped, " "), variable);
    ::setenv(variable, fmt::format("{}", fmt::join(options.kept, ":")).c_str(), 1);
  }
}

// The user's own options come between the defaults and what the harness depends on.
std::vector<std::string> sanitizer_variables(const Path& log) {
  const char quotation_mark = contains(log.native(), "\"") ? '\'' : '"';
  const bool can_be_quoted = log.native().find(quotation_mark) == std::string::npos;
  const std::string log_path = can_be_quoted ? quotation_mark + log.native() + quotation_mark : "stderr";
  std::vector<std::string> variables;
  variables.reserve(option_variables.size());
  for (const char* variable : option_variables) {
    variables.push_back(fmt::format("{}=print_stacktrace=1:{}:color=never:verify_asan_link_order=0:log_path={}",
                                    variable, value_of_variable(variable), log_path));
  }
  return variables;
}

bool is_sanitizer_variable(std::string_view variable) {
  return std::ranges::count(option_variables, take_word(variable, '=')) > 0;
}

}  // namespace swapgate::harness
