#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>

#include "swapgate/os/process.hpp"
#include "system_call.hpp"

namespace swapgate::os {
namespace {

Result<Ends> socket_pair(int type) {
  std::array<int, 2> ends{};
  if (system_call("socketpair", [&] { return ::socketpair(AF_UNIX, type | SOCK_CLOEXEC, 0, ends.data()); }) != 0) {
    return failure("create", "a channel");
  }
  return Ends{Descriptor(ends[0]), Descriptor(ends[1])};
}

int flags_for(Blocking blocking) { return blocking == Blocking::yes ? 0 : MSG_DONTWAIT; }

}  // namespace

Result<Ends> packet_channel() { return socket_pair(SOCK_SEQPACKET); }
Result<Ends> stream_channel() { return socket_pair(SOCK_STREAM); }

Result<> send(int channel, std::string_view bytes, Blocking blocking) {
  while (!bytes.empty()) {
    const ssize_t count = system_call(
        "send", [&] { return ::send(channel, bytes.data(), bytes.size(), MSG_NOSIGNAL | flags_for(blocking)); });
    if (count < 0) return failure("send on", "a channel");
    bytes.remove_prefix(static_cast<std::size_t>(count));
  }
  return {};
}

Result<std::optional<std::size_t>> receive(int channel, std::span<char> buffer, Blocking blocking) {
  const auto read = [&] { return ::recv(channel, buffer.data(), buffer.size(), flags_for(blocking)); };
  ssize_t count = system_call("receive", read);
  // A peer that ends with unread input causes this error once, ahead of what it had sent.
  if (count < 0 && errno == ECONNRESET) count = system_call("receive", read);
  if (count >= 0) return static_cast<std::size_t>(count);
  if (errno == EAGAIN) return std::nullopt;
  return failure("receive on", "a channel");
}

void stop_receiving(int channel) { ::shutdown(channel, SHUT_RD); }

Result<Descriptor> inherit_packet_channel(int number) {
  int type = 0;
  socklen_t size = sizeof type;
  if (system_call("getsockopt", [&] { return ::getsockopt(number, SOL_SOCKET, SO_TYPE, &type, &size); }) != 0 ||
      type != SOCK_SEQPACKET) {
    return fail("descriptor ", number, " is no packet channel");
  }
  ::fcntl(number, F_SETFD, FD_CLOEXEC);
  return Descriptor(number);
}

bool wait_writable(int descriptor, std::chrono::milliseconds timeout) {
  pollfd watched{descriptor, POLLOUT, 0};
  return ::poll(&watched, 1, static_cast<int>(timeout.count())) > 0;
}

std::optional<std::size_t> wait_readable(std::span<const int> descriptors, std::chrono::milliseconds timeout) {
  std::vector<pollfd> watched;
  for (const int descriptor : descriptors) watched.push_back({descriptor, POLLIN, 0});
  if (::poll(watched.data(), watched.size(), static_cast<int>(timeout.count())) <= 0) return std::nullopt;
  return std::ranges::find_if(watched, [](const pollfd& each) { return each.revents != 0; }) - watched.begin();
}

}  // namespace swapgate::os
