// What a host shows its supervisor in shared memory: heartbeats, a crash record and the newest checkpoint.
// Writing costs no system call, and the content outlives the host. A crashing host may have scribbled on any of it.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <span>
#include <vector>

#include "swapgate/checkpoint.hpp"
#include "swapgate/os/crash.hpp"
#include "swapgate/outcome.hpp"

namespace swapgate {

std::int64_t steady_ns() noexcept;

// On the frame thread, a span of Step::none is all that the host does at one frame boundary, and one of
// Step::commit is all of a periodic checkpoint.
struct Span {
  Step step = Step::none;
  std::int64_t begin_ns = 0;
  std::int64_t end_ns = 0;
};

// One thread's heartbeat.
struct alignas(64) Lane {
  std::atomic<std::uint64_t> beats;
  std::atomic<GenerationId> generation;  // Whose code runs.
  std::atomic<std::int32_t> thread;
  std::atomic<Step> step;
  bool is_timed;
  std::atomic<std::uint64_t> spans_made;
  std::array<Span, 2048> spans;  // The newest, in a ring.
};

// Adds its lifetime to a lane that is timed.
class Stopwatch {
 public:
  Stopwatch(Lane& lane, Step step) noexcept : lane_(lane), step_(step), begin_ns_(lane.is_timed ? steady_ns() : 0) {}
  Stopwatch(const Stopwatch&) = delete;
  Stopwatch& operator=(const Stopwatch&) = delete;
  ~Stopwatch();

 private:
  Lane& lane_;
  Step step_;
  std::int64_t begin_ns_;
};

// Says what a lane's thread is doing, for as long as it lives.
class Activity {
 public:
  Activity(Lane& lane, Step step, GenerationId generation) noexcept;
  Activity(const Activity&) = delete;
  Activity& operator=(const Activity&) = delete;
  ~Activity();

 private:
  Stopwatch stopwatch_;
  Lane& lane_;
  Step outer_step_;
  GenerationId outer_generation_;
};

enum class Origin : std::uint8_t { fresh, swap, rehearsal, recovery };

struct PlaySettings {
  std::uint32_t play = 1;                          // Marks this host's handles.
  std::uint32_t checkpoint_interval_frames = 600;  // 0: only at swaps.
  std::uint32_t drain_deadline_ms = 1000;          // How long a checkpoint waits for jobs.
  std::uint32_t resident_image_cap = 8;            // Then further swaps need a restart.
  std::uint32_t keeps_journal = 0;  // Not 0: there are notices under Topic::journal, at a cost to each call.
};

struct Snapshot {
  std::vector<std::byte> bytes;
  std::uint64_t frame = 0;
  GenerationId author = 0;
};

class Blackboard {
 public:
  static constexpr std::size_t job_lanes = 2;
  static constexpr std::size_t loader_lane = 0;
  static constexpr std::size_t frame_lane = 1;
  static constexpr std::size_t first_job_lane = 2;

  struct Page {
    struct Slot {
      std::atomic<std::uint64_t> size, checksum, frame, author;
    };

    PlaySettings settings;
    std::array<Lane, first_job_lane + job_lanes> lanes;
    std::atomic<std::uint64_t> frame;
    std::atomic<GenerationId> active_generation;
    std::atomic<std::uint64_t> checkpoints_published;
    std::atomic<std::uint8_t> checkpoint_wanted;  // The supervisor has yet to copy it; periodic ones wait.
    std::atomic<std::uint8_t> leaving;            // The engine has let go of its host, asked to or not.
    std::array<Slot, 2> slots;
    std::atomic<std::uint64_t> changed_resource_count;
    std::array<std::atomic<std::uint64_t>, 64> changed_resources;  // Written to, or newer than the checkpoint.
    os::CrashRecord crash;
  };

  using Descriptors = std::array<os::Descriptor, 3>;

  static Result<Descriptors> allocate(std::size_t checkpoint_limit_bytes);
  static Result<Blackboard> attach(const Descriptors& memory);
  // For a runtime with no supervisor.
  static Result<Blackboard> create(const PlaySettings& settings,
                                   std::size_t checkpoint_limit_bytes = default_checkpoint_limit_bytes);

  [[nodiscard]] Page& page() const { return *reinterpret_cast<Page*>(page_.bytes().data()); }
  // The slot that does not hold the newest checkpoint.
  [[nodiscard]] std::span<std::byte> spare_slot() const;
  // Spares a checkpoint of that size its page faults.
  void warm(std::size_t size) const noexcept;
  // Makes the spare slot the newest checkpoint.
  void publish(std::size_t size, std::uint64_t frame, GenerationId author) const noexcept;
  // Empty bytes if none was published. Fails if it is damaged.
  [[nodiscard]] Result<Snapshot> copy_newest() const;

 private:
  os::Mapping page_;
  std::array<os::Mapping, 2> slots_;
};

}  // namespace swapgate
