#include "journal.hpp"

#include "support/digest.hpp"
#include "support/os/process.hpp"

namespace swapgate {

void Journal::note_gain(std::uint64_t key, const char* what) noexcept {
  try {
    if (*this) held_[key] = {caller_, what};
  } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): a leak is still reported, without its line.
  }
}

void Journal::note_leaks(os::AddressRange image) const noexcept {
  for (const auto& [key, held] : held_)
    note(Reason::not_given_back, image.contains(held.first) ? held.first - image.begin : 0, " ", held.second);
}

std::uint64_t Journal::digest(const void* bytes, std::size_t size) const noexcept {
  return *this ? digest_of(bytes, size) : 0;
}

bool Journal::is_on_frame_thread() const noexcept { return context_.frame_heartbeat().thread == os::thread_id(); }

}  // namespace swapgate
