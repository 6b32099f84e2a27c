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
  return std::holds_alternative<std::string>(value) ? toml_quoted(to_text(value)) : to_text(value);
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
      {"reload", "", 0, 0, "Build and swap (F5 in the window)",
       [](Console& it, const Words&) { it.await_reload(it.editor_.reload()); }},
      {"restart", "", 0, 0, "Start again with fresh state (F6)",
       [](Console& it, const Words&) { it.await_reload(it.editor_.restart()); }},
      {"wait", "", 0, 0, "Wait for the builds that are due",
       [](Console& it, const Words&) { it.await_reload(it.editor_.settle()); }},
      {"pause", "", 0, 0, "Stop running frames", [](Console& it, const Words&) { it.await(it.editor_.pause()); }},
      {"resume", "", 0, 0, "Go on", [](Console& it, const Words&) { it.await(it.editor_.resume()); }},
      {"step", "[FRAMES]", 0, 1, "Run one frame, or that many",
       [](Console& it, const Words& words) {
         const auto frames = parse_number<std::uint32_t>(words.empty() ? "1" : words.front());
         frames ? it.await(it.editor_.step(*frames)) : it.refuse("step takes a number of frames");
       }},
      {"stop", "", 0, 0, "End this play; the draft stays",
       [](Console& it, const Words&) { it.await(it.editor_.stop()); }},
      {"get", "[NAME...]", 0, SIZE_MAX, "Show properties: in the game, in the draft and as saved",
       [](Console& it, const Words& words) {
         it.await(it.editor_.read_properties(), [&it, words] { it.list(words); });
       }},
      {"set", "NAME VALUE...", 2, SIZE_MAX, "Edit properties for this play, all or none",
       [](Console& it, const Words& words) {
         it.await(it.editor_.read_properties(), [&it, words] { it.set(words); });
       }},
      {"undo", "", 0, 0, "Take back a set, an apply or a revert",
       [](Console& it, const Words&) { it.await(it.editor_.undo()); }},
      {"redo", "", 0, 0, "Do it again", [](Console& it, const Words&) { it.await(it.editor_.redo()); }},
      {"apply", "", 0, 0, "Put this play's edits into the draft",
       [](Console& it, const Words&) { it.conclude(it.editor_.apply(), "applied"); }},
      {"save", "[overwrite]", 0, 1, "Write the draft to the tuning document",
       [](Console& it, const Words& words) {
         if (!words.empty() && lower_case(words.front()) != "overwrite") return it.refuse("usage: save [overwrite]");
         it.conclude(it.editor_.save(!words.empty()), "saved");
       }},
      {"revert", "", 0, 0, "Make the tuning document the draft",
       [](Console& it, const Words&) { it.conclude(it.editor_.revert(), "reverted"); }},
      {"image", "NAME", 1, 1, "Replace an image from its file",
       [](Console& it, const Words& words) {
         it.await(it.editor_.replace_image(lower_case(words.front())), [] { say("replaced"); });
       }},
      {"open", "PROJECT [save|discard]", 1, 2, "Switch to another project; reload starts it",
       [](Console& it, const Words& words) { it.open(words); }},
      {"status", "", 0, 0, "Show what runs, and what is not saved",
       [](Console& it, const Words&) { it.show_status(); }},
      {"help", "", 0, 0, "Show this", [](Console&, const Words&) { show_help(); }},
      {"quit", "[save|discard]", 0, 1, "Leave", [](Console& it, const Words& words) { it.quit(words); }},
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
  result ? say(success) : refuse(result.error().message);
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
