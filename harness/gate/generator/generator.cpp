#include "gate/generator/generator.hpp"

#include <cctype>
#include <cstdlib>

#include "gate/generator/program.hpp"
#include "system/text.hpp"
#include "targets/linux/processes.hpp"

namespace swapgate::harness {
namespace {

std::string macro_for(const std::string& trait) {
  std::string macro = "-DSPECIMEN_TRAIT_";
  for (const char letter : trait) macro += letter == '-' ? '_' : static_cast<char>(std::toupper(letter));
  return macro;
}

// A bracket argument, in which CMake interprets nothing.
std::string cmake_list(const Words& words) {
  std::string list;
  for (const std::string& word : words) {
    std::string fence = "=";
    while (contains(word + "]", "]" + fence + "]")) fence += '=';
    list += fmt::format(" [{0}[{1}]{0}]", fence, word);
  }
  return list;
}

void write_if_changed(const Path& file, const std::string& text) {
  if (!fs::exists(file) || read_bytes(file) != text) write_bytes(file, text);
}

}  // namespace

// sccache is known by name too, since a subject that is given source starts the compiler itself.
bool is_compilers_own(int process) {
  return read_proc(process, "comm") == "sccache\n" || contains(read_proc(process, "environ"), generator_mark);
}

Generator::Generator(Installation installation, Subject subject, const Target& target, const Path& cache)
    : installation_(std::move(installation)),
      subject_(std::move(subject)),
      target_(target),
      cache_(fs::absolute(cache) / "modules"),
      specimen_(installation_.share / "specimen"),
      source_template_(read_bytes(specimen_ / "module.c.in")),
      run_mark_(concat(os::process_id(), " ", os::file_clock_ns())) {
  if (subject_.dialect.empty() && subject_.build.empty())
    throw ToolError("{}: the key 'dialect' is missing", subject_.name);
  must(os::make_folders(cache_));
}

std::string Generator::source(const GenerationPlan& plan, const Stamp& stamp) const {
  return render_source(source_template_, plan, stamp, subject_);
}

Words Generator::compile_flags(const GenerationPlan& plan) const {
  Words flags = target_.compile_flags(plan) + Words{"-I" + specimen_.native()};
  if (!subject_.dialect.empty()) flags.push_back("-I" + subject_.dialect.parent_path().native());
  flags += subject_.compile_flags;
  for (const std::string& trait : plan.traits) flags.push_back(macro_for(trait));
  if (!plan.traits.empty()) flags.emplace_back("-DSPECIMEN_TRAITS");
  if (subject_.design == Design::patcher) flags.emplace_back("-DSPECIMEN_PATCHED");
  if (plan.needs_cpp()) flags.emplace_back("-DSPECIMEN_CPP");
  return flags;
}

bool Generator::can_build(const GenerationPlan& plan) const {
  const auto shapes_the_link = [](const std::string& name) {
    const Trait& trait = row_named(traits(), name);
    return !trait.link_flags.empty() || trait.without_version_script || name == "missing-library" ||
           name == "executable";
  };
  const auto needs_a_binary = [](const std::string& name) {
    return name == "rust" || name == "separate-symbols" || name == "wrong-architecture" || name == "other-sanitizer";
  };
  const bool is_source = subject_.delivery == Delivery::source;
  if (is_source && std::ranges::any_of(plan.traits, needs_a_binary)) return false;
  return (subject_.build.empty() && !is_source) ||
         (!plan.needs_cpp() && std::ranges::none_of(plan.traits, shapes_the_link));
}

bool Generator::is_sanitized() const { return contains(quote(compile_flags({}) + subject_.build), "-fsanitize="); }

Words Generator::own_build(const std::string& source, const std::string& object, const std::string& output) const {
  Words command = subject_.build;
  for (std::string& word : command)
    word = replace_all(replace_all(replace_all(word, "{source}", source), "{object}", object), "{output}", output);
  return command;
}

std::vector<Words> Generator::commands(const GenerationPlan& plan) const {
  const Words compiler = toolchain().c + compile_flags(plan) + Words{"-MD", "-MF", "module.d", "module.c"};
  if (subject_.delivery == Delivery::source) return {compiler + Words{"-E", "-P", "-o", target_.linked_name()}};
  std::vector<Words> steps{compiler + Words{"-c", "-o", "module.o"}};
  Words inputs{"module.o"};
  if (plan.needs_cpp()) {
    steps.push_back(toolchain().cpp + compile_flags(plan) +
                    Words{"-c", specimen_ / "cpp_part.cpp", "-o", "cpp_part.o"});
    inputs.emplace_back("cpp_part.o");
  }
  const Linking linking = target_.linking(plan, inputs);
  steps.insert(steps.end(), linking.before.begin(), linking.before.end());
  steps.push_back(subject_.build.empty() ? linking.link : own_build("module.c", "./module.o", target_.linked_name()));
  steps.insert(steps.end(), linking.after.begin(), linking.after.end());
  return steps;
}

// The dialect may include any file, so the compiler's own list says what an entry was made from. Nothing says that
// of a subject's own command or libraries, so what they make is good for one run only.
std::string Generator::digest_of_inputs(const Path& entry) const {
  std::vector<std::string> files = prerequisites(read_bytes(entry / "module.d"));
  for (const char* name : {"cpp_part.cpp", "rust_part.rs", "missing_library.c", "hide_everything.map"}) {
    files.push_back(specimen_ / name);
  }
  if (!subject_.version_script.empty()) files.push_back(subject_.version_script);
  files.push_back(target_.linked_name());
  std::string digests = subject_.build.empty() && subject_.link_flags.empty() ? "" : run_mark_;
  for (const std::string& file : files)
    digests += os::read_file(entry / file, SIZE_MAX).map(digest_of).value_or("gone");
  return digest_of(digests);
}

// A response file, a wrapper, a variable or a header that comes to hide another is in no list of inputs. They show in
// the command that the compiler would really run, and in the text that it would see.
std::string Generator::digest_of_settings() const {
  if (subject_.is_built_in) return "built in";
  const TemporaryFolder folder;
  const GenerationPlan plain;
  write_bytes(folder.path() / "module.c", source(plain, stamp_of(plain)));
  const auto output_of = [&](const Words& more, const Path& where) {
    const Words command = toolchain().c + compile_flags(plain) + more;
    return run_to_end({.arguments = command, .environment = {std::string(generator_mark)}, .folder = where}).output;
  };
  return digest_of(output_of({"-###", "-S", "-x", "c", "/dev/null", "-o", "module.s"}, cache_) +
                   output_of({"-E", "-P", "module.c"}, folder.path()));
}

const Artifact& Generator::compile(const GenerationPlan& plan, const Stamp& stamp) const {
  const std::string text = source(plan, stamp);
  const std::vector<Words> steps = commands(plan);
  if (settings_digest_.empty()) settings_digest_ = digest_of_settings();
  std::string recipe = concat(own_version(), toolchain().version, settings_digest_, text);
  for (const Words& step : steps) recipe += quote(step);
  const Path entry = cache_ / digest_of(recipe);
  if (const auto known = compiled_.find(entry); known != compiled_.end()) return known->second;
  must(os::make_folders(entry));
  const os::ProcessLock lock = must(os::ProcessLock::acquire(entry / "lock"));
  if (!fs::exists(entry / "made-from") || read_bytes(entry / "made-from") != digest_of_inputs(entry)) {
    fs::remove(entry / "made-from");
    write_bytes(entry / "module.c", text);
    for (const Words& step : steps) run_compiler(step, entry, concat("generation '", plan.name, "'"));
    for (const char* spent : {"module.o", "cpp_part.o", "rust_part.a", "libmissing.so"}) fs::remove(entry / spent);
    write_bytes(entry / "made-from", digest_of_inputs(entry));
  }
  note_use(entry);
  return compiled_[entry] = {read_bytes(entry / target_.linked_name()), entry / target_.linked_name()};
}

Artifact Generator::build(const GenerationPlan& plan) const {
  // What a subject's own command makes may be signed, packed or text, so it is changed only with leave.
  const bool is_restamped = subject_.build.empty() ? subject_.delivery != Delivery::source : subject_.allows_restamping;
  Artifact artifact = compile(plan, stamp_of(is_restamped ? GenerationPlan() : plan));
  if (is_restamped) restamp(artifact.bytes, stamp_of(plan));
  target_.finish(artifact, plan);
  // It is text, and no source that compiles either.
  if (plan.has("not-a-library"))
    artifact.bytes = "int broken = planted_syntax_error +;\n" + source(plan, stamp_of(plan));
  return artifact;
}

void Generator::write_project(const Path& folder, const GenerationPlan& plan) const {
  if (!fs::exists(folder / "CMakeLists.txt")) {
    fs::create_directories(folder);
    for (const Path& file : files_under(installation_.share / "project"))
      write_bytes(folder / file.filename(), read_bytes(file));
  }
  write_if_changed(folder / "target.cmake", target_.project_settings());
  const Path built_file = Path("output") / row_named(target_forms(), subject_.target).built_name;
  const bool is_for_cmake = plan.build_fault == "configure-error" || plan.build_fault == "no-artifact";
  write_if_changed(
      folder / "generation.cmake",
      fmt::format(
          "set(built_file {})\nset(compile_flags{})\nset(link_flags{})\nset(own_build{})\nset(build_fault {})\n",
          built_file.native(), cmake_list(compile_flags(plan)), cmake_list(target_.link_flags(plan)),
          cmake_list(own_build(folder / "module.c", "$<TARGET_OBJECTS:compiled>", built_file)),
          is_for_cmake ? plan.build_fault : "none"));
  write_if_changed(folder / "plan",
                   fmt::format("{} {} {}\n", plan.number, plan.build_fault.empty() ? "-" : plan.build_fault,
                               plan.hold_point && plan.hold_point->place == "compile" ? plan.hold_point->name : "-"));
  write_if_changed(folder / "module.c", source(plan, stamp_of(plan)));
}

void Generator::write_sources(const Path& folder, const std::vector<GenerationPlan>& plans) const {
  for (const GenerationPlan& plan : plans) {
    const Path own = folder / fmt::format("{}-{}", plan.number, plan.name);
    fs::create_directories(own);
    write_bytes(own / "module.c", source(plan, stamp_of(plan)));
    std::string script;
    for (const Words& step : commands(plan)) script += quote(step) + "\n";
    write_bytes(own / "commands.txt", script);
  }
  fs::create_directories(folder / "included");
  for (const Path& file : files_under(specimen_)) write_bytes(folder / "included" / file.filename(), read_bytes(file));
  if (subject_.dialect.empty()) return;
  // A dialect may be split into files whose names start with its own.
  for (const fs::directory_entry& file : fs::directory_iterator(subject_.dialect.parent_path())) {
    if (!file.is_regular_file() || !file.path().filename().native().starts_with(subject_.dialect.stem().native()))
      continue;
    write_bytes(folder / "included" / file.path().filename(), read_bytes(file));
  }
}

}  // namespace swapgate::harness
