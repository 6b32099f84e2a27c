#include "gate/targets/target.hpp"

#include "gate/driver/sampler.hpp"

namespace swapgate::harness {

std::string Target::describe_ending(const os::Exit& exit, std::string_view) const { return exit.describe(); }

Usage Target::usage_of(int process) const { return harness::usage_of(process); }

std::unique_ptr<Target> make_target(const Target::Setting& setting) {
  const std::string& name = setting.subject.target;
  if (name == "wasm") return make_wasm_target(setting);
  if (name == "linux") return make_linux_target(setting);
  throw ToolError("the target '{}' cannot be judged", name);
}

}  // namespace swapgate::harness
