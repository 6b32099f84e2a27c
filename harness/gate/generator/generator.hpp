// Turns a generation's description into real source, and compiles that with the real compiler.
#pragma once

#include "gate/generator/cache.hpp"
#include "gate/generator/parts.hpp"
#include "gate/generator/source.hpp"
#include "gate/targets/target.hpp"

namespace swapgate::harness {

// A compiler, or a server that one has left running. It is no residue of the subject.
bool is_compilers_own(int process);

class Generator {
 public:
  Generator(Installation installation, Subject subject, const Target& target, const Path& cache);

  // Compiles only what the cache lacks. Any number of processes may share one cache.
  [[nodiscard]] Artifact build(const GenerationPlan& plan) const;
  // A subject that links for itself gives no say in how that is done.
  [[nodiscard]] bool can_build(const GenerationPlan& plan) const;
  [[nodiscard]] bool is_sanitized() const;
  // Makes or edits a CMake project, for a subject that builds for itself. `all` are the scenario's generations.
  void write_project(const Path& folder, const GenerationPlan& plan, const std::vector<GenerationPlan>& all) const;
  // The sources and commands, for a failure's folder.
  void write_sources(const Path& folder, const std::vector<GenerationPlan>& plans) const;

  void trim_cache() const { harness::trim_cache(cache_); }
  [[nodiscard]] const Toolchain& toolchain() const { return target_.toolchain(); }
  [[nodiscard]] const Target& target() const { return target_; }

 private:
  [[nodiscard]] std::string source(const GenerationPlan& plan, const Stamp& stamp) const;
  [[nodiscard]] Words flags_without_traits(const GenerationPlan& plan) const;
  [[nodiscard]] Words compile_flags(const GenerationPlan& plan) const;
  [[nodiscard]] Words own_build(const std::string& source, const std::string& object, const std::string& output) const;
  // To be run in a folder that holds module.c, or those objects. They leave the module there.
  [[nodiscard]] std::vector<Words> commands(const GenerationPlan& plan) const;
  [[nodiscard]] std::vector<Words> link_commands(const GenerationPlan& plan, const Words& objects) const;

  // Of the compiler, and of all that may change what it makes of a command.
  [[nodiscard]] const std::string& settings() const;
  [[nodiscard]] const CompiledPart& compile_part(const GenerationPlan& plan, std::string_view name) const;
  // The parts that no build of one of these generations would change. None if they differ in more than behaviour.
  [[nodiscard]] std::vector<const CompiledPart*> parts_shared_by(const std::vector<GenerationPlan>& all) const;
  // Each makes the module in the folder, and returns the files that it has included.
  [[nodiscard]] Words make_from_parts(const GenerationPlan& plan, const Path& folder) const;
  [[nodiscard]] Words make(const GenerationPlan& plan, const Path& folder) const;
  [[nodiscard]] const Artifact& compile(const GenerationPlan& plan, const Stamp& stamp) const;

  Installation installation_;
  Subject subject_;
  const Target& target_;
  Path cache_;
  Path specimen_;
  std::string source_template_;
  std::string run_mark_;
  mutable bool compiles_parts_;
  mutable std::string settings_;                      // Empty until a module is first needed.
  mutable std::optional<PartCompiler> parts_;         // Likewise.
  mutable std::map<std::string, Artifact> compiled_;  // What this process has taken from the cache, by recipe.
};

}  // namespace swapgate::harness
