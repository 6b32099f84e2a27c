#include "reloader/c_options.hpp"

#include <cstdio>
#include <span>

namespace swapgate {

Result<RuntimeOptions> runtime_options_in(const swg_reloader_options& options) {
  if (options.tables == nullptr && options.table_count > 0)
    return fail(Failure::invalid_request, "the options have a table_count, and no tables");
  if (options.tables != nullptr && options.table_count == 0)
    return fail(Failure::invalid_request, "the options have tables, and no table_count");
  RuntimeOptions runtime;
  if (options.frame_seconds > 0) runtime.frame_seconds = options.frame_seconds;
  for (const swg_table& table : std::span(options.tables, options.table_count)) {
    if (table.id == nullptr || table.functions == nullptr || table.size == 0)
      return fail(Failure::invalid_request, "each table needs an id, its functions and their size");
    runtime.extensions.push_back({.id = table.id,
                                  .table = table.functions,
                                  .size = table.size,
                                  .has_staging_rule = table.has_staging_rule,
                                  .context = table.context});
  }
  return runtime;
}

void tell_failure(const Error& error, swg_reason* reason) {
  if (reason != nullptr) {
    swg_fail(reason, error.message.c_str());
  } else {
    std::fprintf(stderr, "swapgate: %s\n", error.message.c_str());
  }
}

}  // namespace swapgate

bool swg_is_live(void* host) { return swapgate::caller_of(host).phase == swapgate::Phase::active; }

void* swg_context_of(void* host, const char* id) { return swapgate::context_of(host, id); }
