#include "subjects/host_core/lease_holder.hpp"

#include <unistd.h>

#include <array>

#include "swapgate/supervisor.hpp"

namespace swapgate::harness {

Result<LeaseHolder> start_lease_holder(const os::Path& store, GenerationId generation, bool forks) {
  auto channel = os::packet_channel();
  if (!channel) return pass_on(channel);
  auto child = os::Child::spawn(
      {.arguments = {"/proc/self/exe", "--hold", store, concat(generation), forks ? "forking" : "plain"},
       .passed = {channel->theirs.get()}});
  if (!child) return pass_on(child);
  channel->theirs = {};
  std::array<char, 64> ids{};
  const std::size_t size = os::receive(channel->ours.get(), ids, os::Blocking::yes).value_or(0).value_or(0);
  if (size == 0) return fail("the holder got no lease");
  return LeaseHolder{std::move(*child), {ids.data(), size}};
}

int hold_lease(const char* store, const char* generation, std::string_view manner) {
  const auto lease = lease_generation(store, std::stoull(generation));
  const os::OwnedHandle channel = os::take_passed_handle(0);
  if (!lease) return 1;
  const int child = manner == "forking" ? ::fork() : -1;
  const std::string ids = concat(::getpid(), child > 0 ? concat(" ", child) : "");
  if (child != 0 && !os::send(channel.get(), ids, os::Blocking::yes)) return 1;
  for (;;) ::pause();
}

}  // namespace swapgate::harness
