// What the two libraries behind reloader.h have in common.
#pragma once

#include "swapgate/reloader.h"
#include "swapgate/runtime.hpp"

namespace swapgate {

// It has no on_notice.
Result<RuntimeOptions> runtime_options_in(const swg_reloader_options& options);
// Of an open: into `reason`, or to stderr if that is null.
void tell_failure(const Error& error, swg_reason* reason);

}  // namespace swapgate
