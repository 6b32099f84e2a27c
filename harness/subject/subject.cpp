#include "subject/subject.hpp"

#include "scenario/vocabulary.hpp"
#include "system/document.hpp"
#include "system/text.hpp"

namespace swapgate::harness {
namespace {

class SubjectReader {
 public:
  SubjectReader(const Installation& installation, const Path& file)
      : installation_(installation), folder_(fs::absolute(file).parent_path()), root_(read_document(file)) {}

  [[nodiscard]] Subject read() const {
    root_.allow_keys({"format", "about", "command", "dialect", "compile_flags", "version_script", "supports", "store",
                      "keeps_generations", "exact"});
    Subject subject;
    subject.command = words(root_.require("command"));
    if (subject.command.empty()) root_.require("command").reject("'command' is empty");
    if (contains(subject.command.front(), "/")) subject.command.front() = folder_ / subject.command.front();
    subject.dialect = existing_file(root_.require("dialect"));
    if (const Node* about = root_.find("about")) subject.about = about->as_text();
    if (const Node* flags = root_.find("compile_flags")) subject.compile_flags = words(*flags);
    if (const Node* script = root_.find("version_script")) subject.version_script = existing_file(*script);
    if (const Node* store = root_.find("store")) subject.store = store->as_text();
    if (const Node* exact = root_.find("exact")) subject.exact = exact->as_flag();
    if (const Node* keeps = root_.find("keeps_generations")) {
      subject.keeps_generations = static_cast<std::size_t>(keeps->as_number(1, 1000));
    }
    if (const Node* supports = root_.find("supports")) {
      for (const Node& feature : supports->as_list()) subject.supports.insert(feature.as_choice(features()));
    }
    return subject;
  }

 private:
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
  Path folder_;
  Node root_;
};

}  // namespace

std::vector<std::string> built_in_subjects(const Installation& installation) {
  return must(os::list_folder(installation.share / "subjects"));
}

Subject find_subject(const Installation& installation, const std::string& name_or_file) {
  const std::vector<std::string> names = built_in_subjects(installation);
  const std::string name = lower_case(name_or_file);
  const bool is_built_in = std::ranges::count(names, name) > 0;
  if (!is_built_in && !fs::is_regular_file(name_or_file)) {
    throw ToolError("'{}' is neither a subject nor a file{}", name_or_file, suggest(name, names));
  }
  const Path file = is_built_in ? installation.share / "subjects" / name / "subject.toml" : Path(name_or_file);
  Subject subject = SubjectReader(installation, file).read();
  subject.name = is_built_in ? name : name_or_file;
  subject.is_built_in = is_built_in;
  return subject;
}

}  // namespace swapgate::harness
