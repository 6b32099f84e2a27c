#pragma once

#include <map>
#include <memory>

#include "arena.hpp"
#include "context.hpp"
#include "journal.hpp"
#include "support/os/clock.hpp"
#include "swapgate/services.h"

namespace swapgate {

// The services of one instance, and everything that it has got from them.
class InstanceServices {
 public:
  InstanceServices(RuntimeContext& context, GenerationId generation);
  InstanceServices(const InstanceServices&) = delete;
  InstanceServices& operator=(const InstanceServices&) = delete;

  [[nodiscard]] const swg_services* table() const { return &table_; }
  [[nodiscard]] Caller caller() const { return {instance_, generation_, phase_, origin_}; }
  // The first service that was denied while staging, or null.
  [[nodiscard]] const char* violation() const { return violation_; }

  void* context_of(std::string_view id);
  [[nodiscard]] const Journal& journal() const { return journal_; }
  template <class... Parts>
  void note_call(const Parts&... parts) const noexcept {
    if (phase_ == Phase::active) journal_.note_call(parts...);
  }

  void begin_staging(Origin origin) { origin_ = origin; }
  // It outlives the instance.
  void describe_value(const values::Description* description) { description_ = description; }
  void commit() noexcept;
  void begin_retiring(bool has_successor) noexcept;
  // Takes back whatever is left. That is a leak only if the instance had its chance to let go.
  void end(bool was_destroyed) noexcept;
  // From now on calls are denied without touching the engine, which may be gone.
  void fall_silent() noexcept;
  void run_callbacks(std::uint64_t frame) noexcept;
  void share_arena_size() noexcept;

 private:
  struct HeldResource {
    std::uint64_t id;
  };
  struct Callback {
    swg_task task;
    void* user;
    std::uint32_t period_frames;
  };
  using HeldJob = std::shared_ptr<Job>;
  // By serial number, which is never used twice.
  template <class Held>
  using Table = std::map<std::uint64_t, Held>;

  template <auto Service, class... Arguments>
  static swg_status serve(void* host, Arguments... arguments) noexcept;
  template <auto Service, class... Arguments>
  static swg_status serve_for(const void* caller, void* host, Arguments... arguments) noexcept;
  static void serve_log(void* host, const char* text) noexcept;
  static void* serve_allocate(void* host, std::size_t size) noexcept;
  static void serve_release(void* host, void* block) noexcept;
  static swg_status serve_job_wait(void* host, swg_handle job) noexcept;
  static swg_occasion serve_occasion(void* host) noexcept;
  static swg_status serve_dismantle(void* host, void* value) noexcept;

  swg_status allocate(std::size_t size, void** block);
  swg_status release(void* block);
  swg_status resource_create(std::uint64_t id, std::size_t size, const void* recipe, std::size_t recipe_size,
                             swg_handle* resource);
  swg_status resource_acquire(std::uint64_t id, swg_handle* resource);
  swg_status resource_read(swg_handle resource, std::size_t offset, void* bytes, std::size_t size);
  swg_status resource_write(swg_handle resource, std::size_t offset, const void* bytes, std::size_t size);
  swg_status resource_release(swg_handle resource);
  swg_status callback_register(swg_task callback, void* user, std::uint32_t period_frames, swg_handle* registration);
  swg_status callback_unregister(swg_handle registration);
  swg_status job_start(swg_task work, void* user, swg_handle* job);
  swg_status job_take(swg_handle handle, HeldJob* job);
  swg_status extension(const char* id, std::uint32_t size, const void** table);

  template <class Held>
  swg_handle hold(Table<Held>& table, Held held);
  template <class Held>
  Held* find(Table<Held>& table, swg_handle handle);
  swg_status deny(const char* what);
  bool reject_if_retired() noexcept;

  RuntimeContext& context_;
  const GenerationId generation_;
  const std::uint32_t instance_;
  Origin origin_ = Origin::fresh;
  const values::Description* description_ = nullptr;
  std::atomic<swg_occasion> ending_ = 0;  // Once it retires.
  std::atomic<Phase> phase_ = Phase::staging;
  std::atomic<const char*> violation_ = nullptr;
  std::atomic<bool> late_call_reported_ = false;
  swg_services table_;
  Journal journal_;
  Arena arena_;
  // It starts from the clock, since the numbers of plays and instances start anew under each supervisor.
  std::uint64_t last_serial_ = static_cast<std::uint64_t>(os::precise_clock_ns());
  Table<HeldResource> resources_;
  Table<Callback> callbacks_;
  Table<HeldJob> jobs_;
  JobList staged_jobs_;
};

}  // namespace swapgate
