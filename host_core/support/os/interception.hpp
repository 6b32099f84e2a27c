// The headers in this folder are all that the host core knows of an operating system, and a folder beside them, posix/
// or windows/, implements them for one. A call in posix/ whose failure the host core must handle asks here first, so
// that a test can fail any one of them.
#pragma once

#include <string_view>

#include "swapgate/outcome.hpp"

namespace swapgate::os {

// Returns 0 to let the named call go ahead, or the errno with which it fails.
using Interceptor = int (*)(const char* call);
void set_interceptor(Interceptor interceptor);

// True, with errno set, if the call is to fail.
bool intercepted(const char* call);

// "cannot ACTION SUBJECT: " and the system's text for this thread's last error.
tl::unexpected<Error> failure(std::string_view action, std::string_view subject);

}  // namespace swapgate::os
