// What a restore can do only once every object is in its place: set the pointers, and fill the containers whose keys
// or codecs may need them.
#pragma once

#include "plan.hpp"
#include "values.hpp"

namespace swapgate::values {

// Where a value is being read to.
struct Spot {
  std::byte* value = nullptr;  // Null if it is passed over.
  const std::string* place = nullptr;
  bool is_in_copy = false;  // It is part of what a codec or a migration gets, and goes afterwards.
};

// An object with shared owners.
struct SharedObject {
  const Shape* from = nullptr;
  const Layout* layout = nullptr;  // Null if it was passed over.
  std::byte* address = nullptr;
  const Layout* owner_layout = nullptr;
  void* owner = nullptr;
};

class Links {
 public:
  Links() = default;
  Links(const Links&) = delete;
  Links& operator=(const Links&) = delete;
  // Frees what was never committed.
  ~Links();

  // In the order of the checkpoint.
  void add_targets(const Layout* layout, const Spot& first, std::uint64_t count);
  void add_shared(const SharedObject& object) { shared_.push_back(object); }
  // Null if there is none of that number.
  [[nodiscard]] const SharedObject* shared(std::uint32_t number) const {
    return number - 1 < shared_.size() ? &shared_[number - 1] : nullptr;
  }
  [[nodiscard]] std::uint32_t shared_count() const { return static_cast<std::uint32_t>(shared_.size()); }

  // Of a pointer or a watcher, which may be null until `finish`.
  void add_pointer(const Layout& layout, const Spot& spot, std::uint32_t word);
  // Returns the addresses of the parts.
  std::vector<const void*> stage(const Layout& layout, const Spot& spot, std::uint64_t count, std::uint64_t capacity);
  // An empty owner that lives as long as this object.
  std::byte* spare_owner(const Layout& layout);
  // Makes the owner or watcher at `spot` one of the object's. Fails if its type has changed so that it cannot.
  static Result<> share(const SharedObject& object, const Layout& layout, const Spot& spot);

  Result<> finish();

  Restored restored;

 private:
  struct Targets {
    std::byte* first;
    const Layout* layout;
    std::uint32_t first_number;
    std::uint32_t count;
    bool is_in_copy;
  };
  struct Pointer {
    std::byte* value;
    const std::string* place;
    std::uint32_t word;
    TargetIndex target;
    bool is_in_copy;
  };
  struct Watcher {
    const Layout* layout;
    Spot spot;
    std::uint32_t word;
  };
  struct Staged {
    const Layout* layout;
    Spot spot;
    std::uint64_t capacity;
    void* entries;
  };

  Result<> set_pointers();
  Result<> set(const Pointer& pointer, const Targets& run);
  void note_stale(const std::string& place);

  std::vector<Targets> targets_;
  Targets longest_run_{};  // Most pointers lead there, and are set at once.
  std::uint32_t target_count_ = 0;
  std::vector<SharedObject> shared_;
  std::vector<Pointer> pointers_;
  std::vector<Watcher> watchers_;
  std::vector<Staged> staged_;
  std::vector<std::pair<const Layout*, std::vector<void*>>> spare_owners_;
};

}  // namespace swapgate::values
