// Shared objects, in ordinary processes.
#include <elf.h>

#include <algorithm>

#include "gate/generator/optional_tools.hpp"
#include "gate/targets/target.hpp"

namespace swapgate::harness {
namespace {

class LinuxTarget final : public Target {
 public:
  explicit LinuxTarget(const Setting& setting)
      : subject_(setting.subject),
        specimen_(setting.installation.share / "specimen"),
        toolchain_(Toolchain::find(setting.subject)) {
    require_tools(subject_, {});
  }

  [[nodiscard]] const Toolchain& toolchain() const override { return toolchain_; }
  // A subject's own flags come last, and would give every module the subject's sanitizer.
  [[nodiscard]] bool has(std::string_view fault_or_trait) const override {
    const auto picks_a_runtime = [](const std::string& flag) {
      return flag.starts_with("-fsanitize=") && (contains(flag, "address") || contains(flag, "thread"));
    };
    return fault_or_trait != "other-sanitizer" || std::ranges::none_of(subject_.compile_flags, picks_a_runtime);
  }

  [[nodiscard]] std::string linked_name() const override { return "module.so"; }

  [[nodiscard]] Words compile_flags(const GenerationPlan& plan) const override {
    return Words{"-g", "-fPIC"} + sanitizer_flags(plan);
  }

  [[nodiscard]] Words link_flags(const GenerationPlan& plan) const override {
    Words flags = sanitizer_flags(plan) + subject_.link_flags;
    Path script = subject_.version_script;
    for (const std::string& name : plan.traits) {
      const Trait& trait = row_named(traits(), name);
      flags += trait.link_flags;
      if (trait.without_version_script) script.clear();
    }
    if (plan.has("hidden-entry")) script = specimen_ / "hide_everything.map";
    if (!script.empty() && !plan.has("executable")) flags += {"-Xlinker", "--version-script=" + script.native()};
    return flags;
  }

  [[nodiscard]] Linking linking(const GenerationPlan& plan, const Words& objects) const override {
    Linking steps;
    Words inputs = objects;
    if (plan.has("rust")) {
      steps.before.push_back(
          {"rustc", "--crate-type=staticlib", "-Cpanic=abort", specimen_ / "rust_part.rs", "-o", "rust_part.a"});
      inputs.emplace_back("rust_part.a");
    }
    if (plan.has("missing-library")) {
      steps.before.push_back(toolchain_.c +
                             Words{"-shared", "-fPIC", specimen_ / "missing_library.c", "-o", "libmissing.so"});
      inputs += {"-L.", "-lmissing"};
    }
    steps.link = (plan.needs_cpp() ? toolchain_.cpp : toolchain_.c) +
                 Words{plan.has("executable") ? "-pie" : "-shared", "-o", linked_name()} + inputs + link_flags(plan);
    if (plan.has("separate-symbols")) {
      const std::string symbols(Artifact::symbols_name);
      steps.after = {{"objcopy", "--only-keep-debug", linked_name(), symbols},
                     {"objcopy", "--strip-all", "--add-gnu-debuglink=" + symbols, linked_name()}};
    }
    return steps;
  }

  [[nodiscard]] Words tools_for(const GenerationPlan& plan) const override {
    Words tools;
    if (plan.needs_cpp()) tools.emplace_back("c++");
    for (const char* trait : {"static-libstdcxx", "bfd", "gold", "lld", "mold"}) {
      if (plan.has(trait)) tools.emplace_back(trait);
    }
    if (plan.has("rust")) tools.emplace_back("rustc");
    if (plan.has("separate-symbols")) tools.emplace_back("objcopy");
    if (plan.has("other-sanitizer") && toolchain_.sanitizer_flags.empty()) tools.emplace_back("asan");
    return tools;
  }

  void finish(Artifact& artifact, const GenerationPlan& plan) const override {
    if (plan.has("separate-symbols")) {
      artifact.symbols = artifact.cached.parent_path() / Artifact::symbols_name;
      artifact.symbol_bytes = read_bytes(artifact.symbols);
    }
    if (plan.has("wrong-architecture")) artifact.bytes[offsetof(Elf64_Ehdr, e_machine)] = static_cast<char>(EM_AARCH64);
  }

 private:
  [[nodiscard]] Words sanitizer_flags(const GenerationPlan& plan) const {
    if (!plan.has("other-sanitizer")) return toolchain_.sanitizer_flags;
    return toolchain_.sanitizer_flags.empty() ? Words{"-fsanitize=address"} : Words{};
  }

  const Subject& subject_;
  Path specimen_;
  Toolchain toolchain_;
};

}  // namespace

std::unique_ptr<Target> make_linux_target(const Target::Setting& setting) {
  return std::make_unique<LinuxTarget>(setting);
}

}  // namespace swapgate::harness
