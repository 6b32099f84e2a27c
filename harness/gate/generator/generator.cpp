#include "gate/generator/generator.hpp"

#include <cctype>
#include <cstdlib>

#include "gate/generator/cache_entry.hpp"
#include "gate/generator/program.hpp"
#include "system/text.hpp"
#include "targets/linux/processes.hpp"

namespace swapgate::harness {
namespace {

std::string macro_name(std::string_view prefix, std::string_view name) {
  std::string macro(prefix);
  for (const char letter : name) macro += letter == '-' ? '_' : static_cast<char>(std::toupper(letter));
  return macro;
}

Words macros_of(const GenerationPlan& plan) {
  Words macros;
  for (const std::string& trait : plan.traits) macros.push_back(macro_name("SPECIMEN_TRAIT_", trait));
  if (!plan.traits.empty()) macros.emplace_back("SPECIMEN_TRAITS");
  if (plan.needs_cpp()) macros.emplace_back("SPECIMEN_CPP");
  return macros;
}

// The flags that make only these parts of module.c.
Words only_parts(std::initializer_list<std::string_view> names) {
  Words flags{"-DSPECIMEN_IN_PARTS"};
  for (const std::string_view name : names) flags.push_back(macro_name("-DSPECIMEN_PART_", name));
  return flags;
}

// Only the layout for Linux is made to span several objects. A forced header would be compiled into each, and -w would
// hide that a dialect needs what another part declares.
bool can_be_built_in_parts(const Subject& subject) {
  const auto forbids_it = [](const std::string& flag) { return flag.starts_with("-include") || flag == "-w"; };
  return subject.target == default_target && subject.build.empty() && subject.delivery != Delivery::source &&
         std::ranges::none_of(subject.compiler + subject.compile_flags, forbids_it);
}

void run_steps(const std::vector<Words>& steps, const Path& folder, const GenerationPlan& plan) {
  for (const Words& step : steps) run_compiler(step, folder, concat("generation '", plan.name, "'"));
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
      run_mark_(concat(os::process_id(), " ", os::file_clock_ns())),
      compiles_parts_(can_be_built_in_parts(subject_)) {
  if (subject_.dialect.empty() && subject_.build.empty())
    throw ToolError("{}: the key 'dialect' is missing", subject_.name);
  must(os::make_folders(cache_));
}

std::string Generator::source(const GenerationPlan& plan, const Stamp& stamp) const {
  return render_source(source_template_, plan, stamp, subject_);
}

Words Generator::flags_without_traits(const GenerationPlan& plan) const {
  Words flags = target_.compile_flags(plan) + Words{"-I" + specimen_.native()};
  if (!subject_.dialect.empty()) flags.push_back("-I" + subject_.dialect.parent_path().native());
  flags += subject_.compile_flags;
  if (subject_.design == Design::patcher) flags.emplace_back("-DSPECIMEN_PATCHED");
  return flags;
}

Words Generator::compile_flags(const GenerationPlan& plan) const {
  Words flags = flags_without_traits(plan);
  for (const std::string& macro : macros_of(plan)) flags.push_back("-D" + macro);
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
  std::ranges::move(link_commands(plan, inputs), std::back_inserter(steps));
  return steps;
}

std::vector<Words> Generator::link_commands(const GenerationPlan& plan, const Words& objects) const {
  const Linking linking = target_.linking(plan, objects);
  std::vector<Words> steps = linking.before;
  steps.push_back(subject_.build.empty() ? linking.link : own_build("module.c", "./module.o", target_.linked_name()));
  steps.insert(steps.end(), linking.after.begin(), linking.after.end());
  return steps;
}

// A response file, a wrapper, a variable or a header that comes to hide another is in no list of inputs. They show in
// the command that the compiler would really run, and in the text that it would see.
const std::string& Generator::settings() const {
  if (!settings_.empty()) return settings_;
  std::string settings = concat(own_version(), toolchain().version);
  if (!subject_.is_built_in) {
    const TemporaryFolder folder;
    const GenerationPlan plain;
    write_bytes(folder.path() / "module.c", source(plain, stamp_of(plain)));
    const auto output_of = [&](const Words& more, const Path& where) {
      const Words command = toolchain().c + compile_flags(plain) + more;
      return run_to_end({.arguments = command, .environment = {std::string(generator_mark)}, .folder = where}).output;
    };
    settings += output_of({"-###", "-S", "-x", "c", "/dev/null", "-o", "module.s"}, cache_) +
                output_of({"-E", "-P", "module.c"}, folder.path());
  }
  return settings_ = digest_of(settings);
}

// Each has the plain stamp, and only the game has the schema.
const CompiledPart& Generator::compile_part(const GenerationPlan& plan, std::string_view name) const {
  if (!parts_) parts_.emplace(cache_, settings());
  PartRecipe recipe{.name = std::string(name), .macros = macros_of(plan)};
  if (name == "cpp") {
    recipe.command = toolchain().cpp + flags_without_traits(plan);
    recipe.source_name = "module.cpp";
    recipe.source = recipe.source_without_behaviour = "#include \"cpp_part.cpp\"\n";
    return parts_->compile(recipe);
  }
  recipe.command =
      toolchain().c + flags_without_traits(plan) + only_parts({name}) + Words{"-Werror=implicit-function-declaration"};
  recipe.source_name = "module.c";
  GenerationPlan relevant{.schema = name == "game" ? plan.schema : SchemaPlan(),
                          .build_fault = name == "tail" ? plan.build_fault : ""};
  recipe.source_without_behaviour = source(relevant, stamp_of({}));
  relevant.behaviour = plan.behaviour;
  recipe.source = source(relevant, stamp_of({}));
  return parts_->compile(recipe);
}

Words Generator::make_from_parts(const GenerationPlan& plan, const Path& folder) const {
  Words objects;
  Words included;
  for (const std::string_view name : {"head", "witness", "game", "tail", "cpp"}) {
    if (name == "cpp" && !plan.needs_cpp()) continue;
    const CompiledPart& part = compile_part(plan, name);
    write_bytes(folder / part.file_name, part.bytes);
    objects.push_back(part.file_name);
    included += part.inputs;
  }
  run_steps(link_commands(plan, objects), folder, plan);
  return included;
}

// A dialect may lean on what the rest of module.c has included or keeps to itself. It then compiles only with that.
Words Generator::make(const GenerationPlan& plan, const Path& folder) const {
  try {
    if (compiles_parts_) return make_from_parts(plan, folder);
  } catch (const ToolError&) {  // NOLINT(bugprone-empty-catch): if the whole fails too, that error is reported.
  }
  run_steps(commands(plan), folder, plan);
  compiles_parts_ = false;
  return prerequisites(read_bytes(folder / "module.d"));
}

// The dialect may include any file, so the compiler's own list says what an entry was made from. Nothing says that
// of a subject's own command or libraries, so what they make is good for one run only.
const Artifact& Generator::compile(const GenerationPlan& plan, const Stamp& stamp) const {
  const std::string text = source(plan, stamp);
  std::string recipe = settings() + text;
  for (const Words& step : commands(plan)) recipe += quote(step);
  recipe = digest_of(recipe);
  if (const auto known = compiled_.find(recipe); known != compiled_.end()) return known->second;

  const auto make_entry = [&](const Path& folder) {
    write_bytes(folder / "module.c", text);
    Words files = make(plan, folder) + Words{target_.linked_name()};
    for (const char* spent :
         {"module.o", "head.o", "witness.o", "game.o", "tail.o", "cpp.o", "cpp_part.o", "rust_part.a", "libmissing.so"})
      fs::remove(folder / spent);
    for (const char* name : {"cpp_part.cpp", "rust_part.rs", "missing_library.c", "hide_everything.map"})
      files.push_back(specimen_ / name);
    if (!subject_.version_script.empty()) files.push_back(subject_.version_script);
    return files;
  };
  const bool lasts = subject_.build.empty() && subject_.link_flags.empty();
  const CacheEntry entry(cache_, recipe, make_entry, lasts ? "" : run_mark_);
  const Path module = entry.folder() / target_.linked_name();
  return compiled_[recipe] = {read_bytes(module), module};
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

// An edit that changed these files too would be several saves, and a watcher might build between them.
std::vector<const CompiledPart*> Generator::parts_shared_by(const std::vector<GenerationPlan>& all) const {
  const auto is_like_the_first = [&](const GenerationPlan& plan) {
    return plan.schema == all.front().schema && macros_of(plan).empty();
  };
  if (!compiles_parts_ || all.empty() || !std::ranges::all_of(all, is_like_the_first)) return {};
  const auto parts_of = [&](const GenerationPlan& plan) {
    return std::vector{&compile_part(plan, "witness"), &compile_part(plan, "game")};
  };
  try {
    const auto has_the_same = [&](const GenerationPlan& plan) { return parts_of(plan) == parts_of(all.front()); };
    if (std::ranges::all_of(all, has_the_same)) return parts_of(all.front());
    return {};
  } catch (const ToolError&) {
    return {};
  }
}

void Generator::write_project(const Path& folder, const GenerationPlan& plan,
                              const std::vector<GenerationPlan>& all) const {
  if (!fs::exists(folder / "CMakeLists.txt")) {
    fs::create_directories(folder);
    for (const Path& file : files_under(installation_.share / "project"))
      write_bytes(folder / file.filename(), read_bytes(file));
  }
  write_if_changed(folder / "target.cmake", target_.project_settings());
  const Path built_file = Path("output") / row_named(target_forms(), subject_.target).built_name;
  const bool is_for_cmake = plan.build_fault == "configure-error" || plan.build_fault == "no-artifact";
  Words objects;
  for (const CompiledPart* part : parts_shared_by(all)) {
    write_if_changed(folder / part->file_name, part->bytes);
    objects.push_back(part->file_name);
  }
  const Words flags = compile_flags(plan) + (objects.empty() ? Words() : only_parts({"head", "tail"}));
  write_if_changed(
      folder / "generation.cmake",
      fmt::format("set(built_file {})\nset(compile_flags{})\nset(shared_objects{})\nset(link_flags{})\n"
                  "set(own_build{})\nset(build_fault {})\n",
                  built_file.native(), cmake_list(flags), cmake_list(objects), cmake_list(target_.link_flags(plan)),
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
