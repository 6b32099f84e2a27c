#include "instance_services.hpp"

#include <algorithm>
#include <cstring>

#include "support/module_call.hpp"
#include "support/os/intrinsics.hpp"
#include "swapgate/identity.h"

// A module that links the runtime would have a host of its own.
SWG_ENGINE_STATE("the Swapgate runtime");

namespace swapgate {
namespace {

constexpr std::size_t largest_resource_bytes = std::size_t{1} << 40U;

InstanceServices& services_of(void* host) { return *static_cast<InstanceServices*>(host); }

bool within(const Resource& resource, std::size_t offset, const void* bytes, std::size_t size) {
  return bytes != nullptr && offset <= resource.bytes.size() && size <= resource.bytes.size() - offset;
}

}  // namespace

Caller caller_of(void* host) { return services_of(host).caller(); }

void* context_of(void* host, std::string_view extension) { return services_of(host).context_of(extension); }

void* InstanceServices::context_of(std::string_view id) {
  const Extension* found = reject_if_retired() ? nullptr : context_.extension(id);
  return found != nullptr ? found->context : nullptr;
}

bool keeps_journal(void* host) {
  const InstanceServices& services = services_of(host);
  return services.caller().phase == Phase::active && services.journal();
}

void note_call(void* host, std::string_view text) { services_of(host).note_call(text); }

template <auto Service, class... Arguments>
swg_status InstanceServices::serve(void* host, Arguments... arguments) noexcept {
  return serve_for<Service>(SWAPGATE_RETURN_ADDRESS(), host, arguments...);
}

template <auto Service, class... Arguments>
swg_status InstanceServices::serve_for(const void* caller, void* host, Arguments... arguments) noexcept {
  InstanceServices& self = services_of(host);
  if (self.reject_if_retired()) return SWG_DENIED;
  try {
    const std::scoped_lock lock(self.context_.mutex);
    self.journal_.enter_from(caller);
    return self.phase_ == Phase::retired ? SWG_DENIED : (self.*Service)(arguments...);
  } catch (const std::bad_alloc&) {
    return SWG_NO_MEMORY;
  }
}

InstanceServices::InstanceServices(RuntimeContext& context, GenerationId generation)
    : context_(context),
      generation_(generation),
      instance_(++context.instances_made),
      table_{sizeof(swg_services),
             this,
             serve_log,
             serve_allocate,
             serve_release,
             serve<&InstanceServices::resource_create>,
             serve<&InstanceServices::resource_acquire>,
             serve<&InstanceServices::resource_read>,
             serve<&InstanceServices::resource_write>,
             serve<&InstanceServices::resource_release>,
             serve<&InstanceServices::callback_register>,
             serve<&InstanceServices::callback_unregister>,
             serve<&InstanceServices::job_start>,
             serve_job_wait,
             serve<&InstanceServices::extension>,
             serve_occasion,
             serve_dismantle},
      journal_(context, generation),
      arena_(context.active_arena_bytes) {}

void InstanceServices::commit() noexcept {
  {
    const std::scoped_lock lock(context_.mutex);
    phase_ = Phase::active;
    context_.jobs.submit(staged_jobs_);
  }
  for (const Extension& extension : context_.options.extensions) {
    if (extension.on_commit) extension.on_commit(caller());
  }
}

void InstanceServices::begin_retiring(bool has_successor) noexcept {
  if (phase_ == Phase::active) {
    ending_ = has_successor ? SWG_RELOAD : SWG_STOP;
  } else {
    ending_ = origin_ == Origin::rehearsal ? SWG_REHEARSAL : SWG_REFUSAL;
  }
  phase_ = Phase::retiring;
}

void InstanceServices::end(bool was_destroyed) noexcept {
  std::unique_lock lock(context_.mutex);
  phase_ = Phase::retired;
  for (const auto& [serial, held] : resources_) context_.resources.release(held.id);
  lock.unlock();
  for (const Extension& extension : context_.options.extensions) {
    if (extension.on_retire) extension.on_retire(caller());
  }
  if (!was_destroyed) return;
  const auto report = [&](std::size_t count, const char* what) {
    if (count > 0) context_.notify(Topic::leak, Reason::not_given_back, generation_, "destroy left ", count, " ", what);
  };
  report(arena_.live_blocks(), "memory block(s) allocated");
  report(resources_.size(), "resource handle(s) held");
  report(callbacks_.size(), "callback(s) registered");
  arena_.expose_leaks();
}

void InstanceServices::fall_silent() noexcept {
  late_call_reported_ = true;
  phase_ = Phase::retired;
}

// A callback may register and unregister others, so no iterator is kept across a call.
void InstanceServices::run_callbacks(std::uint64_t frame) noexcept {
  std::unique_lock lock(context_.mutex);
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

void InstanceServices::share_arena_size() noexcept {
  const std::scoped_lock lock(context_.mutex);
  context_.active_arena_bytes = arena_.live_bytes();
  context_.blackboard.page().arena_bytes = arena_.live_bytes();
}

template <class Held>
swg_handle InstanceServices::hold(Table<Held>& table, Held held) {
  table.emplace_hint(table.end(), ++last_serial_, std::move(held));
  if (!std::is_same_v<Held, HeldJob>)
    journal_.note_gain(last_serial_, std::is_same_v<Held, Callback> ? "callback" : "resource handle");
  return {context_.settings.play, instance_, last_serial_};
}

template <class Held>
Held* InstanceServices::find(Table<Held>& table, swg_handle handle) {
  if (handle.play != context_.settings.play || handle.instance != instance_) return nullptr;
  const auto found = table.find(handle.serial);
  return found != table.end() ? &found->second : nullptr;
}

swg_status InstanceServices::deny(const char* what) {
  if (phase_ == Phase::staging && violation_ == nullptr) violation_ = what;
  return SWG_DENIED;
}

bool InstanceServices::reject_if_retired() noexcept {
  if (phase_ != Phase::retired) return false;
  if (!late_call_reported_.exchange(true)) {
    context_.notify(Topic::misuse, Reason::late_call, generation_, "called the host after its instance was destroyed");
  }
  return true;
}

void InstanceServices::serve_log(void* host, const char* text) noexcept {
  InstanceServices& self = services_of(host);
  if (self.reject_if_retired() || text == nullptr) return;
  self.note_call("log ", text);
  self.context_.notify(Topic::log, Reason::none, self.generation_, self.phase_ == Phase::staging ? "[staged] " : "",
                       text);
}

void* InstanceServices::serve_allocate(void* host, std::size_t size) noexcept {
  void* block = nullptr;
  serve_for<&InstanceServices::allocate>(SWAPGATE_RETURN_ADDRESS(), host, size, &block);
  return block;
}

void InstanceServices::serve_release(void* host, void* block) noexcept {
  if (block == nullptr || serve<&InstanceServices::release>(host, block) != SWG_INVALID) return;
  const InstanceServices& self = services_of(host);
  self.context_.notify(Topic::misuse, Reason::foreign_block, self.generation_,
                       "released a block that it does not hold");
}

swg_status InstanceServices::allocate(std::size_t size, void** block) {
  *block = arena_.allocate(size);
  journal_.note_gain(reinterpret_cast<std::uintptr_t>(*block), "memory block");
  return SWG_OK;
}

swg_status InstanceServices::release(void* block) {
  journal_.note_release(reinterpret_cast<std::uintptr_t>(block));
  return arena_.release(block) ? SWG_OK : SWG_INVALID;
}

swg_status InstanceServices::resource_create(std::uint64_t id, std::size_t size, const void* recipe,
                                             std::size_t recipe_size, swg_handle* resource) {
  note_call("resource_create ", id, ", ", size, " bytes");
  if (phase_ == Phase::retiring) return SWG_DENIED;
  if (id == 0 || resource == nullptr || recipe_size > size || size > largest_resource_bytes ||
      (recipe == nullptr && recipe_size > 0) || context_.resources.find(id) != nullptr) {
    return SWG_INVALID;
  }
  const swg_handle handle = hold(resources_, {id});
  try {
    context_.resources.create({id, size, {static_cast<const std::byte*>(recipe), recipe_size}});
  } catch (const std::bad_alloc&) {
    resources_.erase(handle.serial);
    throw;
  }
  if (phase_ == Phase::active) context_.resources.note_change(id, *context_.resources.find(id));
  *resource = handle;
  return SWG_OK;
}

swg_status InstanceServices::resource_acquire(std::uint64_t id, swg_handle* resource) {
  if (phase_ == Phase::retiring) return SWG_DENIED;
  if (resource == nullptr) return SWG_INVALID;
  Resource* found = context_.resources.find(id);
  if (found == nullptr) return SWG_NOT_FOUND;
  *resource = hold(resources_, {id});
  ++found->holders;
  return SWG_OK;
}

swg_status InstanceServices::resource_read(swg_handle resource, std::size_t offset, void* bytes, std::size_t size) {
  const HeldResource* held = find(resources_, resource);
  if (held == nullptr) return SWG_STALE_HANDLE;
  const Resource& found = *context_.resources.find(held->id);
  if (!within(found, offset, bytes, size)) return SWG_INVALID;
  std::copy_n(found.bytes.data() + offset, size, static_cast<std::byte*>(bytes));
  return SWG_OK;
}

swg_status InstanceServices::resource_write(swg_handle resource, std::size_t offset, const void* bytes,
                                            std::size_t size) {
  const HeldResource* held = find(resources_, resource);
  if (held == nullptr) return SWG_STALE_HANDLE;
  Resource& found = *context_.resources.find(held->id);
  if (!within(found, offset, bytes, size)) return SWG_INVALID;
  if (phase_ == Phase::retiring) return SWG_DENIED;
  if (phase_ == Phase::staging && found.holders > 1) {
    const auto own = std::ranges::count(resources_, held->id, [](const auto& entry) { return entry.second.id; });
    if (static_cast<std::size_t>(own) < found.holders) return deny("resource_write to a resource that is in use");
  }
  std::copy_n(static_cast<const std::byte*>(bytes), size, found.bytes.data() + offset);
  note_call("resource_write ", held->id, ", ", size, " bytes at ", offset, ", digest ", journal_.digest(bytes, size));
  found.written = true;
  if (phase_ == Phase::active) context_.resources.note_change(held->id, found);
  return SWG_OK;
}

swg_status InstanceServices::resource_release(swg_handle resource) {
  const HeldResource* held = find(resources_, resource);
  if (held == nullptr) return SWG_STALE_HANDLE;
  context_.resources.release(held->id);
  if (journal_ && context_.resources.find(held->id) == nullptr) note_call("resource_release ", held->id);
  journal_.note_release(resource.serial);
  resources_.erase(resource.serial);
  return SWG_OK;
}

swg_status InstanceServices::callback_register(swg_task callback, void* user, std::uint32_t period_frames,
                                               swg_handle* registration) {
  if (phase_ == Phase::retiring) return SWG_DENIED;
  if (callback == nullptr || period_frames == 0 || registration == nullptr) return SWG_INVALID;
  note_call("callback_register, every ", period_frames, " frames");
  *registration = hold(callbacks_, {callback, user, period_frames});
  return SWG_OK;
}

swg_status InstanceServices::callback_unregister(swg_handle registration) {
  if (find(callbacks_, registration) == nullptr) return SWG_STALE_HANDLE;
  note_call("callback_unregister");
  journal_.note_release(registration.serial);
  callbacks_.erase(registration.serial);
  return SWG_OK;
}

swg_status InstanceServices::job_start(swg_task work, void* user, swg_handle* job) {
  if (phase_ == Phase::retiring) return SWG_DENIED;
  if (work == nullptr) return SWG_INVALID;
  note_call("job_start");
  JobList started{std::make_shared<Job>(Job{work, user, generation_})};
  if (job != nullptr) *job = hold(jobs_, started.front());
  if (phase_ == Phase::staging) {
    staged_jobs_.splice(staged_jobs_.end(), started);
  } else {
    context_.jobs.submit(started);
  }
  return SWG_OK;
}

swg_status InstanceServices::job_take(swg_handle handle, HeldJob* job) {
  if (phase_ != Phase::active) return deny("job_wait");
  HeldJob* held = find(jobs_, handle);
  if (held == nullptr) return SWG_STALE_HANDLE;
  *job = std::move(*held);
  jobs_.erase(handle.serial);
  return SWG_OK;
}

// Waits outside the lock, which the job's own calls need.
swg_status InstanceServices::serve_job_wait(void* host, swg_handle job) noexcept {
  HeldJob taken;
  const swg_status status = serve<&InstanceServices::job_take>(host, job, &taken);
  if (status == SWG_OK) services_of(host).context_.jobs.wait(*taken);
  return status;
}

swg_occasion InstanceServices::serve_occasion(void* host) noexcept {
  const InstanceServices& self = services_of(host);
  if (self.ending_ != 0) return self.ending_;
  switch (self.origin_) {
    case Origin::fresh: return SWG_FIRST_START;
    case Origin::swap: return SWG_RELOAD;
    case Origin::rehearsal: return SWG_REHEARSAL;
    case Origin::recovery: return SWG_RECOVERY;
  }
  return SWG_FIRST_START;
}

// Outside the lock, since destructors may call the services.
swg_status InstanceServices::serve_dismantle(void* host, void* value) noexcept {
  InstanceServices& self = services_of(host);
  if (self.reject_if_retired() || self.phase_ == Phase::active) return SWG_DENIED;
  if (value == nullptr || self.description_ == nullptr) return SWG_INVALID;
  try {
    values::dismantle(*self.description_, value);
    return SWG_OK;
  } catch (const std::bad_alloc&) {
    return SWG_NO_MEMORY;
  }
}

swg_status InstanceServices::extension(const char* id, std::uint32_t size, const void** table) {
  if (id == nullptr || table == nullptr) return SWG_INVALID;
  const auto found = std::ranges::find(context_.options.extensions, std::string_view(id), &Extension::id);
  if (found == context_.options.extensions.end() || found->size < size) return SWG_NOT_FOUND;
  if (phase_ != Phase::active && !found->has_staging_rule) return deny(found->id.c_str());
  if (!found->notes_calls) journal_.note(Reason::unnoted_extension, found->id);
  *table = found->table;
  return SWG_OK;
}

}  // namespace swapgate
