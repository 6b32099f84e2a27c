#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>

#include "support/os/process.hpp"
#include "system_call.hpp"

namespace swapgate::os {
namespace {

Result<Ends> socket_pair(int type) {
  std::array<int, 2> ends{};
  if (system_call("socketpair", [&] { return ::socketpair(AF_UNIX, type | SOCK_CLOEXEC, 0, ends.data()); }) != 0) {
    return failure("create", "a channel");
  }
  return Ends{own(ends[0]), own(ends[1])};
}

int flags_for(Blocking blocking) { return blocking == Blocking::yes ? 0 : MSG_DONTWAIT; }

}  // namespace

Result<Ends> packet_channel() { return socket_pair(SOCK_SEQPACKET); }
Result<Ends> stream_channel() { return socket_pair(SOCK_STREAM); }

Result<> send(Handle channel, std::string_view bytes, Blocking blocking) {
  while (!bytes.empty()) {
    const ssize_t count = system_call("send", [&] {
      return ::send(descriptor_of(channel), bytes.data(), bytes.size(), MSG_NOSIGNAL | flags_for(blocking));
    });
    if (count < 0) return failure("send on", "a channel");
    bytes.remove_prefix(static_cast<std::size_t>(count));
  }
  return {};
}

Result<std::optional<std::size_t>> receive(Handle channel, std::span<char> buffer, Blocking blocking) {
  const auto read = [&] { return ::recv(descriptor_of(channel), buffer.data(), buffer.size(), flags_for(blocking)); };
  ssize_t count = system_call("receive", read);
  // A peer that ends with unread input causes this error once, ahead of what it had sent.
  if (count < 0 && errno == ECONNRESET) count = system_call("receive", read);
  if (count >= 0) return static_cast<std::size_t>(count);
  if (errno == EAGAIN) return std::nullopt;
  return failure("receive on", "a channel");
}

void stop_receiving(Handle channel) { ::shutdown(descriptor_of(channel), SHUT_RD); }

bool wait_writable(Handle channel, std::chrono::milliseconds timeout) {
  pollfd watched{.fd = descriptor_of(channel), .events = POLLOUT};
  return ::poll(&watched, 1, static_cast<int>(timeout.count())) > 0;
}

OwnedHandle take_passed_handle(std::size_t position) {
  const int descriptor = passed_descriptor(position);
  ::fcntl(descriptor, F_SETFD, FD_CLOEXEC);
  return own(descriptor);
}

bool was_passed_a_packet_channel(std::size_t position) {
  const int descriptor = passed_descriptor(position);
  int type = 0;
  socklen_t size = sizeof type;
  return system_call("getsockopt", [&] { return ::getsockopt(descriptor, SOL_SOCKET, SO_TYPE, &type, &size); }) == 0 &&
         type == SOCK_SEQPACKET;
}

}  // namespace swapgate::os
