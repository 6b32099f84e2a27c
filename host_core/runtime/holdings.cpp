#include "holdings.hpp"

#include <algorithm>
#include <cstring>

#include "module_call.hpp"
#include "swapgate/identity.h"

// A module that links the runtime would have a host of its own.
SWG_ENGINE_STATE("the Swapgate runtime");

namespace swapgate {
namespace {

constexpr std::size_t largest_resource_bytes = std::size_t{1} << 40U;

Holdings& holdings_of(void* host) { return *static_cast<Holdings*>(host); }

bool within(const Resource& resource, std::size_t offset, const void* bytes, std::size_t size) {
  return bytes != nullptr && offset <= resource.bytes.size() && size <= resource.bytes.size() - offset;
}

}  // namespace

Caller caller_of(void* host) { return holdings_of(host).caller(); }

void* context_of(void* host, std::string_view extension) { return holdings_of(host).context_of(extension); }

void* Holdings::context_of(std::string_view id) {
  const Extension* found = reject_if_retired() ? nullptr : engine_.extension(id);
  return found != nullptr ? found->context : nullptr;
}

bool keeps_journal(void* host) {
  const Holdings& holdings = holdings_of(host);
  return holdings.caller().phase == Phase::active && holdings.journal();
}

void note_call(void* host, std::string_view text) { holdings_of(host).note_call(text); }

template <auto Service, class... Arguments>
swg_status Holdings::serve(void* host, Arguments... arguments) noexcept {
  return serve_for<Service>(__builtin_return_address(0), host, arguments...);
}

template <auto Service, class... Arguments>
swg_status Holdings::serve_for(const void* caller, void* host, Arguments... arguments) noexcept {
  Holdings& self = holdings_of(host);
  if (self.reject_if_retired()) return SWG_DENIED;
  try {
    const std::scoped_lock lock(self.engine_.mutex);
    self.journal_.enter_from(caller);
    return self.phase_ == Phase::retired ? SWG_DENIED : (self.*Service)(arguments...);
  } catch (const std::bad_alloc&) {
    return SWG_NO_MEMORY;
  }
}

Holdings::Holdings(Engine& engine, GenerationId generation)
    : engine_(engine),
      generation_(generation),
      instance_(++engine.instances_made),
      table_{sizeof(swg_services),
             this,
             serve_log,
             serve_allocate,
             serve_release,
             serve<&Holdings::resource_create>,
             serve<&Holdings::resource_acquire>,
             serve<&Holdings::resource_read>,
             serve<&Holdings::resource_write>,
             serve<&Holdings::resource_release>,
             serve<&Holdings::callback_register>,
             serve<&Holdings::callback_unregister>,
             serve<&Holdings::job_start>,
             serve_job_wait,
             serve<&Holdings::extension>},
      journal_(engine, generation),
      arena_(engine.active_arena_bytes) {}

void Holdings::commit() noexcept {
  {
    const std::scoped_lock lock(engine_.mutex);
    phase_ = Phase::active;
    engine_.jobs.submit(staged_jobs_);
  }
  for (const Extension& extension : engine_.options.extensions) {
    if (extension.on_commit) extension.on_commit(caller());
  }
}

void Holdings::begin_retiring() noexcept { phase_ = Phase::retiring; }

void Holdings::end(bool was_destroyed) noexcept {
  std::unique_lock lock(engine_.mutex);
  phase_ = Phase::retired;
  for (const auto& [serial, held] : resources_) engine_.resources.release(held.id);
  lock.unlock();
  for (const Extension& extension : engine_.options.extensions) {
    if (extension.on_retire) extension.on_retire(caller());
  }
  if (!was_destroyed) return;
  const auto report = [&](std::size_t count, const char* what) {
    if (count > 0) engine_.notify(Topic::leak, Reason::not_given_back, generation_, "destroy left ", count, " ", what);
  };
  report(arena_.live_blocks(), "memory block(s) allocated");
  report(resources_.size(), "resource handle(s) held");
  report(callbacks_.size(), "callback(s) registered");
  arena_.expose_leaks();
}

void Holdings::fall_silent() noexcept {
  late_call_reported_ = true;
  phase_ = Phase::retired;
}

// A callback may register and unregister others, so no iterator is kept across a call.
void Holdings::run_callbacks(std::uint64_t frame) noexcept {
  std::unique_lock lock(engine_.mutex);
  const std::uint64_t newest = last_serial_;
  for (auto next = callbacks_.begin(); next != callbacks_.end() && next->first <= newest;) {
    const auto [serial, callback] = *next;
    if (frame % callback.period_frames == 0) {
      lock.unlock();
      call_module(callback.task, callback.user);
      lock.lock();
    }
    next = callbacks_.upper_bound(serial);
  }
}

void Holdings::share_arena_size() noexcept {
  const std::scoped_lock lock(engine_.mutex);
  engine_.active_arena_bytes = arena_.live_bytes();
}

template <class Held>
swg_handle Holdings::hold(Table<Held>& table, Held held) {
  table.emplace_hint(table.end(), ++last_serial_, std::move(held));
  if (!std::is_same_v<Held, HeldJob>)
    journal_.note_gain(last_serial_, std::is_same_v<Held, Callback> ? "callback" : "resource handle");
  return {engine_.settings.play, instance_, last_serial_};
}

template <class Held>
Held* Holdings::find(Table<Held>& table, swg_handle handle) {
  if (handle.play != engine_.settings.play || handle.instance != instance_) return nullptr;
  const auto found = table.find(handle.serial);
  return found != table.end() ? &found->second : nullptr;
}

swg_status Holdings::deny(const char* what) {
  if (phase_ == Phase::staging && violation_ == nullptr) violation_ = what;
  return SWG_DENIED;
}

bool Holdings::reject_if_retired() noexcept {
  if (phase_ != Phase::retired) return false;
  if (!late_call_reported_.exchange(true)) {
    engine_.notify(Topic::misuse, Reason::late_call, generation_, "called the host after its instance was destroyed");
  }
  return true;
}

void Holdings::serve_log(void* host, const char* text) noexcept {
  Holdings& self = holdings_of(host);
  if (self.reject_if_retired() || text == nullptr) return;
  self.note_call("log ", text);
  self.engine_.notify(Topic::log, Reason::none, self.generation_, self.phase_ == Phase::staging ? "[staged] " : "",
                      text);
}

void* Holdings::serve_allocate(void* host, std::size_t size) noexcept {
  void* block = nullptr;
  serve_for<&Holdings::allocate>(__builtin_return_address(0), host, size, &block);
  return block;
}

void Holdings::serve_release(void* host, void* block) noexcept {
  if (block == nullptr || serve<&Holdings::release>(host, block) != SWG_INVALID) return;
  const Holdings& self = holdings_of(host);
  self.engine_.notify(Topic::misuse, Reason::foreign_block, self.generation_, "released a block that it does not hold");
}

swg_status Holdings::allocate(std::size_t size, void** block) {
  *block = arena_.allocate(size);
  journal_.note_gain(reinterpret_cast<std::uintptr_t>(*block), "memory block");
  return SWG_OK;
}

swg_status Holdings::release(void* block) {
  journal_.note_release(reinterpret_cast<std::uintptr_t>(block));
  return arena_.release(block) ? SWG_OK : SWG_INVALID;
}

swg_status Holdings::resource_create(std::uint64_t id, std::size_t size, const void* recipe, std::size_t recipe_size,
                                     swg_handle* resource) {
  note_call("resource_create ", id, ", ", size, " bytes");
  if (phase_ == Phase::retiring) return SWG_DENIED;
  if (id == 0 || resource == nullptr || recipe_size > size || size > largest_resource_bytes ||
      (recipe == nullptr && recipe_size > 0) || engine_.resources.find(id) != nullptr) {
    return SWG_INVALID;
  }
  const swg_handle handle = hold(resources_, {id});
  try {
    engine_.resources.create({id, size, {static_cast<const std::byte*>(recipe), recipe_size}});
  } catch (const std::bad_alloc&) {
    resources_.erase(handle.serial);
    throw;
  }
  if (phase_ == Phase::active) engine_.resources.note_change(id, *engine_.resources.find(id));
  *resource = handle;
  return SWG_OK;
}

swg_status Holdings::resource_acquire(std::uint64_t id, swg_handle* resource) {
  if (phase_ == Phase::retiring) return SWG_DENIED;
  if (resource == nullptr) return SWG_INVALID;
  Resource* found = engine_.resources.find(id);
  if (found == nullptr) return SWG_NOT_FOUND;
  *resource = hold(resources_, {id});
  ++found->holders;
  return SWG_OK;
}

swg_status Holdings::resource_read(swg_handle resource, std::size_t offset, void* bytes, std::size_t size) {
  const HeldResource* held = find(resources_, resource);
  if (held == nullptr) return SWG_STALE_HANDLE;
  const Resource& found = *engine_.resources.find(held->id);
  if (!within(found, offset, bytes, size)) return SWG_INVALID;
  std::copy_n(found.bytes.data() + offset, size, static_cast<std::byte*>(bytes));
  return SWG_OK;
}

swg_status Holdings::resource_write(swg_handle resource, std::size_t offset, const void* bytes, std::size_t size) {
  const HeldResource* held = find(resources_, resource);
  if (held == nullptr) return SWG_STALE_HANDLE;
  Resource& found = *engine_.resources.find(held->id);
  if (!within(found, offset, bytes, size)) return SWG_INVALID;
  if (phase_ == Phase::retiring) return SWG_DENIED;
  if (phase_ == Phase::staging && found.holders > 1) {
    const auto own = std::ranges::count(resources_, held->id, [](const auto& entry) { return entry.second.id; });
    if (static_cast<std::size_t>(own) < found.holders) return deny("resource_write to a resource that is in use");
  }
  std::copy_n(static_cast<const std::byte*>(bytes), size, found.bytes.data() + offset);
  note_call("resource_write ", held->id, ", ", size, " bytes at ", offset, ", digest ", journal_.digest(bytes, size));
  found.written = true;
  if (phase_ == Phase::active) engine_.resources.note_change(held->id, found);
  return SWG_OK;
}

swg_status Holdings::resource_release(swg_handle resource) {
  const HeldResource* held = find(resources_, resource);
  if (held == nullptr) return SWG_STALE_HANDLE;
  engine_.resources.release(held->id);
  if (journal_ && engine_.resources.find(held->id) == nullptr) note_call("resource_release ", held->id);
  journal_.note_release(resource.serial);
  resources_.erase(resource.serial);
  return SWG_OK;
}

swg_status Holdings::callback_register(swg_task callback, void* user, std::uint32_t period_frames,
                                       swg_handle* registration) {
  if (phase_ == Phase::retiring) return SWG_DENIED;
  if (callback == nullptr || period_frames == 0 || registration == nullptr) return SWG_INVALID;
  note_call("callback_register, every ", period_frames, " frames");
  *registration = hold(callbacks_, {callback, user, period_frames});
  return SWG_OK;
}

swg_status Holdings::callback_unregister(swg_handle registration) {
  if (find(callbacks_, registration) == nullptr) return SWG_STALE_HANDLE;
  note_call("callback_unregister");
  journal_.note_release(registration.serial);
  callbacks_.erase(registration.serial);
  return SWG_OK;
}

swg_status Holdings::job_start(swg_task work, void* user, swg_handle* job) {
  if (phase_ == Phase::retiring) return SWG_DENIED;
  if (work == nullptr) return SWG_INVALID;
  note_call("job_start");
  JobList started{std::make_shared<Job>(Job{work, user, generation_})};
  if (job != nullptr) *job = hold(jobs_, started.front());
  if (phase_ == Phase::staging) {
    staged_jobs_.splice(staged_jobs_.end(), started);
  } else {
    engine_.jobs.submit(started);
  }
  return SWG_OK;
}

swg_status Holdings::job_take(swg_handle handle, HeldJob* job) {
  if (phase_ != Phase::active) return deny("job_wait");
  HeldJob* held = find(jobs_, handle);
  if (held == nullptr) return SWG_STALE_HANDLE;
  *job = std::move(*held);
  jobs_.erase(handle.serial);
  return SWG_OK;
}

// Waits outside the lock, which the job's own calls need.
swg_status Holdings::serve_job_wait(void* host, swg_handle job) noexcept {
  HeldJob taken;
  const swg_status status = serve<&Holdings::job_take>(host, job, &taken);
  if (status == SWG_OK) holdings_of(host).engine_.jobs.wait(*taken);
  return status;
}

swg_status Holdings::extension(const char* id, std::uint32_t size, const void** table) {
  if (id == nullptr || table == nullptr) return SWG_INVALID;
  const auto found = std::ranges::find(engine_.options.extensions, std::string_view(id), &Extension::id);
  if (found == engine_.options.extensions.end() || found->size < size) return SWG_NOT_FOUND;
  if (phase_ != Phase::active && !found->has_staging_rule) return deny(found->id.c_str());
  if (!found->notes_calls) journal_.note(Reason::unnoted_extension, found->id);
  *table = found->table;
  return SWG_OK;
}

}  // namespace swapgate
