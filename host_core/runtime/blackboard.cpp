#include "runtime/blackboard.hpp"

#include <chrono>

#include "support/digest.hpp"
#include "support/invariant.hpp"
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
  if (auto made = renew(memory); !made) return pass_on(made);
  for (os::OwnedHandle& slot : std::span(memory).subspan(1)) {
    auto part = os::create_shared_memory("swapgate-checkpoint", checkpoint_limit_bytes);
    if (!part) return pass_on(part);
    slot = std::move(*part);
  }
  return memory;
}

Result<> Blackboard::renew(Memory& memory) {
  return os::create_shared_memory("swapgate-heartbeat", sizeof(Page)).map([&](os::OwnedHandle page) {
    memory[0] = std::move(page);
  });
}

Result<Blackboard> Blackboard::attach(const Memory& memory) {
  Blackboard blackboard;
  for (std::size_t index = 0; index < memory.size(); ++index) {
    auto mapping = os::Mapping::shared(memory[index]);
    if (!mapping) return pass_on(mapping);
    os::Mapping& part = index == 0 ? blackboard.page_ : blackboard.slots_[index - 1];
    part = std::move(*mapping);
  }
  if (blackboard.page_.bytes().size() != sizeof(Page))
    return fail(Failure::wrong_identity, "the supervisor is of another Swapgate version");
  return blackboard;
}

Result<Blackboard> Blackboard::create(const PlaySettings& settings, std::size_t checkpoint_limit_bytes) {
  auto blackboard = allocate(checkpoint_limit_bytes).and_then(attach);
  if (blackboard) blackboard->page().settings = settings;
  return blackboard;
}

std::span<std::byte> Blackboard::spare_slot() const { return slots_[(page().checkpoints_published + 1) % 2].bytes(); }

void Blackboard::warm(std::size_t size) const noexcept {
  for (const os::Mapping& slot : slots_)
    os::touch(slot.bytes().first(std::min(size, slot.bytes().size())), os::Access::write);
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
  const auto room = slots_[index].bytes();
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
  const auto room = slots_[published % 2].bytes();
  const auto bytes = room.first(std::min<std::uint64_t>(slot.size, room.size()));
  Snapshot snapshot{{bytes.begin(), bytes.end()}, slot.frame, slot.author};
  if (checksum(snapshot.bytes, snapshot.frame, snapshot.author) != slot.checksum) return damaged_checkpoint();
  return snapshot;
}

}  // namespace swapgate
