#pragma once

#include <map>

#include "context.hpp"
#include "support/os/memory.hpp"

namespace swapgate {

// Tells a tool what one instance asks of its host, and where it got what it never gave back. Reason has the
// forms. It does nothing unless the play's settings ask for it.
class Journal {
 public:
  Journal(const RuntimeContext& context, GenerationId generation) : context_(context), generation_(generation) {}

  explicit operator bool() const { return context_.settings.keeps_journal != 0; }

  template <class... Parts>
  void note(Reason reason, const Parts&... parts) const noexcept {
    if (*this) context_.notify(Topic::journal, reason, generation_, parts...);
  }
  template <class... Parts>
  void note_call(const Parts&... parts) const noexcept {
    if (*this) note(is_on_frame_thread() ? Reason::frame_call : Reason::job_call, parts...);
  }

  // The rest needs the engine's lock.
  void enter_from(const void* return_address) { caller_ = reinterpret_cast<std::uintptr_t>(return_address) - 1; }
  // The key is a handle's serial number or a block's address.
  void note_gain(std::uint64_t key, const char* what) noexcept;
  void note_release(std::uint64_t key) noexcept { held_.erase(key); }
  void note_leaks(os::AddressRange image) const noexcept;

  // Short, and equal only for equal bytes.
  [[nodiscard]] std::uint64_t digest(const void* bytes, std::size_t size) const noexcept;

 private:
  [[nodiscard]] bool is_on_frame_thread() const noexcept;

  const RuntimeContext& context_;
  GenerationId generation_;
  std::uintptr_t caller_ = 0;
  std::map<std::uint64_t, std::pair<std::uintptr_t, const char*>> held_;
};

}  // namespace swapgate
