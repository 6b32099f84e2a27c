#pragma once

#include <cstdint>
#include <cstdlib>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include "runtime/blackboard.hpp"

namespace swapgate {

struct Resource {
  std::vector<std::byte> recipe;
  std::unique_ptr<void, decltype(&std::free)> block;  // From calloc, so that a rehearsal never touches most of it.
  std::span<std::byte> bytes;
  std::size_t holders = 0;
  bool written = false;
  bool listed = false;  // On the blackboard, as one that a recovery would not bring back as it is.
};

// The host's resources by stable id. Each goes when its last holder lets go.
class Resources {
 public:
  using ById = std::map<std::uint64_t, Resource>;

  explicit Resources(Blackboard::Page& page) : page_(page) {}

  [[nodiscard]] Resource* find(std::uint64_t id);
  // The resource has one holder.
  void create(const ResourceRecipe& recipe);
  void release(std::uint64_t id) noexcept;
  [[nodiscard]] std::vector<ResourceRecipe> recipes() const;
  // Each resource keeps its address.
  void exchange(ById& others) noexcept { resources_.swap(others); }

  void note_change(std::uint64_t id, Resource& resource) noexcept;
  // From now on only the written ones differ from what a recovery would make.
  void note_checkpoint() noexcept;

 private:
  Blackboard::Page& page_;
  ById resources_;
};

}  // namespace swapgate
