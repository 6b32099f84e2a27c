#include "tools/game/subject_game.hpp"

#include <algorithm>

#include "system/clock.hpp"
#include "system/text.hpp"
#include "system/tool_error.hpp"
#include "targets/linux/activity.hpp"
#include "targets/linux/process_memory.hpp"
#include "targets/linux/processes.hpp"
#include "tools/game/fields.hpp"

namespace swapgate::harness {
namespace {

constexpr std::chrono::seconds silence_limit(60);

std::set<std::string> images_in(const std::vector<int>& processes) {
  std::set<std::string> images;
  for (const int process : processes) {
    for (const MappedFile& file : files_in(regions_of(process)))
      images.insert(concat(process, " ", file.inode, " ", file.path));
  }
  return images;
}

Adapter start_adapter(const Subject& subject, const Path& folder) {
  const os::OwnedHandle log = must(os::open_for_append(folder / "subject.log"));
  return Adapter({.arguments = subject.command, .folder = folder, .output = log.get(), .own_group = true});
}

}  // namespace

SubjectGame::SubjectGame(const Subject& subject, const Artifact& module, const std::string& needed_verb)
    : subject_(subject),
      module_(module),
      deliverer_(subject, folder_.path() / "delivery"),
      adapter_(start_adapter(subject, folder_.path())) {
  try {
    wait_until([&] { return adapter_.verbs().has_value(); });
  } catch (const GameFailed& failure) {
    throw ToolError("the subject did not start: {}", failure.what());
  }
  if (!needed_verb.empty() && !adapter_.offers(needed_verb))
    throw ToolError("{} cannot do this: its hello lacks the verb {}", subject.name, needed_verb);
  ask("load", deliverer_.deliver(module_));
}

SubjectGame::~SubjectGame() {
  for (const int process : descendants_of(adapter_.process_id())) try_to_kill_descendant(process);
}

void SubjectGame::wait_until(const std::function<bool()>& is_over) {
  const auto fail_with = [&](const std::string& failure) {
    throw GameFailed(with_output(failure, folder_.path() / "subject.log"));
  };
  const auto has_come = [&] {
    for (const SubjectLine& line : adapter_.receive()) {
      if (const auto* answer = std::get_if<Answered>(&line)) answers_[answer->tag] = *answer;
    }
    return is_over();
  };
  OwnClock clock;
  const auto look_for_hang = [&] {
    clock.advance(activity_of(processes()));
    if (clock.elapsed() > silence_limit) fail_with("the subject is silent for 60 s");
  };
  if (const auto exit = adapter_.wait({.is_over = has_come, .look_for_hang = look_for_hang}))
    fail_with("the subject ended with " + exit->describe());
}

std::uint64_t SubjectGame::send(std::string_view verb, const std::string& argument) {
  adapter_.send(++last_tag_, verb, argument);
  return last_tag_;
}

void SubjectGame::ask(std::string_view verb, const std::string& argument) { await(verb, send(verb, argument)); }

void SubjectGame::await(std::string_view verb, std::uint64_t tag) {
  wait_until([&] { return answers_.contains(tag); });
  const Answered answer = answers_.extract(tag).mapped();
  if (answer.reply != Reply::ok && answer.reply != Reply::done)
    throw GameFailed(concat(verb, " was answered ", name_of(answer.reply), ": ", answer.cause));
}

double SubjectGame::time_swap(const std::function<void()>& meanwhile) {
  images_before_swap_ = images_in(processes());
  const Path file = deliverer_.deliver(module_);
  if (subject_.watches) return 0;
  if (!meanwhile) return time_of([&] { ask("reload", file); });
  const std::uint64_t tag = send("reload", file);
  while (!answers_.contains(tag)) meanwhile();
  await("reload", tag);
  return 0;
}

// A loader that only says so would pass by doing nothing.
bool SubjectGame::has_swapped() { return !std::ranges::includes(images_before_swap_, images_in(processes())); }

std::string SubjectGame::dump() {
  const Path file = folder_.path() / "dump";
  fs::remove(file);
  ask("dump", file);
  return read_bytes(file);
}

Fields SubjectGame::fields_in(const std::string& dump) const { return fields_of_lines(dump); }

std::vector<int> SubjectGame::processes() const { return family_of(adapter_.process_id()); }

}  // namespace swapgate::harness
