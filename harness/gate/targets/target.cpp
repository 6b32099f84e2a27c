#include "gate/targets/target.hpp"

#include "targets/linux/processes.hpp"

namespace swapgate::harness {

Path Target::compile_adapter(const Words&) const { throw ToolError("'program' is only for the target 'windows'"); }

std::unique_ptr<OutputWriter> Target::make_writer(const Path&) const { return std::make_unique<OutputWriter>(); }

std::vector<int> Target::family_of(int adapter) const { return harness::family_of(adapter); }

std::string Target::describe_ending(const os::Exit& exit, std::string_view) const { return exit.describe(); }

std::unique_ptr<Target> make_target(const Target::Setting& setting) {
  const std::string& name = setting.subject.target;
  if (name == "wasm") return make_wasm_target(setting);
  if (name == "linux") return make_linux_target(setting);
  if (name == "windows") return make_windows_target(setting);
  throw ToolError("the target '{}' cannot be judged", name);
}

}  // namespace swapgate::harness
