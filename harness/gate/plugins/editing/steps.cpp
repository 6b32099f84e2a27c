// The steps of live editing: what a person does to a project's files, and asks of the editor.

#include <png.h>

#include "documents/document.hpp"
#include "gate/driver/requester.hpp"
#include "gate/plugins/editing/editing.hpp"

namespace swapgate::harness {
namespace {

// Large enough that a few which are never freed break `no-residue`.
constexpr std::uint32_t emblem_side = 128;

std::string png_of(std::uint32_t width, std::uint32_t height, std::uint32_t colour) {
  png_image image{.version = PNG_IMAGE_VERSION, .width = width, .height = height, .format = PNG_FORMAT_BGRA};
  const std::vector<std::uint32_t> pixels(std::size_t{width} * height, 0xff000000 | colour);
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
  std::string bytes(size, '\0');
  if (::png_image_write_to_memory(&image, bytes.data(), &size, 0, pixels.data(), 0, nullptr) == 0)
    throw ToolError("{}", image.message);
  return bytes.substr(0, size);
}

std::string bad_image(const std::string& flaw) {
  std::string bytes = png_of(flaw == "too-wide" ? 8193 : emblem_side, 2, 0);
  if (flaw == "truncated") bytes.resize(bytes.find("IDAT") + 8);
  if (flaw == "damaged") bytes[bytes.find("IDAT") + 8] ^= 1;
  if (flaw == "empty") return "";
  return flaw == "text" ? "an image" : bytes;
}

std::string project_file(const std::string& kind) {
  if (kind == "misspelled") return "format = 1\nmodul = 'specimen'\n";
  return fmt::format(
      "format = 1\nmodule = 'specimen'\npreset = 'specimen'\ntree = '../build-tree'\nstore = '../store'\ntuning = "
      "'{}'\n"
      "images.emblem = 'emblem.png'\n",
      kind == "same" ? "tuning.toml" : kind + "-tuning.toml");
}

Requested request_for(EditingVerb verb, const Expectation& expect = {}, std::string argument = {}) {
  return {.verb = Verb::of_plugin,
          .expect = expect,
          .plugin_verb = name_of(verb),
          .argument = std::move(argument),
          .must_succeed = verb == EditingVerb::watch,
          .ends_play = verb == EditingVerb::switch_project};
}

bool needs_the_watcher(const Action& action) {
  const auto verb = editing_verb_named(action.plugin_verb);
  return action.is_watched() || verb == EditingVerb::touch || (verb == EditingVerb::paint && !action.by.empty());
}

class EditingSteps final : public PluginSteps {
 public:
  EditingSteps(SubjectRun& run, Requester& requester, const Generator& generator)
      : run_(run), requester_(requester), generator_(generator), project_(run.workspace() / "project") {}

  void begin(Session& session, const Scenario& scenario) override;
  void perform(Session& session, const Action& action) override;
  // Records what the project's files hold.
  void after_step(Session& session) override;

 private:
  void tune(Session& session, const Action& action);
  void paint(Session& session, const Action& action);
  void switch_project(Session& session, const Action& action);

  SubjectRun& run_;
  Requester& requester_;
  const Generator& generator_;
  Path project_;
  std::string tuning_ = "tuning.toml";
  Pairs revisions_;
  std::optional<std::string> painted_;
  int tamperings_ = 0;
};

void EditingSteps::begin(Session& session, const Scenario& scenario) {
  if (std::ranges::none_of(scenario.actions, needs_the_watcher)) return;
  generator_.write_project(project_, scenario.generation(1), scenario.generations);
  requester_.ask(session, request_for(EditingVerb::watch), "watch");
}

void EditingSteps::perform(Session& session, const Action& action) {
  fs::create_directories(project_);
  const EditingVerb verb = editing_verb_named(action.plugin_verb).value();
  switch (verb) {
    case EditingVerb::tune: tune(session, action); break;
    case EditingVerb::paint: paint(session, action); break;
    case EditingVerb::switch_project: switch_project(session, action); break;
    case EditingVerb::tamper:
      write_bytes(project_ / tuning_,
                  fmt::format("# Edit {} by hand.\nformat = 1\n[properties]\ntitle = {{ id = 5, value = 'mine' }}\n",
                              ++tamperings_));
      session.record(Acted{Acted::Deed::tampered});
      break;
    case EditingVerb::touch:
      for (const char* name : {".module.c.swp", "module.c~", "notes.txt"}) write_bytes(project_ / name, "not a source");
      requester_.ask(session, request_for(verb, action.expect), "settle");
      break;
    case EditingVerb::undo:
    case EditingVerb::redo:
    case EditingVerb::apply:
    case EditingVerb::save:
    case EditingVerb::revert:
    case EditingVerb::read:
    case EditingVerb::watch: requester_.ask(session, request_for(verb, action.expect), action.plugin_verb); break;
  }
}

void EditingSteps::tune(Session& session, const Action& action) {
  if (action.by != "stale" || revisions_.empty()) {
    const Request read = requester_.ask(session, request_for(EditingVerb::read), "properties");
    revisions_ = parse_pairs(read.succeeded() ? read.answer->cause : "");
  }
  std::string edits;
  for (const std::string& edit : split(action.argument, ",")) {
    edits +=
        concat(edits.empty() ? "" : " ", edit, "@", number_in(revisions_, edit.substr(0, edit.find('='))).value_or(0));
  }
  requester_.ask(session, request_for(EditingVerb::tune, action.expect, action.argument), "edit", edits);
}

void EditingSteps::paint(Session& session, const Action& action) {
  static const std::map<std::string, std::uint32_t> colours{{"red", 0xff0000}, {"green", 0x00ff00}, {"blue", 0x0000ff}};
  const auto colour = colours.find(action.argument);
  const bool is_good = colour != colours.end();
  painted_ = is_good ? png_of(emblem_side, emblem_side, colour->second) : bad_image(action.argument);
  write_bytes(project_ / "emblem.png", *painted_);
  if (action.argument == "missing") {
    fs::remove(project_ / "emblem.png");
    painted_.reset();
  }
  const std::string look = is_good ? fmt::format("{0}x{0}:{1:06x}", emblem_side, colour->second) : "";
  const bool is_watched = action.by == "saving";
  requester_.ask(session, request_for(is_watched ? EditingVerb::touch : EditingVerb::paint, action.expect, look),
                 is_watched ? "settle" : "image", is_watched ? "" : "emblem");
}

void EditingSteps::switch_project(Session& session, const Action& action) {
  const std::string& kind = action.argument;
  if (kind != "missing") write_bytes(project_ / (kind + ".toml"), project_file(kind));
  if (kind == "untuned") write_bytes(project_ / "untuned-tuning.toml", "format = 1\n[properties]\nspeed = fast\n");
  const std::string way = action.by.empty() ? "asking" : action.by;
  const Request request =
      requester_.ask(session, request_for(EditingVerb::switch_project, action.expect, concat(kind, " ", way)), "open",
                     concat(way, " project/", kind, ".toml"));
  if (request.failed()) return;
  revisions_.clear();
  tuning_ = kind == "same" ? "tuning.toml" : "other-tuning.toml";
}

void EditingSteps::after_step(Session& session) {
  const auto image = os::read_file(project_ / "emblem.png", SIZE_MAX);
  Survey survey{.is_image_intact = image ? *image == painted_ : !painted_,
                .children = run_.processes().of(session).size() - 1};
  for (const char* name : {"tuning.toml", "other-tuning.toml"}) {
    Pairs& values = survey.documents[name];
    if (!fs::exists(project_ / name)) continue;
    try {
      const Node root = read_document(project_ / name);
      for (const Node& entry : root.require("properties").as_table()) {
        values[entry.key] = entry.require("value").text;
      }
    } catch (const DocumentError& error) {
      values = {{"unreadable", error.what()}};
    }
  }
  std::string summary;
  for (const auto& [file, values] : survey.documents) summary += fmt::format("{}: [{}] ", file, to_text(values));
  session.record(PluginRecord{.content = std::move(survey), .summary = summary});
}

}  // namespace

std::unique_ptr<PluginSteps> make_editing_steps(SubjectRun& run, Requester& requester, const Generator& generator) {
  return std::make_unique<EditingSteps>(run, requester, generator);
}

}  // namespace swapgate::harness
