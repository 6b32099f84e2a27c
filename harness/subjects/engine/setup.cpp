#include "subjects/engine/setup.hpp"

#include "support/os/process.hpp"
#include "system/tool_error.hpp"

namespace swapgate::harness {

EngineSetup::EngineSetup(EngineOptions options) : options_(std::move(options)), pace_(options_.timeout()) {
  if (options_.command.empty())
    throw ToolError("--module needs the engine's command, after --, as in: --module libgame.so -- ./engine");
  static_cast<void>(options_.signal_number());
  SetAside::recover(options_.module);
  const auto status = must(os::status_of(options_.module));
  library_.emplace(options_, options_.module);
  if (options_.has_private_path()) return;

  aside_.emplace(options_.module);
  if (must(os::status_of(aside_->original())).modified_ns != status.modified_ns)
    throw ToolError("a build is writing {}; wait until it has ended", options_.module);
}

Path EngineSetup::own_folder() const { return scratch_->path() / concat(os::process_id()); }

Path EngineSetup::module_path() const {
  return aside_ ? aside_->module() : own_folder() / "module" / Path(options_.module).filename();
}

void EngineSetup::finish() {
  scratch_.reset();
  if (aside_) aside_->put_back();
}

}  // namespace swapgate::harness
