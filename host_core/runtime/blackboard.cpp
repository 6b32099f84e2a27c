#include "runtime/blackboard.hpp"

#include <algorithm>
#include <chrono>

#include "support/digest.hpp"
#include "support/invariant.hpp"
#include "support/os/block.hpp"
#include "support/os/process.hpp"

namespace swapgate {
namespace {

// One thread writes a heartbeat, so no atomic read-modify-write is needed.
void show(Heartbeat& heartbeat, Step step, GenerationId generation) noexcept {
  heartbeat.generation.store(generation, std::memory_order_relaxed);
  heartbeat.step.store(step, std::memory_order_relaxed);
  heartbeat.beats.store(heartbeat.beats.load(std::memory_order_relaxed) + 1, std::memory_order_release);
}

std::uint64_t checksum(std::span<const std::byte> bytes, std::uint64_t frame, GenerationId author) {
  const std::array parts{digest_of(bytes.data(), bytes.size()), frame, author};
  return digest_of(parts.data(), sizeof parts);
}

Result<os::OwnedHandle> allocate_page() {
  return os::create_shared_memory("swapgate-heartbeat", sizeof(Blackboard::Page));
}

tl::unexpected<Error> damaged_checkpoint() { return fail(Failure::damaged, "the host's newest checkpoint is damaged"); }

}  // namespace

Activity::Activity(Heartbeat& heartbeat, Step step, GenerationId generation) noexcept
    : stopwatch_(heartbeat, step),
      heartbeat_(heartbeat),
      outer_step_(heartbeat.step),
      outer_generation_(heartbeat.generation) {
  heartbeat.thread.store(os::thread_id(), std::memory_order_relaxed);
  show(heartbeat, step, generation);
}

Activity::~Activity() { show(heartbeat_, outer_step_, outer_generation_); }

std::int64_t steady_ns() noexcept {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

Stopwatch::~Stopwatch() {
  if (begin_ns_ == 0) return;
  const std::uint64_t count = heartbeat_.spans_made.load(std::memory_order_relaxed);
  heartbeat_.spans[count % heartbeat_.spans.size()] = {step_, begin_ns_, steady_ns()};
  heartbeat_.spans_made.store(count + 1, std::memory_order_release);
}

Result<Blackboard::Memory> Blackboard::allocate(std::size_t checkpoint_limit_bytes) {
  Memory memory;
  for (std::size_t index = 0; index < memory.size(); ++index) {
    auto part = index == 0 ? allocate_page() : os::create_shared_memory("swapgate-checkpoint", checkpoint_limit_bytes);
    if (!part) return pass_on(part);
    memory[index] = std::move(*part);
  }
  return memory;
}

Result<Blackboard> Blackboard::attach(const Memory& memory) {
  Blackboard blackboard;
  if (auto mapped = blackboard.map_page(memory[0]); !mapped) return pass_on(mapped);
  for (std::size_t index = 0; index < blackboard.slots_.size(); ++index) {
    auto mapping = os::Mapping::shared(memory[index + 1]);
    if (!mapping) return pass_on(mapping);
    blackboard.set_slot(index, std::move(*mapping));
  }
  return blackboard;
}

Result<Blackboard> Blackboard::with_new_page(Memory& memory) const {
  auto page = allocate_page();
  if (!page) return pass_on(page);
  memory[0] = std::move(*page);
  Blackboard blackboard;
  blackboard.slots_ = slots_;
  blackboard.slot_mappings_ = slot_mappings_;
  return blackboard.map_page(memory[0]).map([&] { return std::move(blackboard); });
}

Result<> Blackboard::map_page(const os::OwnedHandle& memory) {
  auto mapping = os::Mapping::shared(memory);
  if (!mapping) return pass_on(mapping);
  if (mapping->bytes().size() != sizeof(Page))
    return fail(Failure::wrong_identity, "the supervisor is of another Swapgate version");
  page_ = std::move(*mapping);
  return {};
}

void Blackboard::set_slot(std::size_t index, os::Mapping mapping) {
  slot_mappings_[index] = std::make_shared<const os::Mapping>(std::move(mapping));
  slots_[index] = slot_mappings_[index]->bytes();
}

// The state comes in slot 1. Nobody else reads what a rehearsal saves in slot 0, so that can have huge pages.
void Blackboard::prepare_to_rehearse(std::size_t size) {
  size = std::min(size, slots_[0].size());
  os::touch(slots_[1].first(size), os::Access::read);
  auto own = os::Mapping::anonymous(slots_[0].size());
  if (!own) return;
  os::prefer_huge_pages(own->bytes());
  os::touch(own->bytes().first(size), os::Access::write);
  set_slot(0, std::move(*own));
}

Result<Blackboard> Blackboard::create(const PlaySettings& settings, std::size_t checkpoint_limit_bytes) {
  auto blackboard = allocate(checkpoint_limit_bytes).and_then(attach);
  if (blackboard) blackboard->page().settings = settings;
  return blackboard;
}

std::span<std::byte> Blackboard::spare_slot() const { return slots_[(page().checkpoints_published + 1) % 2]; }

void Blackboard::warm(std::size_t size) const noexcept {
  for (const std::span<std::byte> slot : slots_) os::touch(slot.first(std::min(size, slot.size())), os::Access::write);
}

void Blackboard::publish(std::size_t size, std::uint64_t frame, GenerationId author) const noexcept {
  invariant(size <= spare_slot().size(), "a checkpoint fits its slot");
  Page::Slot& slot = page().slots[(page().checkpoints_published + 1) % 2];
  slot.size = size;
  slot.frame = frame;
  slot.author = author;
  slot.checksum = checksum(spare_slot().first(size), frame, author);
  ++page().checkpoints_published;
}

std::span<const std::byte> Blackboard::newest() const {
  const std::size_t index = page().checkpoints_published % 2;
  const auto room = slots_[index];
  return room.first(std::min<std::uint64_t>(page().slots[index].size, room.size()));
}

Result<std::span<const std::byte>> Blackboard::checked_newest() const {
  const std::uint64_t published = page().checkpoints_published;
  if (published == 0) return {};
  os::touch(newest(), os::Access::read);
  const Page::Slot& slot = page().slots[published % 2];
  if (checksum(newest(), slot.frame, slot.author) != slot.checksum) return damaged_checkpoint();
  return newest();
}

Result<Snapshot> Blackboard::copy_newest() const {
  const std::uint64_t published = page().checkpoints_published;
  if (published == 0) return Snapshot{};
  const Page::Slot& slot = page().slots[published % 2];
  const auto room = slots_[published % 2];
  const auto bytes = room.first(std::min<std::uint64_t>(slot.size, room.size()));
  Snapshot snapshot{.frame = slot.frame, .author = slot.author};
  snapshot.bytes.reserve(bytes.size());
  if (bytes.size() >= 2 * os::huge_page_bytes) os::prefer_huge_pages({snapshot.bytes.data(), bytes.size()});
  snapshot.bytes.assign(bytes.begin(), bytes.end());
  if (checksum(snapshot.bytes, snapshot.frame, snapshot.author) != slot.checksum) return damaged_checkpoint();
  return snapshot;
}

}  // namespace swapgate
