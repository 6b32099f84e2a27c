// What a swap is compared with. Each is timed once per swap, after a frame's sleep, and checks its own result.
#pragma once

#include "entity.hpp"
#include "plain_api.h"
#include "system/files.hpp"
#include "unit.hpp"

namespace swapgate::bench {

// The first word counts frames; each other holds its index.
void verify_words(std::span<const std::uint64_t> words, std::uint64_t frames);

// Save, close, copy, open and restore, then the first frame, all on one thread.
class StopTheWorld {
 public:
  StopTheWorld(os::Path module, std::size_t state_bytes);
  StopTheWorld(const StopTheWorld&) = delete;
  StopTheWorld& operator=(const StopTheWorld&) = delete;
  ~StopTheWorld();

  double swap();

 private:
  void open();

  harness::TemporaryFolder folder_;
  os::Path module_;
  std::vector<std::uint64_t> state_;
  std::vector<std::uint64_t> buffer_;
  std::uint64_t swaps_ = 0;
  void* library_ = nullptr;
  const plain_api* api_ = nullptr;
};

class TwoCopies {
 public:
  explicit TwoCopies(std::size_t bytes) : from_(bytes, 1), buffer_(bytes, 2), to_(bytes, 3) {}
  double copy();

 private:
  std::vector<char> from_, buffer_, to_;
};

// Each field is written to a buffer, and read into a new vector.
class ByHand {
 public:
  explicit ByHand(std::size_t count) : units_(Unit::army(count)), buffer_(count * sizeof(Unit)) {}
  double save_and_load();

 private:
  std::vector<Unit> units_;
  std::vector<char> buffer_;
};

// The same for entities: a pointer is saved as an index, and the old entities are destroyed, as in a swap.
class EntitiesByHand {
 public:
  explicit EntitiesByHand(std::size_t count) : entities_(Entity::crowd(count)), buffer_(count * sizeof(Entity) * 2) {}
  double save_and_load();

 private:
  void save();
  [[nodiscard]] std::vector<Entity> load() const;

  std::vector<Entity> entities_;
  std::vector<char> buffer_;
};

}  // namespace swapgate::bench
