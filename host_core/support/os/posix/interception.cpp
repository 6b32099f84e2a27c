#include "support/os/interception.hpp"

#include <atomic>
#include <cerrno>
#include <system_error>

namespace swapgate::os {
namespace {
std::atomic<Interceptor> current_interceptor;
}

void set_interceptor(Interceptor interceptor) { current_interceptor = interceptor; }

bool intercepted(const char* call) {
  const Interceptor interceptor = current_interceptor.load(std::memory_order_relaxed);
  const int error = interceptor != nullptr ? interceptor(call) : 0;
  if (error != 0) errno = error;
  return error != 0;
}

tl::unexpected<Error> failure(std::string_view action, std::string_view subject) {
  const int error = errno;
  return fail(error == ENOENT ? Failure::not_found : Failure::system, "cannot ", action, " ", subject, ": ",
              std::generic_category().message(error));
}

}  // namespace swapgate::os
