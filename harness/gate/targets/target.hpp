// The system that a subject and its modules are built for. The harness itself always runs on Linux.
#pragma once

#include <memory>

#include "gate/evidence/timeline.hpp"
#include "gate/generator/toolchain.hpp"
#include "results/causes.hpp"
#include "support/os/process.hpp"

namespace swapgate::harness {

// How the compiled parts of a generation become its module. Each command runs in the folder that holds them.
struct Linking {
  std::vector<Words> before;
  Words link;  // A subject's own `build` takes its place.
  std::vector<Words> after;
};

// One target, set up for one subject. What is not pure has the answer for an ordinary Linux process.
class Target {
 public:
  // What each target is made from. The subject outlives it.
  struct Setting {
    Installation installation;
    const Subject& subject;
    Path cache;  // Absolute.
  };

  Target() = default;
  Target(const Target&) = delete;
  Target& operator=(const Target&) = delete;
  virtual ~Target() = default;

  // Building.

  [[nodiscard]] virtual const Toolchain& toolchain() const = 0;
  // Whether the specimen can have this kind of fault, or this trait, here.
  [[nodiscard]] virtual bool has(std::string_view fault_or_trait) const = 0;
  // Whether it can have the rest of a plan: its places and its state.
  [[nodiscard]] virtual bool can_make(const GenerationPlan& plan) const { return plan.schema.pointer != "block"; }
  // The name of the file that `linking` makes.
  [[nodiscard]] virtual std::string linked_name() const = 0;
  // Its own flags, which come before the subject's.
  [[nodiscard]] virtual Words compile_flags(const GenerationPlan& plan) const = 0;
  // All of them, with the subject's.
  [[nodiscard]] virtual Words link_flags(const GenerationPlan& plan) const = 0;
  [[nodiscard]] virtual Linking linking(const GenerationPlan& plan, const Words& objects) const = 0;
  // The optional tools that its module needs.
  [[nodiscard]] virtual Words tools_for(const GenerationPlan&) const { return {}; }
  // Gives a stamped module the traits that no compiler can, and finds its symbols.
  virtual void finish(Artifact& artifact, const GenerationPlan& plan) const = 0;
  // CMake code that the project of a subject which builds for itself runs first.
  [[nodiscard]] virtual std::string project_settings() const { return ""; }
  // Makes an adapter from the words of a subject's `program`, in the cache.
  [[nodiscard]] virtual Path compile_adapter(const Words& arguments) const;

  // Running.

  // Starts what all scenarios share, before the first. It ends with this object.
  virtual void open() {}
  // The Linux command that starts an adapter.
  [[nodiscard]] virtual os::Command command_for(os::Command adapter) const { return adapter; }
  // For one scenario. It may keep files in `scratch`.
  [[nodiscard]] virtual std::unique_ptr<OutputWriter> make_writer(const Path& scratch) const;
  // An adapter's process, and those that it has started. Empty for 0.
  [[nodiscard]] virtual std::vector<int> family_of(int adapter) const;
  // Whether a process is part of the target itself, and so not the subject's.
  [[nodiscard]] virtual bool is_own(int) const { return false; }
  // After a scenario has failed, with this output of the subject. Throws if the target itself is to blame.
  virtual void require_working(std::string_view) const {}
  // How a process ended, after "ended with". `output` is all that the subject has printed.
  [[nodiscard]] virtual std::string describe_ending(const os::Exit& exit, std::string_view output) const;
  // What a process holds, without that which is the target's own doing.
  [[nodiscard]] virtual Usage subjects_share_of(Usage usage) const { return usage; }
  // The rules of which nothing can be seen here, each with the reason. They neither hold nor break.
  [[nodiscard]] virtual std::map<Rule, std::string> unobservable_rules() const { return {}; }
  // In place of the usual ones, where those speak of Linux.
  [[nodiscard]] virtual std::map<Cause, std::string_view> cures() const { return {}; }
  // A cause that a step expects of a generation with that kind of fault, as a subject would word it here. Scenarios use
  // the words of Linux.
  [[nodiscard]] virtual std::string in_own_words(std::string cause, std::string_view /*fault*/) const { return cause; }
};

// The one that the subject names. Throws a ToolError if no scenario could run on this machine.
std::unique_ptr<Target> make_target(const Target::Setting& setting);

std::unique_ptr<Target> make_wasm_target(const Target::Setting& setting);
std::unique_ptr<Target> make_linux_target(const Target::Setting& setting);
std::unique_ptr<Target> make_windows_target(const Target::Setting& setting);

}  // namespace swapgate::harness
