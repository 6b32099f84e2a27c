#include "instance.hpp"

#include <array>
#include <cstring>

#include "support/invariant.hpp"

namespace swapgate {
namespace {

Result<> check_table(swg_module& table) {
  if (table.size < SWG_MODULE_REQUIRED_SIZE || table.size > sizeof table || table.size % alignof(swg_module) != 0) {
    return fail(Failure::bad_table, "the entry filled a table of ", table.size, " bytes; ", SWG_MODULE_REQUIRED_SIZE,
                " to ", sizeof table, " are possible");
  }
  std::memset(reinterpret_cast<char*>(&table) + table.size, 0, sizeof table - table.size);
  const std::array<std::pair<const char*, bool>, 5> required{{{"create", table.create != nullptr},
                                                              {"restore", table.restore != nullptr},
                                                              {"frame", table.frame != nullptr},
                                                              {"save", table.save != nullptr},
                                                              {"destroy", table.destroy != nullptr}}};
  for (const auto& [name, present] : required) {
    if (!present) return fail(Failure::bad_table, "the required callback ", name, " is null");
  }
  return {};
}

}  // namespace

void InstanceDeleter::operator()(Instance* instance) const { delete instance; }

Instance::Instance(RuntimeContext& context, const ModuleFile& file)
    : context_(context),
      file_(file),
      path_(os::text_of(file.path)),
      services_(context, file.generation),
      leftovers_(file) {}

void Instance::outlive_runtime(Module module) noexcept {
  static std::atomic<Instance*> residents;  // Keeps them reachable, so that they do not count as leaks.
  module->code_->abandon();
  module->services_.fall_silent();
  Instance* resident = module.release();
  resident->next_resident_ = residents.exchange(resident);
}

Attempt<> Instance::open(const Loader& load) {
  const Activity activity(context_.loader_heartbeat(), Step::load, generation());
  auto code = load(file_);
  if (!code) return refuse(Step::load, code.error());
  code_ = std::move(*code);

  const ModuleEntry entry = code_->entry();
  if (entry == nullptr) return refuse(Step::load, Failure::missing_entry, "the module does not export " SWG_ENTRY_NAME);
  table_.size = sizeof table_;
  if (const CallResult reply = ask_module(entry, &table_); !reply)
    return refuse(Step::load, Failure::module_failed, reply.explain("the entry"));
  auto declaration = check_table(table_).and_then([&] { return Declaration::read(table_.schema); });
  if (!declaration) return refuse(Step::load, declaration.error());
  declaration_ = std::move(*declaration);
  if (auto read = read_shape(); !read) return refuse(Step::load, read.error());
  return go_past(Step::load);
}

Result<> Instance::read_shape() {
  if (table_.shape == nullptr) return {};
  values::DebugTypes debug{.image_begin = code_->range().begin};
  if (!code_->debug_types().empty())
    debug.shapes = values::Shapes::decode(std::as_bytes(std::span(code_->debug_types()))).value_or(values::Shapes());
  auto description = values::Description::read(*table_.shape, debug);
  if (!description) return pass_on(description);
  declaration_.value = std::move(*description);
  services_.describe_value(declaration_.value.get());
  if (declaration_.value->needs_freed_memory) os::watch_allocations(code_->range());
  return {};
}

Attempt<> Instance::judge_staging(Step step, std::string_view call, const CallResult& reply) const {
  if (const char* violation = services_.violation()) {
    return refuse(step, Failure::denied_while_staging, call, " used ", violation, ", which is denied during staging");
  }
  if (!reply) return refuse(step, Failure::module_failed, reply.explain(call));
  return {};
}

Attempt<> Instance::stage(Origin origin, const Checkpoint* state) {
  const Activity activity(context_.frame_heartbeat(), Step::stage, generation());
  invariant(!exists_, "a generation's code makes one instance");
  services_.begin_staging(origin);
  if (state != nullptr) return restore(*state);
  const CallResult reply = ask_module(table_.create, services_.table(), &state_);
  exists_ = static_cast<bool>(reply);
  return judge_staging(Step::stage, "create", reply);
}

Attempt<> Instance::restore(const Checkpoint& state) {
  CheckpointReader reader(state, declaration_.value.get());
  const swg_reader reader_table = reader.table();
  const CallResult reply = ask_module(table_.restore, services_.table(), &reader_table, &state_);
  exists_ = static_cast<bool>(reply);
  if (const auto& restored = reader.restored(); !restored) {
    const bool needs_restart = restored.error().code == Failure::needs_migration;
    return needs_restart ? require_restart(Step::migrate, restored.error()) : refuse(Step::stage, restored.error());
  }
  if (auto judged = judge_staging(Step::stage, "restore", reply); !judged) return judged;
  if (const Type* type = reader.unread_type()) {
    return refuse(Step::stage, Failure::state_unread, "restore left objects of type ", type->name,
                  " unread, which would lose them");
  }
  return judge_value(state, reader);
}

// A recovery has no old instance to go back to, so there a pointer that stays null is only reported.
Attempt<> Instance::judge_value(const Checkpoint& state, CheckpointReader& reader) {
  if (reader.value() == nullptr) {
    if (state.value().shapes == nullptr) return {};
    if (declaration_.value)
      return refuse(Step::stage, Failure::state_unread, "restore left the value unread, which would lose it");
    return require_restart(Step::migrate, Failure::needs_migration, "the state has a ", (*state.value().shapes)[0].name,
                           ", and the module describes no value");
  }
  values::Restored& restored = *reader.restored();
  unset_pointers_ = values::still_null(*declaration_.value, reader.value(), restored.lost);
  if (!unset_pointers_.empty() && services_.caller().origin != Origin::recovery) {
    return refuse(Step::stage, Failure::pointer_lost, unset_pointers_.front(),
                  " pointed to something that the state does not own, and start() did not set it again; set it there, "
                  "give the object an owner in the state, or make the pointer a swapgate::Transient");
  }
  changes_ = std::move(restored.changes);
  stale_pointers_ = std::move(restored.stale);
  for (std::string& handle : values::still_null(*declaration_.value, reader.value(), restored.handles))
    stale_pointers_.push_back(std::move(handle));
  return {};
}

void Instance::report_state() const noexcept {
  for (const std::string& change : changes_) context_.notify(Topic::log, Reason::state_changed, generation(), change);
  report_stale(stale_pointers_, " is null now, since its object no longer exists");
  report_stale(unset_pointers_, " is null now, since it pointed to something that the state does not own");
  if (declaration_.value && declaration_.value->flaw && code_->range().end != 0) {
    context_.notify(Topic::log, Reason::state_stuck, generation(),
                    "this state can be neither reloaded nor recovered: ", declaration_.value->flaw->message);
  }
}

void Instance::report_stale(const std::vector<std::string>& places, const char* what) const noexcept {
  for (const std::string& place : places)
    context_.notify(Topic::log, Reason::stale_reference, generation(), place, what);
}

Attempt<> Instance::validate() {
  if (auto next = go_past(Step::stage); !next) return next;
  if (table_.validate == nullptr) return go_past(Step::validate);
  const Activity activity(context_.frame_heartbeat(), Step::validate, generation());
  return judge_staging(Step::validate, "validate", ask_module(table_.validate, state_)).and_then([&] {
    return go_past(Step::validate);
  });
}

Attempt<> Instance::frame(std::uint64_t number) {
  invariant(services_.caller().phase == Phase::active, "only the active instance runs frames");
  const Activity activity(context_.frame_heartbeat(), Step::frame, generation());
  const swg_frame frame{number, context_.options.frame_seconds};
  if (const CallResult reply = ask_module(table_.frame, state_, &frame); !reply) {
    return tl::unexpected(Outcome{Verdict::host_failed, Step::frame, reply.explain("frame"), Failure::module_failed});
  }
  const Activity callbacks(context_.frame_heartbeat(), Step::callback, generation());
  services_.run_callbacks(number);
  return {};
}

Attempt<> Instance::quiesce() {
  if (table_.quiesce == nullptr) return {};
  const Activity activity(context_.frame_heartbeat(), Step::quiesce, generation());
  if (const CallResult reply = ask_module(table_.quiesce, state_); !reply) {
    return refuse(Step::quiesce, Failure::module_failed, reply.explain("quiesce"));
  }
  return {};
}

void Instance::resume() noexcept {
  if (table_.resume == nullptr) return;
  const Activity activity(context_.frame_heartbeat(), Step::quiesce, generation());
  call_module(table_.resume, state_);
}

Attempt<Checkpoint> Instance::save(std::span<std::byte> buffer, std::uint64_t frame) {
  const Activity activity(context_.frame_heartbeat(), Step::checkpoint, generation());
  std::unique_lock lock(context_.mutex);
  CheckpointWriter writer(buffer, declaration_.schema, frame, context_.resources.recipes(), code_->range());
  lock.unlock();
  context_.blackboard.page().saved_instance = reinterpret_cast<std::uintptr_t>(state_);
  const swg_writer writer_table = writer.table(declaration_.value.get());
  const CallResult reply = ask_module(table_.save, state_, &writer_table);
  if (!reply && !writer.failed()) return refuse(Step::checkpoint, Failure::module_failed, reply.explain("save"));
  auto checkpoint = writer.finish(CheckpointWriter::StaleReferences::clear);
  if (!checkpoint) {
    // What the running code cannot describe, no later build can mend.
    const bool is_flawed = declaration_.value && declaration_.value->flaw;
    const bool is_stuck = checkpoint.error().code == Failure::cannot_cross && services_.caller().phase == Phase::active;
    if (is_flawed || is_stuck) return require_restart(Step::checkpoint, checkpoint.error());
    return refuse(Step::checkpoint, checkpoint.error());
  }
  if (checkpoint->stale_references() != stale_references_) {
    stale_references_ = checkpoint->stale_references();
    report_stale(stale_references_, " is saved as null, since its object no longer exists");
  }
  return std::move(*checkpoint);
}

Attempt<> Instance::go_past(Step step) const {
  if (step == file_.last_step) return tl::unexpected(end_of_dry_run(step));
  return {};
}

void Instance::end(bool has_successor) noexcept {
  if (services_.caller().phase == Phase::retired) return;
  const Activity activity(context_.frame_heartbeat(), Step::retire, generation());
  services_.begin_retiring(has_successor);
  // Giving back a large state's blocks takes a fifth of the stall, so the unload does it. A tool must see each at once.
  const bool postpones =
      has_successor && services_.caller().origin != Origin::rehearsal && context_.settings.keeps_journal == 0;
  const os::IgnoredFrees ignored(postpones ? &postponed_frees_ : nullptr);
  if (exists_) destroyed_ = ask_module(table_.destroy, state_);
  if (!destroyed_)
    context_.notify(Topic::misuse, Reason::destroy_failed, generation(), "destroy failed: ", destroyed_.text());
  services_.end(exists_ && destroyed_);
  if (exists_ && destroyed_) services_.journal().note_leaks(code_->range());
  leftovers_.close();
}

}  // namespace swapgate
