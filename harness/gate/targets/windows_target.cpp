// DLLs from MinGW, in processes under Wine.
#include "gate/generator/optional_tools.hpp"
#include "gate/generator/program.hpp"
#include "gate/generator/source.hpp"
#include "gate/targets/target.hpp"
#include "gate/targets/windows_cures.hpp"
#include "gate/targets/wine_writer.hpp"
#include "targets/linux/processes.hpp"
#include "targets/wine/endings.hpp"
#include "targets/wine/mingw.hpp"
#include "targets/wine/pe_editor.hpp"

namespace swapgate::harness {
namespace {

Words mingw_c() { return {mingw_program("gcc")}; }
Words mingw_cpp() { return {mingw_program("g++")}; }

// What Windows or MinGW has no match for. Wine, unlike Windows, loads a DLL with an unresolved import.
constexpr auto lacking_on_windows = std::to_array<std::string_view>(
    {"malloc-lock", "scribble", "rust", "separate-symbols", "bfd", "gold", "lld", "mold", "canary-overflow",
     "canary-undefined", "canary-leak", "canary-race", "unique-symbols", "static-libstdcxx", "nodelete",
     "initial-exec-tls", "thread-local-destructor", "other-sanitizer", "unresolved-import"});

constexpr auto words_on_windows = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"SIGSEGV", "an access violation"},
    {"SIGILL", "an illegal instruction"},
    {"SIGABRT", "an abort"},
    {"No such file", "(error 2)"},
    {"(/dev/null)", "win.ini)"},
    {"libmissing.so", "libmissing.dll"},
});

// The DLL records this name, which leaves room for the path that it is delivered under.
std::string linked_pdb() { return "module" + std::string(220, '_') + ".pdb"; }

// A built-in subject is prepared by a build with CMake.
Wine find_wine_and_mingw(const Subject& subject) {
  const bool needs_a_build = subject.is_built_in && !subject.prepare.empty();
  require_tools(subject, Words{"wine", "mingw"} + (needs_a_build ? Words{"cmake", "ninja", "flock"} : Words()));
  return Wine::find().value();
}

std::uint64_t play_of(int process) {
  return number_after(replace_all(read_proc(process, "environ"), {"\0", 1}, "\n"), "SWAPGATE_PLAY=");
}

class WindowsTarget final : public Target {
 public:
  explicit WindowsTarget(const Setting& setting)
      : setting_(setting),
        wine_(find_wine_and_mingw(setting.subject)),
        toolchain_{.c = setting.subject.compiler.empty() ? mingw_c() : setting.subject.compiler, .cpp = mingw_cpp()} {
    toolchain_.version = concat(Toolchain::version_of(toolchain_.c), ", under ", wine_.version);
  }

  [[nodiscard]] const Toolchain& toolchain() const override { return toolchain_; }
  [[nodiscard]] bool has(std::string_view name) const override {
    return std::ranges::count(lacking_on_windows, name) == 0;
  }
  [[nodiscard]] std::string linked_name() const override { return "module.dll"; }
  [[nodiscard]] Words compile_flags(const GenerationPlan&) const override { return {"-g"}; }

  [[nodiscard]] Words link_flags(const GenerationPlan& plan) const override {
    Words flags = Words{"-static"} + setting_.subject.link_flags;
    for (const std::string& name : plan.traits) flags += row_named(traits(), name).link_flags;
    return flags;
  }

  [[nodiscard]] Linking linking(const GenerationPlan& plan, const Words& objects) const override {
    Linking steps{.link = (plan.needs_cpp() ? toolchain_.cpp : toolchain_.c) + Words{"-o", linked_name()} + objects};
    if (!plan.has("executable")) steps.link.emplace_back("-shared");
    if (plan.has("missing-library")) {
      const Path source = setting_.installation.share / "specimen/missing_library.c";
      steps.before = {mingw_c() + Words{"-shared", source, "-o", "libmissing.dll", "-Wl,--out-implib=missing.lib"}};
      steps.link.emplace_back("missing.lib");
    }
    steps.link += link_flags(plan) + Words{"-Wl,--pdb=" + linked_pdb()};
    return steps;
  }

  // Generations that come from one compilation must not pass for one build, so each gets a GUID of its own.
  void finish(Artifact& artifact, const GenerationPlan& plan) const override {
    if (plan.has("wrong-architecture")) claim_to_be_for_arm(artifact.bytes);
    if (plan.has("hidden-entry")) hide_exports(artifact.bytes);
    if (!setting_.subject.build.empty()) return;
    std::optional<PdbReference> reference = pdb_reference_in(artifact.bytes);
    if (!reference) throw ToolError("the linker has made no PDB; GNU ld needs version 2.40 for that");
    const std::string linked_guid = reference->guid;
    reference->guid = digest_of(linked_guid + stamp_bytes(stamp_of(plan))).substr(0, linked_guid.size());
    set_pdb_reference(artifact.bytes, *reference);
    artifact.symbol_bytes = read_bytes(artifact.cached.parent_path() / linked_pdb());
    if (!plan.has("stale-symbols"))
      artifact.symbol_bytes = replace_all(std::move(artifact.symbol_bytes), linked_guid, reference->guid);
  }

  [[nodiscard]] std::string project_settings() const override {
    return "set(CMAKE_SYSTEM_NAME Windows)\n"
           "set(CMAKE_MODULE_LINKER_FLAGS_INIT -Wl,--pdb=output/specimen.pdb)\n";
  }

  [[nodiscard]] Path compile_adapter(const Words& arguments) const override {
    const bool is_cpp = std::ranges::any_of(arguments, [](const Path& word) { return word.extension() == ".cpp"; });
    return compile(is_cpp ? mingw_cpp() : mingw_c(), arguments, setting_.subject.folder);
  }

  void open() override {
    const Path sources = setting_.installation.share / "wine";
    writer_ = compile(mingw_c(), {"output_writer.c"}, sources);
    server_.emplace(wine_, setting_.cache, compile(mingw_c(), {"desktop_holder.c"}, sources));
  }

  [[nodiscard]] os::Command command_for(os::Command adapter) const override {
    return server_->command_for(std::move(adapter));
  }

  [[nodiscard]] std::unique_ptr<OutputWriter> make_writer(const Path& scratch) const override {
    const os::Command command{.arguments = {writer_}, .environment = {std::string(generator_mark)}, .own_group = true};
    return std::make_unique<WineWriter>(command_for(command), scratch);
  }

  [[nodiscard]] std::string describe_ending(const os::Exit& exit, std::string_view output) const override {
    return describe_windows_ending(exit, output);
  }

  // Wine itself handles every signal, whatever the program does about crashes.
  [[nodiscard]] Usage subjects_share_of(Usage usage) const override {
    usage.catches_crashes = false;
    return usage;
  }

  [[nodiscard]] bool is_own(int process) const override { return is_wines_own(process); }

  // Linux does not see which Windows process has started which.
  [[nodiscard]] std::vector<int> family_of(int adapter) const override {
    std::vector<int> family = harness::family_of(adapter);
    for (const int process : family.empty() ? family : descendants_of(os::process_id())) {
      if (is_windows_process(process) && play_of(process) == play_of(adapter)) family.push_back(process);
    }
    return family;
  }

  [[nodiscard]] std::map<Cause, std::string_view> cures() const override { return windows_cures(); }

  [[nodiscard]] std::string in_own_words(std::string cause, std::string_view fault) const override {
    if (fault == "stack-overflow") cause = replace_all(std::move(cause), "SIGSEGV", "a stack overflow");
    for (const auto& [of_linux, of_windows] : words_on_windows)
      cause = replace_all(std::move(cause), of_linux, of_windows);
    return cause;
  }

  void require_working(std::string_view output) const override { server_->require_working(output); }

  [[nodiscard]] std::map<Rule, std::string> unobservable_rules() const override {
    using enum Rule;
    std::map<Rule, std::string> rules{{sanitizer, "MinGW has no sanitizers"}};
    for (const Rule rule : {edit_atomic, draft_kept, asset_swap, project_isolated, watch_settles})
      rules[rule] = "live editing is judged only on Linux";
    return rules;
  }

 private:
  // With no time and no symbols in it, a program is the same on every machine.
  [[nodiscard]] Path compile(const Words& compiler, const Words& arguments, const Path& folder) const {
    const Words flags{"-I" + (setting_.installation.share / "adapter").native(), "-static", "-s",
                      "-Wl,--no-insert-timestamp"};
    return compile_program({.command = compiler + flags + arguments, .folder = folder, .name = "program.exe"},
                           setting_.cache);
  }

  Setting setting_;
  Wine wine_;
  Toolchain toolchain_;
  Path writer_;
  std::optional<WineServer> server_;
};

}  // namespace

std::unique_ptr<Target> make_windows_target(const Target::Setting& setting) {
  return std::make_unique<WindowsTarget>(setting);
}

}  // namespace swapgate::harness
