#include "subjects/subject.hpp"

#include "documents/document.hpp"
#include "results/causes.hpp"
#include "results/rules.hpp"
#include "system/text.hpp"
#include "targets/linux/processes.hpp"

namespace swapgate::harness {
namespace {

// It sizes its block by the specimen's own constant, and does not carry the actors by hand.
bool takes_any_world(const Path& dialect) {
  const std::string text = dialect.empty() ? "" : read_bytes(dialect);
  return contains(text, "SPECIMEN_WORLD_BYTES") && !contains(text, "actors");
}

class SubjectReader {
 public:
  SubjectReader(const Installation& installation, const Path& file)
      : installation_(installation),
        file_(fs::absolute(file).lexically_normal()),
        folder_(file_.parent_path()),
        root_(read_document(file)) {}

  [[nodiscard]] Subject read() const {
    root_.allow_keys(
        {"format",     "about",          "command", "prepare",           "dialect", "compiler", "compile_flags",
         "link_flags", "version_script", "build",   "delivery",          "file",    "watches",  "reloads_within_ms",
         "promises",   "supports",       "store",   "keeps_generations", "exact",   "design",   "restamp",
         "waives",     "target",         "program"});
    Subject subject{.command = command(root_.require("command")), .file = file_, .folder = folder_};
    if (const Node* about = root_.find("about")) subject.about = about->as_text();
    if (const Node* target = root_.find("target")) subject.target = target->as_choice(names_in(target_forms()));
    subject.module_name = row_named(target_forms(), subject.target).module_name;
    if (const Node* prepare = root_.find("prepare")) subject.prepare = command(*prepare);
    if (const Node* program = root_.find("program")) {
      if (subject.target != "windows") program->reject("'program' is only for the target 'windows'; use 'prepare'");
      subject.program = words(*program);
    }
    if (contains(quote(subject.command), "{program}") == subject.program.empty())
      root_.require("command").reject("{program} in 'command' and the key 'program' need each other");
    if (subject.target != "windows" && contains(quote(subject.prepare) + quote(subject.command), "{cache}"))
      root_.require("command").reject("{cache} is only for the target 'windows'");
    read_building(subject);
    read_delivery(subject);
    read_claims(subject);
    return subject;
  }

 private:
  void read_building(Subject& subject) const {
    if (const Node* build = root_.find("build")) {
      subject.build = command(*build);
      if (!contains(quote(subject.build), "{output}")) build->reject("'build' must write the module to {output}");
    }
    if (const Node* restamp = root_.find("restamp")) subject.allows_restamping = restamp->as_flag();
    if (const Node* dialect = root_.find("dialect")) subject.dialect = existing_file(*dialect);
    if (const Node* compiler = root_.find("compiler")) subject.compiler = command(*compiler);
    if (const Node* flags = root_.find("compile_flags")) subject.compile_flags = words(*flags);
    for (const char* key : {"link_flags", "version_script"}) {
      if (const Node* node = root_.find(key); node != nullptr && !subject.build.empty()) {
        node->reject(fmt::format("'{}' has no effect beside 'build', which does the linking", key));
      }
    }
    if (const Node* flags = root_.find("link_flags")) subject.link_flags = words(*flags);
    if (const Node* script = root_.find("version_script")) subject.version_script = existing_file(*script);
  }

  void read_delivery(Subject& subject) const {
    if (const Node* watches = root_.find("watches")) subject.watches = watches->as_flag();
    if (const Node* delivery = root_.find("delivery")) {
      const std::map<std::string, Delivery> ways{{"path", Delivery::path},
                                                 {"rename", Delivery::rename},
                                                 {"overwrite", Delivery::overwrite},
                                                 {"source", Delivery::source}};
      subject.delivery = ways.at(delivery->as_choice({"path", "rename", "overwrite", "source"}));
      if (subject.delivery == Delivery::source && !subject.build.empty())
        delivery->reject("a subject that is given source compiles it itself, so 'build' has no effect");
      if (subject.watches && subject.delivery == Delivery::path)
        delivery->reject("a subject that watches one file cannot be given new paths");
    }
    if (subject.delivery == Delivery::source) subject.module_name = "game.c";
    if (const Node* file = root_.find("file")) subject.module_name = file->as_relative_path();
    const Node* within = root_.find("reloads_within_ms");
    if (subject.watches) subject.reloads_within = std::chrono::seconds(1);
    if (within != nullptr) subject.reloads_within = std::chrono::milliseconds(within->as_number(0, 60'000));
  }

  void read_claims(Subject& subject) const {
    const std::vector<std::string> rules = names_in(rule_texts());
    subject.promises = {rules.begin(), rules.end()};
    if (const Node* promises = root_.find("promises")) {
      subject.promises = promises->as_choices(rules);
      if (subject.promises.empty()) promises->reject("a subject that promises nothing could never fail");
    }
    if (const Node* supports = root_.find("supports")) subject.supports = supports->as_choices(features());
    if (subject.supports.contains("authoring") && subject.target != default_target)
      root_.require("supports").reject("'authoring' is judged only on Linux");
    subject.implies_large_state = !subject.supports.contains("large-state") && takes_any_world(subject.dialect);
    if (const Node* waives = root_.find("waives")) subject.waives = waives->as_choices(names_in(cause_texts()));
    if (const Node* design = root_.find("design")) {
      const std::string name = design->as_choice({"loader", "one-process", "patcher"});
      if (name != "loader") subject.design = name == "patcher" ? Design::patcher : Design::one_process;
    }
    if (const Node* store = root_.find("store")) subject.store = store->as_relative_path();
    if (const Node* exact = root_.find("exact")) subject.exact = exact->as_flag();
    if (subject.exact) subject.supports.insert({"verdicts", "causes", "notices"});
    if (const Node* keeps = root_.find("keeps_generations"))
      subject.keeps_generations = static_cast<std::size_t>(keeps->as_number(1, 1000));
  }

  [[nodiscard]] std::vector<std::string> command(const Node& node) const {
    std::vector<std::string> texts = words(node);
    if (texts.empty()) node.reject(fmt::format("'{}' is empty", node.key));
    if (contains(texts.front(), "/") && !texts.front().starts_with("{cache}")) texts.front() = folder_ / texts.front();
    return texts;
  }

  [[nodiscard]] std::string expand(std::string text) const {
    text = replace_all(std::move(text), "{here}", folder_.native());
    text = replace_all(std::move(text), "{programs}", installation_.programs.native());
    text = replace_all(std::move(text), "{share}", installation_.share.native());
    return replace_all(std::move(text), "{include}", installation_.include.native());
  }

  [[nodiscard]] std::vector<std::string> words(const Node& node) const {
    std::vector<std::string> texts = node.as_texts();
    for (std::string& text : texts) text = expand(text);
    return texts;
  }

  [[nodiscard]] Path existing_file(const Node& node) const {
    Path file = folder_ / expand(node.as_text());
    if (!fs::is_regular_file(file)) node.reject(fmt::format("there is no file {}", file.native()));
    if (file.filename().native().find_first_of("\"\\\r\n") != std::string::npos) {
      node.reject("the file's name cannot hold a quote, a backslash or a line break");
    }
    return file;
  }

  const Installation& installation_;
  Path file_;
  Path folder_;
  Node root_;
};

}  // namespace

std::span<const TargetForm> target_forms() {
  static constexpr auto forms = std::to_array<TargetForm>({
      {.name = default_target, .module_name = "libgame.so", .built_name = "libspecimen.so"},
      {.name = "windows", .module_name = "game.dll", .built_name = "specimen.dll"},
      {.name = "wasm", .module_name = "game.wasm", .built_name = "specimen.wasm"},
  });
  return forms;
}

std::vector<std::string> features() {
  return {"entry",       "create",          "restore",    "migrate",          "validate", "quiesce",
          "checkpoint",  "destroy",         "errors",     "identity",         "services", "settings",
          "manifest",    "trials",          "background", "background-build", "recovery", "authoring",
          "large-state", "described-state", "verdicts",   "causes",           "notices"};
}

std::vector<std::string> built_in_subjects(const Installation& installation) {
  return must(os::list_folder(installation.share / "subjects"));
}

void prepare(const Subject& subject) {
  if (subject.prepare.empty()) return;
  const Finished finished = run_to_end({.arguments = subject.prepare, .folder = subject.folder});
  if (!finished.exit.succeeded()) {
    throw ToolError("the subject's prepare command ended with {}:\n{}\n{}", finished.exit.describe(),
                    quote(subject.prepare), finished.output);
  }
}

Subject built_in_subject(const Installation& installation, const std::string& name) {
  Subject subject = SubjectReader(installation, installation.share / "subjects" / name / "subject.toml").read();
  subject.name = name;
  subject.is_built_in = true;
  return subject;
}

Subject find_subject(const Installation& installation, const std::string& name_or_file) {
  if (name_or_file.empty()) return built_in_subject(installation, std::string(default_subject));
  const std::vector<std::string> names = built_in_subjects(installation);
  const std::string name = lower_case(name_or_file);
  const bool is_built_in = std::ranges::count(names, name) > 0;
  const Path file = fs::is_directory(name_or_file) ? Path(name_or_file) / "subject.toml" : Path(name_or_file);
  if (is_built_in && fs::is_regular_file(file)) {
    throw ToolError("'{0}' is both a built-in subject and one in this folder; write ./{0} for yours", name_or_file);
  }
  if (is_built_in) return built_in_subject(installation, name);
  if (!fs::is_regular_file(file)) {
    throw ToolError("'{}' is neither a subject nor a file{}", name_or_file, suggest(name, names));
  }
  Subject subject = SubjectReader(installation, file).read();
  subject.name = name_or_file;
  return subject;
}

Subject find_linux_subject(const Installation& installation, const std::string& name_or_file) {
  Subject subject = find_subject(installation, name_or_file);
  if (subject.target != default_target)
    throw ToolError("{} has the target '{}', which only run, explore and replay know", subject.name, subject.target);
  return subject;
}

}  // namespace swapgate::harness
