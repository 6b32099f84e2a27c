// What a host shows its supervisor in shared memory: heartbeats, a crash record and the newest checkpoint.
// Writing costs no system call, and the content outlives the host. A crashing host may have scribbled on any of it.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "state/checkpoint.hpp"
#include "support/os/crash.hpp"
#include "swapgate/supervisor.hpp"

namespace swapgate {

std::int64_t steady_ns() noexcept;

// One thread's heartbeat.
struct alignas(64) Heartbeat {
  std::atomic<std::uint64_t> beats;
  std::atomic<GenerationId> generation;  // Whose code runs.
  std::atomic<std::int32_t> thread;
  std::atomic<Step> step;
  bool is_timed;
  bool skips_spans;  // For the present frame, so that a flood of frames pushes no reload out of the ring.
  std::atomic<std::uint64_t> spans_made;
  std::atomic<std::uint64_t> spans_taken;  // By the supervisor.
  std::array<Span, 2048> spans;            // The newest, in a ring.

  [[nodiscard]] bool is_half_full() const { return spans_made - spans_taken >= spans.size() / 2; }
};

// Adds its lifetime to a heartbeat that is timed.
class Stopwatch {
 public:
  Stopwatch(Heartbeat& heartbeat, Step step) noexcept
      : heartbeat_(heartbeat), step_(step), begin_ns_(heartbeat.is_timed && !heartbeat.skips_spans ? steady_ns() : 0) {}
  Stopwatch(const Stopwatch&) = delete;
  Stopwatch& operator=(const Stopwatch&) = delete;
  ~Stopwatch();

 private:
  Heartbeat& heartbeat_;
  Step step_;
  std::int64_t begin_ns_;
};

// Says what a heartbeat's thread is doing, for as long as it lives.
class Activity {
 public:
  Activity(Heartbeat& heartbeat, Step step, GenerationId generation) noexcept;
  Activity(const Activity&) = delete;
  Activity& operator=(const Activity&) = delete;
  ~Activity();

 private:
  Stopwatch stopwatch_;
  Heartbeat& heartbeat_;
  Step outer_step_;
  GenerationId outer_generation_;
};

// The shared memory of one host.
class Blackboard {
 public:
  static constexpr std::size_t job_heartbeats = 2;
  static constexpr std::size_t loader_heartbeat = 0;
  static constexpr std::size_t frame_heartbeat = 1;
  static constexpr std::size_t first_job_heartbeat = 2;

  struct Page {
    struct Slot {
      std::atomic<std::uint64_t> size, checksum, frame, author;
    };

    // For a host that is started before there is anything to rehearse.
    struct Standby {
      bool is_ordered;
      std::uint64_t state_bytes;  // To be expected.
      std::int64_t start_ns;      // On the clock that stamps files. 0 if a newer host would have the same libraries.
    };

    PlaySettings settings;
    Standby standby;
    std::array<Heartbeat, first_job_heartbeat + job_heartbeats> heartbeats;
    std::atomic<std::uint64_t> frame;
    std::atomic<GenerationId> active_generation;
    std::atomic<std::uint64_t> arena_bytes;  // Of the running instance.
    std::atomic<std::uint64_t> checkpoints_published;
    std::atomic<std::uint8_t> checkpoint_wanted;  // The supervisor has yet to copy it; periodic ones wait.
    std::atomic<std::uint8_t> leaving;            // The engine has let go of its host, asked to or not.
    std::array<Slot, 2> slots;
    std::atomic<std::uint64_t> changed_resource_count;
    std::array<std::atomic<std::uint64_t>, 64> changed_resources;  // Written to, or newer than the checkpoint.
    std::atomic<std::uint64_t> saved_instance;                     // The address that the module's save was last given.
    std::atomic<std::uint64_t> replies_replayed, replies_lacking;  // Of a session.
    os::CrashRecord crash;
  };

  using Memory = std::array<os::OwnedHandle, 3>;

  static Result<Memory> allocate(std::size_t checkpoint_limit_bytes);
  static Result<Blackboard> attach(const Memory& memory);
  // For a runtime with no supervisor.
  static Result<Blackboard> create(const PlaySettings& settings, std::size_t checkpoint_limit_bytes);

  // For another host, once this one's has ended: a new page, which goes into `memory`, and the same slots. Mapping
  // their pages anew would cost more than filling them.
  [[nodiscard]] Result<Blackboard> with_new_page(Memory& memory) const;
  // In a host that will only rehearse: spares a state of that size its page faults, on the way in and out.
  void prepare_to_rehearse(std::size_t size);

  [[nodiscard]] Page& page() const { return *reinterpret_cast<Page*>(page_.bytes().data()); }
  // The slot that does not hold the newest checkpoint.
  [[nodiscard]] std::span<std::byte> spare_slot() const;
  // Spares a checkpoint of that size its page faults.
  void warm(std::size_t size) const noexcept;
  // Makes the spare slot the newest checkpoint.
  void publish(std::size_t size, std::uint64_t frame, GenerationId author) const noexcept;
  // Unchecked, and good only until the next but one is written.
  [[nodiscard]] std::span<const std::byte> newest() const;
  // The same, for the host itself. Fails if it is damaged.
  [[nodiscard]] Result<std::span<const std::byte>> checked_newest() const;
  // Empty bytes if none was published. Fails if it is damaged.
  [[nodiscard]] Result<Snapshot> copy_newest() const;

 private:
  Result<> map_page(const os::OwnedHandle& memory);
  void set_slot(std::size_t index, os::Mapping mapping);

  os::Mapping page_;
  std::array<std::span<std::byte>, 2> slots_;
  std::array<std::shared_ptr<const os::Mapping>, 2> slot_mappings_;
};

}  // namespace swapgate
