#include "driver/editing_steps.hpp"

#include <png.h>

#include "swapgate/document.hpp"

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
  return flaw == "empty" ? "" : flaw == "text" ? "an image" : bytes;
}

std::string project_file(const std::string& kind) {
  if (kind == "misspelled") return "format = 1\nmodul = 'specimen'\n";
  return fmt::format(
      "format = 1\nmodule = 'specimen'\npreset = 'specimen'\ntree = '../build-tree'\nstore = '../store'\ntuning = "
      "'{}'\n"
      "images.emblem = 'emblem.png'\n",
      kind == "same" ? "tuning.toml" : kind + "-tuning.toml");
}

}  // namespace

void EditingSteps::perform(Session& session, const Action& action) {
  fs::create_directories(project_);
  const Requested request{.verb = action.verb, .expect = action.expect};
  switch (action.verb) {
    case Verb::tune: return tune(session, action);
    case Verb::paint: return paint(session, action);
    case Verb::switch_project: return switch_project(session, action);
    case Verb::tamper:
      write_bytes(project_ / tuning_,
                  fmt::format("# Edit {} by hand.\nformat = 1\n[properties]\ntitle = {{ id = 5, value = 'mine' }}\n",
                              ++tamperings_));
      return session.record(Acted{Acted::Deed::tampered});
    case Verb::touch:
      for (const char* name : {".module.c.swp", "module.c~", "notes.txt"}) write_bytes(project_ / name, "not a source");
      requester_.ask(session, request, "settle");
      return;
    default: requester_.ask(session, request, form_of(action.verb).name);
  }
}

void EditingSteps::tune(Session& session, const Action& action) {
  if (action.by != "stale" || revisions_.empty()) {
    const Request read = requester_.ask(session, {.verb = Verb::read}, "properties");
    revisions_ = parse_pairs(read.succeeded() ? read.answer->cause : "");
  }
  std::string edits;
  for (const std::string& edit : split(action.argument, ",")) {
    edits +=
        concat(edits.empty() ? "" : " ", edit, "@", number_in(revisions_, edit.substr(0, edit.find('='))).value_or(0));
  }
  requester_.ask(session, {.verb = Verb::tune, .expect = action.expect, .argument = action.argument}, "edit", edits);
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
  requester_.ask(session, {.verb = is_watched ? Verb::touch : Verb::paint, .expect = action.expect, .argument = look},
                 is_watched ? "settle" : "image", is_watched ? "" : "emblem");
}

void EditingSteps::switch_project(Session& session, const Action& action) {
  const std::string& kind = action.argument;
  if (kind != "missing") write_bytes(project_ / (kind + ".toml"), project_file(kind));
  if (kind == "untuned") write_bytes(project_ / "untuned-tuning.toml", "format = 1\n[properties]\nspeed = fast\n");
  const std::string way = action.by.empty() ? "asking" : action.by;
  const Request request = requester_.ask(
      session, {.verb = Verb::switch_project, .expect = action.expect, .argument = concat(kind, " ", way)}, "open",
      concat(way, " project/", kind, ".toml"));
  if (request.failed()) return;
  revisions_.clear();
  tuning_ = kind == "same" ? "tuning.toml" : "other-tuning.toml";
}

void EditingSteps::start_watching(Session& session, const GenerationPlan& plan) {
  generator_.write_project(project_, plan);
  requester_.ask(session, {.verb = Verb::watch}, "watch");
}

void EditingSteps::save_source(const GenerationPlan& plan, const std::string& way) {
  if (way == "saving") return generator_.write_project(project_, plan);
  const Path next = run_.workspace().parent_path() / "witness/next-project";
  generator_.write_project(next, plan);
  const auto move_in = [&](const char* name) { fs::rename(next / name, project_ / name); };
  if (read_bytes(next / "generation.cmake") != read_bytes(project_ / "generation.cmake")) move_in("generation.cmake");
  if (way == "renaming") return move_in("plan"), move_in("module.c");
  // The top folder only points into the new one, so that a second save there touches nothing above it.
  fs::create_directories(project_ / "new/folder");
  for (const char* name : {"plan", "module.c"}) write_bytes(project_ / "new/folder" / name, read_bytes(next / name));
  if (fs::is_symlink(project_ / "plan")) return;
  fs::remove(next / "plan");
  fs::create_symlink("new/folder/plan", next / "plan");
  move_in("plan");
  write_bytes(project_ / "module.c", "#include \"new/folder/module.c\"\n");
}

void EditingSteps::survey(Session& session) {
  const auto image = os::read_file(project_ / "emblem.png", SIZE_MAX);
  Surveyed survey{.is_image_intact = image ? *image == painted_ : !painted_,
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
  session.record(std::move(survey));
}

}  // namespace swapgate::harness
