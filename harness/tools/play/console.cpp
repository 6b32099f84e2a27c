#include "tools/play/console.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iomanip>
#include <sstream>

#include "documents/document.hpp"
#include "support/text.hpp"
#include "swapgate/reports/writers.hpp"
#include "system/rows.hpp"

namespace swapgate::harness {
namespace {

using Words = Console::Words;

void say(std::string_view text) { fmt::print("{}\n", reports::printable(text)); }

Words words_in(const std::string& line) {
  std::istringstream text(line);
  Words words;
  for (std::string word; text >> std::ws && text.peek() != '#' && text >> std::quoted(word);) words.push_back(word);
  return words;
}

Result<Unsaved> unsaved_in(const Words& words, std::size_t position) {
  const std::string word = position < words.size() ? lower_case(words[position]) : "";
  if (word.empty()) return Unsaved::refuse;
  if (word == "save" || word == "discard") return word == "save" ? Unsaved::save : Unsaved::discard;
  return fail("'", word, "' is neither save nor discard");
}

std::string shown(const PropertyValue& value) {
  const std::string text = swapgate::to_text(value);
  return std::holds_alternative<std::string>(value) ? toml_quoted(text) : text;
}

const Property* find_property(const Editor& editor, const std::string& name) {
  const auto found = std::ranges::find(editor.properties(), lower_case(name),
                                       [](const Property& each) { return lower_case(each.name); });
  return found != editor.properties().end() ? &*found : nullptr;
}

Words property_names(const Editor& editor) { return names_in(std::span(editor.properties())); }

}  // namespace

std::span<const Console::Command> Console::commands() {
  static const std::vector<Command> rows{
      {.name = "reload",
       .about = "Build and swap (F5 in the window)",
       .run = [](Console& it, const Words&) { it.await_reload(it.editor_.reload()); }},
      {.name = "restart",
       .about = "Start again with fresh state (F6)",
       .run = [](Console& it, const Words&) { it.await_reload(it.editor_.restart()); }},
      {.name = "wait",
       .about = "Wait for the builds that are due",
       .run = [](Console& it, const Words&) { it.await_reload(it.editor_.settle()); }},
      {.name = "pause",
       .about = "Stop running frames",
       .run = [](Console& it, const Words&) { it.await(it.editor_.pause()); }},
      {.name = "resume", .about = "Go on", .run = [](Console& it, const Words&) { it.await(it.editor_.resume()); }},
      {.name = "step",
       .arguments = "[FRAMES]",
       .most = 1,
       .about = "Run one frame, or that many",
       .run =
           [](Console& it, const Words& words) {
             const auto frames = parse_number<std::uint32_t>(words.empty() ? "1" : words.front());
             if (!frames) return it.refuse("step takes a number of frames");
             it.await(it.editor_.step(*frames));
           }},
      {.name = "stop",
       .about = "End this play; the draft stays",
       .run = [](Console& it, const Words&) { it.await(it.editor_.stop()); }},
      {.name = "get",
       .arguments = "[NAME...]",
       .most = SIZE_MAX,
       .about = "Show properties: in the game, in the draft and as saved",
       .run = [](Console& it,
                 const Words& words) { it.await(it.editor_.read_properties(), [&it, words] { it.list(words); }); }},
      {.name = "set",
       .arguments = "NAME VALUE...",
       .least = 2,
       .most = SIZE_MAX,
       .about = "Edit properties for this play, all or none",
       .run = [](Console& it,
                 const Words& words) { it.await(it.editor_.read_properties(), [&it, words] { it.set(words); }); }},
      {.name = "undo",
       .about = "Take back a set, an apply or a revert",
       .run = [](Console& it, const Words&) { it.await(it.editor_.undo()); }},
      {.name = "redo", .about = "Do it again", .run = [](Console& it, const Words&) { it.await(it.editor_.redo()); }},
      {.name = "apply",
       .about = "Put this play's edits into the draft",
       .run = [](Console& it, const Words&) { it.conclude(it.editor_.apply(), "applied"); }},
      {.name = "save",
       .arguments = "[overwrite]",
       .most = 1,
       .about = "Write the draft to the tuning document",
       .run =
           [](Console& it, const Words& words) {
             if (!words.empty() && lower_case(words.front()) != "overwrite")
               return it.refuse("usage: save [overwrite]");
             it.conclude(it.editor_.save(!words.empty()), "saved");
           }},
      {.name = "revert",
       .about = "Make the tuning document the draft",
       .run = [](Console& it, const Words&) { it.conclude(it.editor_.revert(), "reverted"); }},
      {.name = "image",
       .arguments = "NAME",
       .least = 1,
       .most = 1,
       .about = "Replace an image from its file",
       .run =
           [](Console& it, const Words& words) {
             it.await(it.editor_.replace_image(lower_case(words.front())), [] { say("replaced"); });
           }},
      {.name = "open",
       .arguments = "PROJECT [save|discard]",
       .least = 1,
       .most = 2,
       .about = "Switch to another project; reload starts it",
       .run = [](Console& it, const Words& words) { it.open(words); }},
      {.name = "status",
       .about = "Show what runs, and what is not saved",
       .run = [](Console& it, const Words&) { it.show_status(); }},
      {.name = "help", .about = "Show this", .run = [](Console&, const Words&) { show_help(); }},
      {.name = "quit",
       .arguments = "[save|discard]",
       .most = 1,
       .about = "Leave",
       .run = [](Console& it, const Words& words) { it.quit(words); }},
  };
  return rows;
}

void Console::obey(const std::string& line) {
  Words words = words_in(line);
  if (words.empty()) return;
  const std::string name = lower_case(words.front());
  words.erase(words.begin());
  const auto command = std::ranges::find(commands(), name, &Command::name);
  if (command == commands().end())
    return refuse(concat("there is no command '", name, "'", suggest(name, names_in(commands()))));
  if (words.size() < command->least || words.size() > command->most)
    return refuse(concat("usage: ", name, " ", command->arguments));
  command->run(*this, words);
}

void Console::await(Ticket ticket, std::function<void()> then) {
  open_[ticket] = [this, then = std::move(then)](const Outcome& outcome) {
    if (!outcome.ok()) return refuse(outcome.cause);
    if (then) then();
  };
}

// The editor's status has said how it went. The properties are read for completion.
void Console::await_reload(Ticket ticket) {
  open_[ticket] = [this](const Outcome& outcome) {
    has_failed_ |= !outcome.ok();
    if (outcome.ok()) open_[editor_.read_properties()] = [](const Outcome&) {};
  };
}

void Console::conclude(const Result<>& result, std::string_view success) {
  if (!result) return refuse(result.error().message);
  say(success);
}

void Console::refuse(const std::string& cause) {
  has_failed_ = true;
  say("refused: " + cause);
}

void Console::show(const Event& event) {
  if (const auto* answer = std::get_if<Answer>(&event)) {
    if (auto then = open_.extract(answer->ticket)) then.mapped()(answer->outcome);
  } else if (const auto* notice = std::get_if<Notice>(&event)) {
    say(notice->topic == Topic::status || notice->topic == Topic::log
            ? notice->text
            : concat(name_of(notice->topic), ": ", notice->text));
  } else {
    const auto& recovery = std::get<Recovery>(event);
    say(fmt::format("recovered generation {} at frame {}; {} frames and the content of {} resources are lost",
                    recovery.generation, recovery.frame, recovery.lost_frames, recovery.lost_resource_count));
  }
}

void Console::set(const Words& words) {
  if (words.size() % 2 != 0) return refuse("each name needs one value; put text with spaces in \"quotes\"");
  std::vector<PropertyEdit> edits;
  Words names;
  for (std::size_t index = 0; index < words.size(); index += 2) {
    const Property* property = find_property(editor_, names.emplace_back(words[index]));
    if (property == nullptr) return list({words[index]});
    const std::string& text = words[index + 1];
    const bool is_text = property->kind == SWG_BYTES || property->kind == SWG_ENUM;
    edits.push_back({property->id, is_text ? PropertyValue(text) : value_in(lower_case(text)), property->revision});
  }
  await(editor_.edit(std::move(edits)), [this, names] { list(names); });
}

void Console::list(const Words& names) {
  for (const std::string& name : names.empty() ? property_names(editor_) : names) {
    const Property* property = find_property(editor_, name);
    if (property == nullptr)
      return refuse(concat("the game has no property '", name, "'", suggest(name, property_names(editor_))));
    std::string text = fmt::format("{} = {}  ({}", property->name, shown(property->value), property->domain());
    for (const auto& [label, values] : {std::pair{"draft", &editor_.draft()}, {"saved", &editor_.saved()}}) {
      if (values->contains(property->id)) text += concat("; ", label, " ", shown(values->at(property->id).value));
    }
    say(text + ")");
  }
}

void Console::open(const Words& words) {
  const auto opened = unsaved_in(words, 1).and_then([&](Unsaved unsaved) {
    return read_project(words.front()).and_then([&](Project project) {
      return editor_.open(std::move(project), unsaved);
    });
  });
  conclude(opened, "opened");
}

void Console::quit(const Words& words) {
  const auto closed = unsaved_in(words, 0).and_then([&](Unsaved unsaved) { return editor_.close(unsaved); });
  has_quit_ = closed.has_value();
  if (!closed) refuse(closed.error().message);
}

void Console::show_status() const {
  const Supervisor* supervisor = editor_.supervisor();
  const bool runs = supervisor != nullptr && supervisor->host_process();
  say(concat(editor_.project().build.source.native(), ": ",
             runs ? concat("generation ", supervisor->active_generation().value_or(0), " in process ",
                           *supervisor->host_process())
                  : "nothing runs",
             "; ", editor_.edits().size(), " properties edited; the draft is ",
             editor_.draft() == editor_.saved() ? "saved" : "not saved"));
}

void Console::show_help() {
  for (const Command& command : commands())
    fmt::print("  {:<28} {}\n", concat(command.name, " ", command.arguments), command.about);
}

Words Console::completions(const Words& before) const {
  if (before.empty()) return names_in(commands());
  const std::string name = lower_case(before.front());
  if (name == "get" || (name == "set" && before.size() % 2 == 1)) return property_names(editor_);
  if (const Property* property = name == "set" ? find_property(editor_, before.back()) : nullptr) {
    return property->kind == SWG_BOOL ? Words{"true", "false"} : property->choices;
  }
  if (name == "quit" || (name == "open" && before.size() == 2)) return {"save", "discard"};
  Words images;
  for (const auto& [image, file] : editor_.project().images) images.push_back(image);
  return name == "image" ? images : Words();
}

}  // namespace swapgate::harness
