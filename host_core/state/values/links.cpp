#include "links.hpp"

#include <algorithm>
#include <array>

#include "stream.hpp"

namespace swapgate::values {
namespace {

void point(std::byte* pointer, const void* address) {
  std::memcpy(pointer, static_cast<const void*>(&address), sizeof address);
}

tl::unexpected<Error> points_at_another_type(const std::string& place, const Layout& object) {
  return fail(Failure::needs_migration, place, " can no longer point at its object, which is now a ",
              object.shape->name);
}

}  // namespace

Links::~Links() {
  for (; !staged_.empty(); staged_.pop_back()) {
    if (staged_.back().entries != nullptr) staged_.back().layout->access.commit(nullptr, staged_.back().entries, 0);
  }
  for (auto& [layout, owner] : spare_owners_) layout->access.make(static_cast<void*>(owner.data()), 0, 0);
}

void Links::add_targets(const Layout* layout, const Spot& first, std::uint64_t count) {
  const Targets run{first.value, layout, target_count_ + 1, static_cast<std::uint32_t>(count), first.is_in_copy};
  targets_.push_back(run);
  target_count_ += run.count;
  if (run.count > longest_run_.count && layout != nullptr && !run.is_in_copy) longest_run_ = run;
}

void Links::add_pointer(const Layout& layout, const Spot& spot, std::uint32_t word) {
  const bool is_watcher = layout.shape->kind == SWG_WEAK;
  const std::uint32_t position = word - longest_run_.first_number;
  const auto offset =
      position < longest_run_.count && !is_watcher ? longest_run_.layout->offset_of(layout.target) : std::nullopt;
  if (offset) return point(spot.value, longest_run_.first + (position * longest_run_.layout->shape->size) + *offset);
  if (is_watcher) {
    layout.access.make(spot.value, 0, 0);
  } else {
    point(spot.value, nullptr);
  }
  if (word == 0) return;
  if (word == gone) return note_stale(*spot.place);
  if (word == outside) return restored.lost.push_back({spot.is_in_copy ? nullptr : spot.value, spot.place});
  if (is_watcher) return watchers_.push_back({&layout, spot, word});
  pointers_.push_back({spot.value, spot.place, word, layout.target, spot.is_in_copy});
}

std::vector<const void*> Links::stage(const Layout& layout, const Spot& spot, std::uint64_t count,
                                      std::uint64_t capacity) {
  std::vector<const void*> addresses(count * std::max<std::size_t>(layout.shape->members.size(), 1));
  Staged& staged = staged_.emplace_back(Staged{&layout, spot, capacity, nullptr});
  staged.entries = layout.access.stage(nullptr, count, addresses.data());
  return addresses;
}

std::byte* Links::spare_owner(const Layout& layout) {
  auto& [unused, words] =
      spare_owners_.emplace_back(&layout, std::vector<void*>((layout.shape->size / sizeof(void*)) + 1));
  return reinterpret_cast<std::byte*>(words.data());
}

Result<> Links::share(const SharedObject& object, const Layout& layout, const Spot& spot) {
  const auto offset = object.layout->offset_of(layout.target);
  if (!offset) return points_at_another_type(*spot.place, *object.layout);
  std::array<void*, 2> words{};
  object.owner_layout->access.lend(object.owner, static_cast<void*>(words.data()));
  layout.access.borrow(spot.value, static_cast<void*>(words.data()), object.address + *offset);
  return {};
}

Result<> Links::set_pointers() {
  if (pointers_.empty()) return {};
  std::vector<std::uint32_t> run_of;  // By number, less one.
  run_of.reserve(target_count_);
  for (std::uint32_t position = 0; const Targets& run : targets_) run_of.insert(run_of.end(), run.count, position++);
  for (const Pointer& pointer : pointers_) {
    if (pointer.word > run_of.size()) return fail(Failure::damaged, "the checkpoint is damaged");
    if (auto done = set(pointer, targets_[run_of[pointer.word - 1]]); !done) return done;
  }
  return {};
}

Result<> Links::set(const Pointer& pointer, const Targets& run) {
  if (run.layout == nullptr) {
    note_stale(*pointer.place);
    return {};
  }
  if (run.is_in_copy && !pointer.is_in_copy)
    return fail(Failure::needs_migration, *pointer.place, " points into a member that a migration or a codec replaces");
  const auto offset = run.layout->offset_of(pointer.target);
  if (!offset) return points_at_another_type(*pointer.place, *run.layout);
  point(pointer.value, run.first + ((pointer.word - run.first_number) * run.layout->shape->size) + *offset);
  return {};
}

void Links::note_stale(const std::string& place) {
  if (std::ranges::count(restored.stale, place) == 0) restored.stale.push_back(place);
}

// What was staged last lies in what was staged before, so it goes in first.
Result<> Links::finish() {
  if (auto done = set_pointers(); !done) return done;
  for (const Watcher& watcher : watchers_) {
    const SharedObject* object = shared(watcher.word);
    if (object == nullptr) return fail(Failure::damaged, "the checkpoint is damaged");
    if (object->layout == nullptr) note_stale(*watcher.spot.place);
    if (auto done = object->layout != nullptr ? share(*object, *watcher.layout, watcher.spot) : Result<>(); !done)
      return done;
  }
  while (!staged_.empty()) {
    const Staged staged = staged_.back();
    staged_.pop_back();
    if (staged.layout->access.commit(staged.spot.value, staged.entries, staged.capacity) == 0) {
      return fail(Failure::needs_migration, "keys of ", *staged.spot.place,
                  " would be equal, as pointers are that come back null, and entries would be lost");
    }
  }
  return {};
}

}  // namespace swapgate::values
