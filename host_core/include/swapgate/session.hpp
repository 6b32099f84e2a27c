// Lets `swapgate play --record` keep what an engine's services tell a game, and `swapgate check --session` tell it the
// same again. Both functions are for an extension's functions, on any thread; `host` is their first argument. In any
// other run they change nothing.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <type_traits>

namespace swapgate {
namespace detail {

void record_in_place(void* host, std::string_view name, void* reply, std::size_t size);

}  // namespace detail

// Returns `reply`, or in a check the reply that was recorded under that name at the same point of the same frame.
std::string recorded_bytes(void* host, std::string_view name, std::string reply);

// The same for a plain value, which must hold no pointer and no handle.
template <class Reply>
Reply recorded(void* host, std::string_view name, Reply reply) {
  static_assert(std::is_trivially_copyable_v<Reply> && !std::is_pointer_v<Reply>, "a reply is recorded as its bytes");
  detail::record_in_place(host, name, &reply, sizeof reply);
  return reply;
}

}  // namespace swapgate
