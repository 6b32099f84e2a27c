#include "instance.hpp"

#include <array>
#include <cstring>

namespace swapgate {
namespace {

Result<> check_table(swg_module& table) {
  if (table.size < SWG_MODULE_REQUIRED_SIZE || table.size > sizeof table || table.size % alignof(swg_module) != 0) {
    return fail("the entry filled a table of ", table.size, " bytes; ", SWG_MODULE_REQUIRED_SIZE, " to ", sizeof table,
                " are possible");
  }
  std::memset(reinterpret_cast<char*>(&table) + table.size, 0, sizeof table - table.size);
  const std::array<std::pair<const char*, bool>, 5> required{{{"create", table.create != nullptr},
                                                              {"restore", table.restore != nullptr},
                                                              {"frame", table.frame != nullptr},
                                                              {"save", table.save != nullptr},
                                                              {"destroy", table.destroy != nullptr}}};
  for (const auto& [name, present] : required) {
    if (!present) return fail("the required callback ", name, " is null");
  }
  return {};
}

}  // namespace

void InstanceDeleter::operator()(Instance* instance) const { delete instance; }

Instance::Instance(Engine& engine, const ModuleFile& file)
    : engine_(engine), file_(file), holdings_(engine, file.generation), strays_(file) {}

void Instance::outlive_runtime(Module module) noexcept {
  static std::atomic<Instance*> residents;  // Keeps them reachable, so that they do not count as leaks.
  module->library_.abandon();
  module->holdings_.fall_silent();
  Instance* resident = module.release();
  resident->next_resident_ = residents.exchange(resident);
}

Attempt<> Instance::open() {
  const Activity activity(engine_.loader_lane(), Step::load, generation());
  auto library = os::Library::open(file_.path);
  if (!library) return refuse(Step::load, library.error().message);
  library_ = std::move(*library);
  auto* entry = reinterpret_cast<decltype(&swg_module_entry)>(library_.symbol(SWG_ENTRY_NAME));
  if (entry == nullptr) return refuse(Step::load, "the module does not export " SWG_ENTRY_NAME);
  table_.size = sizeof table_;
  if (const Reply reply = ask_module(entry, &table_); !reply) return refuse(Step::load, reply.explain("the entry"));
  auto declaration = check_table(table_).and_then([&] { return Declaration::read(table_.schema); });
  if (!declaration) return refuse(Step::load, declaration.error().message);
  declaration_ = std::move(*declaration);
  return go_past(Step::load);
}

Attempt<> Instance::judge_staging(Step step, std::string_view call, const Reply& reply) const {
  if (const char* violation = holdings_.violation()) {
    return refuse(step, call, " used ", violation, ", which is denied during staging");
  }
  if (!reply) return refuse(step, reply.explain(call));
  return {};
}

Attempt<> Instance::stage(Origin origin, const Checkpoint* state) {
  const Activity activity(engine_.frame_lane(), Step::stage, generation());
  holdings_.begin_staging(origin);
  if (state != nullptr) return restore(*state);
  const Reply reply = ask_module(table_.create, holdings_.table(), &state_);
  exists_ = static_cast<bool>(reply);
  return judge_staging(Step::stage, "create", reply);
}

Attempt<> Instance::restore(const Checkpoint& state) {
  CheckpointReader reader(state);
  const swg_reader reader_table = reader.table();
  const Reply reply = ask_module(table_.restore, holdings_.table(), &reader_table, &state_);
  exists_ = static_cast<bool>(reply);
  if (auto judged = judge_staging(Step::stage, "restore", reply); !judged) return judged;
  if (const Type* type = reader.unread_type()) {
    return refuse(Step::stage, "restore left objects of type ", type->name, " unread, which would lose them");
  }
  return {};
}

Attempt<> Instance::validate() {
  if (auto next = go_past(Step::stage); !next) return next;
  if (table_.validate == nullptr) return go_past(Step::validate);
  const Activity activity(engine_.frame_lane(), Step::validate, generation());
  return judge_staging(Step::validate, "validate", ask_module(table_.validate, state_)).and_then([&] {
    return go_past(Step::validate);
  });
}

Attempt<> Instance::frame(std::uint64_t number) {
  const Activity activity(engine_.frame_lane(), Step::frame, generation());
  const swg_frame frame{number, engine_.options.frame_seconds};
  if (const Reply reply = ask_module(table_.frame, state_, &frame); !reply) {
    return tl::unexpected(Outcome{Verdict::host_failed, Step::frame, reply.explain("frame")});
  }
  const Activity callbacks(engine_.frame_lane(), Step::callback, generation());
  holdings_.run_callbacks(number);
  return {};
}

Attempt<> Instance::quiesce() {
  if (table_.quiesce == nullptr) return {};
  const Activity activity(engine_.frame_lane(), Step::quiesce, generation());
  if (const Reply reply = ask_module(table_.quiesce, state_); !reply) {
    return refuse(Step::quiesce, reply.explain("quiesce"));
  }
  return {};
}

void Instance::resume() noexcept {
  if (table_.resume == nullptr) return;
  const Activity activity(engine_.frame_lane(), Step::quiesce, generation());
  call_module(table_.resume, state_);
}

Attempt<Checkpoint> Instance::save(std::span<std::byte> buffer, std::uint64_t frame) {
  const Activity activity(engine_.frame_lane(), Step::checkpoint, generation());
  std::unique_lock lock(engine_.mutex);
  CheckpointWriter writer(buffer, declaration_.schema, frame, engine_.resources.recipes(), library_.range());
  lock.unlock();
  const swg_writer writer_table = writer.table();
  const Reply reply = ask_module(table_.save, state_, &writer_table);
  if (!reply && !writer.failed()) return refuse(Step::checkpoint, reply.explain("save"));
  auto checkpoint = writer.finish();
  if (!checkpoint) return refuse(Step::checkpoint, checkpoint.error().message);
  return std::move(*checkpoint);
}

Attempt<> Instance::go_past(Step step) const {
  if (step == file_.last_step) return tl::unexpected(end_of_dry_run(step));
  return {};
}

void Instance::end() noexcept {
  if (holdings_.caller().phase == Phase::retired) return;
  const Activity activity(engine_.frame_lane(), Step::retire, generation());
  holdings_.begin_retiring();
  if (exists_) destroyed_ = ask_module(table_.destroy, state_);
  if (!destroyed_)
    engine_.notify(Topic::misuse, Reason::destroy_failed, generation(), "destroy failed: ", destroyed_.text());
  holdings_.end(exists_ && destroyed_);
  if (exists_ && destroyed_) holdings_.journal().note_leaks(library_.range());
  strays_.close();
}

}  // namespace swapgate
