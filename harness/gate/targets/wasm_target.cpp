// WebAssembly modules, in a JavaScript engine that is an ordinary process.
#include <algorithm>
#include <array>

#include "gate/generator/optional_tools.hpp"
#include "gate/targets/target.hpp"
#include "gate/targets/wasm_cures.hpp"
#include "system/text.hpp"
#include "targets/wasm/module_editor.hpp"

namespace swapgate::harness {
namespace {

// There are no threads, signals, exceptions or shared libraries.
constexpr auto wasm_faults_and_traits = std::to_array<std::string_view>(
    {"segfault", "abort", "illegal-instruction", "stack-overflow", "exit", "endless-loop", "error", "large",
     "unresolved-import", "hidden-entry", "not-a-library"});

Toolchain find_wasm_toolchain(const Subject& subject) {
  require_tools(subject, subject.compiler.empty() ? Words{"wasm-clang"} : Words());
  const Words& compiler = subject.compiler.empty() ? find_wasm_compiler() : subject.compiler;
  return {.c = compiler, .version = Toolchain::version_of(compiler)};
}

class WasmTarget final : public Target {
 public:
  explicit WasmTarget(const Setting& setting)
      : subject_(setting.subject), toolchain_(find_wasm_toolchain(setting.subject)) {
    if (!subject_.version_script.empty()) throw ToolError("{}: WebAssembly has no 'version_script'", subject_.name);
  }

  [[nodiscard]] const Toolchain& toolchain() const override { return toolchain_; }

  [[nodiscard]] bool has(std::string_view fault_or_trait) const override {
    return std::ranges::count(wasm_faults_and_traits, fault_or_trait) > 0;
  }

  // Nothing is ever unloaded, so no destructor runs.
  [[nodiscard]] bool can_make(const GenerationPlan& plan) const override {
    const bool needs_destructor = (plan.fault && plan.fault->place == "destructor") ||
                                  (plan.hold_point && plan.hold_point->place == "destructor");
    return !needs_destructor && !plan.needs_cpp();
  }

  [[nodiscard]] std::string linked_name() const override { return "module.wasm"; }
  [[nodiscard]] Words compile_flags(const GenerationPlan&) const override { return {"-g"}; }

  // With the stack below the statics, an overflow traps. Above them it would silently write over them.
  [[nodiscard]] Words link_flags(const GenerationPlan&) const override {
    return Words{"-mexec-model=reactor", "-Wl,--stack-first,-z,stack-size=262144"} + subject_.link_flags;
  }

  [[nodiscard]] Linking linking(const GenerationPlan& plan, const Words& objects) const override {
    return {.link = toolchain_.c + Words{"-o", linked_name()} + objects + link_flags(plan)};
  }

  void finish(Artifact& artifact, const GenerationPlan& plan) const override {
    const bool may_be_changed = subject_.build.empty() || subject_.allows_restamping;
    if (!may_be_changed || !wasm::is_module(artifact.bytes)) return;
    wasm::set_start_function(artifact.bytes, "specimen_start");
    if (plan.has("hidden-entry")) wasm::remove_exported_functions(artifact.bytes);
  }

  // CMake takes the compiler for a native one, and would link a shared object.
  [[nodiscard]] std::string project_settings() const override {
    return "set(CMAKE_C_CREATE_SHARED_MODULE \"<CMAKE_C_COMPILER> <LINK_FLAGS> <OBJECTS> -o <TARGET>\")\n"
           "cmake_language(DEFER CALL set_target_properties specimen\n"
           "               PROPERTIES PREFIX \"\" SUFFIX .wasm POSITION_INDEPENDENT_CODE OFF)\n";
  }

  // Node prints what nobody caught, and then exits with 1.
  [[nodiscard]] std::string describe_ending(const os::Exit& exit, std::string_view output) const override {
    constexpr std::string_view trap = "\nRuntimeError: ";
    const std::size_t at = output.rfind(trap);
    if (exit.cause != os::Exit::Cause::exited || exit.code != 1 || at == std::string_view::npos) return exit.describe();
    std::string_view rest = output.substr(at + trap.size());
    return concat("a trap (", take_word(rest, '\n'), ")");
  }

  // The engine maps and frees memory when its collector likes, and handles SIGSEGV for its own bounds checks.
  [[nodiscard]] Usage subjects_share_of(Usage usage) const override {
    std::erase_if(usage.mappings, [](const auto& mapping) { return !mapping.first.starts_with('/'); });
    for (auto& [file, count] : usage.mappings) count = 1;
    usage.mapped_kib = usage.resident_kib = 0;
    usage.catches_crashes = false;
    return usage;
  }

  [[nodiscard]] std::map<Rule, std::string> unobservable_rules() const override {
    const std::string maps_no_file = "an engine compiles a copy of a module's bytes, and maps no file";
    return {{Rule::generation_immutable, maps_no_file},
            {Rule::lease_kept, maps_no_file},
            {Rule::image_released, "an engine frees an instance when its collector likes, and tells nobody"}};
  }

  [[nodiscard]] std::map<Cause, std::string_view> cures() const override { return wasm_cures(); }

 private:
  const Subject& subject_;
  Toolchain toolchain_;
};

}  // namespace

std::unique_ptr<Target> make_wasm_target(const Target::Setting& setting) {
  return std::make_unique<WasmTarget>(setting);
}

}  // namespace swapgate::harness
