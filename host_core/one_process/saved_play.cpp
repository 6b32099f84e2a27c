#include "one_process/saved_play.hpp"

#include <algorithm>
#include <thread>

namespace swapgate::one_process {

Result<SavedPlay> SavedPlay::claim(const os::Path& store) {
  constexpr std::chrono::milliseconds pause(10);
  for (int tries = 0; tries < 500; ++tries) {
    auto lock = os::try_inheritable_lock(store / "checkpoint.lock");
    if (!lock) return pass_on(lock);
    if (*lock) return SavedPlay(store / "checkpoint", std::move(*lock));
    std::this_thread::sleep_for(pause);
  }
  return fail(Failure::busy, "another game that resumes is using ", os::text_of(store),
              "; give each its own work_folder");
}

void SavedPlay::restore_to(const Blackboard& blackboard) const {
  const std::string text = os::read_file(file_, blackboard.spare_slot().size()).value_or("");
  const auto bytes = std::as_bytes(std::span(text));
  const auto checkpoint = Checkpoint::parse(bytes);
  if (!checkpoint) return;
  std::ranges::copy(bytes, blackboard.spare_slot().begin());
  blackboard.publish(bytes.size(), checkpoint->frame(), 0);
}

// Nobody is left to tell of a failure.
void SavedPlay::save_from(const Blackboard& blackboard) const {
  const auto newest = blackboard.copy_newest();
  if (!newest) return;
  [[maybe_unused]] const auto saved =
      os::replace_file(file_, {reinterpret_cast<const char*>(newest->bytes.data()), newest->bytes.size()});
}

void SavedPlay::discard() const { [[maybe_unused]] const auto removed = os::remove_tree(file_); }

}  // namespace swapgate::one_process
