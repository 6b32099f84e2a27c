#include <poll.h>
#include <unistd.h>

#include <algorithm>

#include "support/os/posix/descriptor.hpp"

namespace swapgate::os {

OwnedHandle::~OwnedHandle() {
  if (*this) ::close(descriptor_of(handle_));
}

std::optional<std::size_t> WaitSet::wait(std::chrono::milliseconds timeout) const {
  std::vector<pollfd> watched;
  watched.reserve(handles_.size());
  for (const Handle handle : handles_) watched.push_back({.fd = descriptor_of(handle), .events = POLLIN});
  if (::poll(watched.data(), watched.size(), static_cast<int>(timeout.count())) <= 0) return std::nullopt;
  return std::ranges::find_if(watched, [](const pollfd& each) { return each.revents != 0; }) - watched.begin();
}

}  // namespace swapgate::os
