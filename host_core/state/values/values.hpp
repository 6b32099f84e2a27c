// Saves, restores and lists a module's value. Each follows the shapes, and none needs much stack.
#pragma once

#include <functional>

#include "state/values/description.hpp"
#include "support/os/memory.hpp"

namespace swapgate::values {

// Returns how much of the buffer it filled; if that is too small, the error has no text. An integer member that points
// into `image` is refused.
Result<std::size_t> save(const Description& description, const void* value, std::span<std::byte> buffer,
                         os::AddressRange image = {});

// A value in a checkpoint.
struct Saved {
  const Shapes* shapes = nullptr;  // Null if there is none.
  std::span<const std::byte> bytes;
};

// A pointer that a restore could not set.
struct LostPointer {
  const void* address = nullptr;  // Null if it was in a codec's copy.
  const std::string* place = nullptr;
};

// What a restore has to say.
struct Restored {
  std::vector<std::string> changes;  // In the form of Reason::state_changed.
  std::vector<std::string> stale;    // Members that pointed to an object that is gone.
  std::vector<LostPointer> lost;     // These pointed outside the state.
  std::vector<LostPointer> handles;  // These were in use.
};

// Reads over a fresh value, by names. What would need a guess fails with Failure::needs_migration.
Result<Restored> restore(const Saved& saved, const Description& description, void* value);

// The members among `lost` that are still null.
std::vector<std::string> still_null(const Description& description, const void* value,
                                    std::span<const LostPointer> lost);

// The blocks on the heap that the value owns, as far as each object in them that can be pointed at has a number.
std::vector<os::AddressRange> plain_blocks(const Description& description, const void* value);

// A restore replaces what a fresh value owns on the heap, so a pointer to that which it does not set would dangle.
// The first marks such pointers beforehand, and says whether there are any. The second makes those null that are still
// marked, and returns the place of one, or null.
bool mark_inner_pointers(const Description& description, void* fresh);
const std::string* clear_marked_pointers(const Description& description, void* value);

// Empties the containers deep in the value, innermost first.
void dismantle(const Description& description, void* value);

// One number, text or pointer in a saved value.
struct Leaf {
  std::string path;   // As in "entities[3].brain.Chase.prey". An entry of a map or a set goes by its key.
  std::string place;  // As in "Chase.prey".
  std::string text;   // Of a pointer, the path of its target.
  bool is_bytes = false;
  bool is_folded = false;  // It stands for many elements of a long sequence, and the text is their digest.
  swg_kind kind = 0;       // Of a number, or of the numbers that its bytes hold.
};

// With `stays_folded`, which gets the path of each leaf that could be folded, a large value needs little memory.
Result<std::vector<Leaf>> list(const Saved& saved, const std::function<bool(const std::string&)>& stays_folded = {});

}  // namespace swapgate::values
