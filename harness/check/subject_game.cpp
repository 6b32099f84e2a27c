#include "check/subject_game.hpp"

#include <algorithm>

#include "check/fields.hpp"
#include "system/clock.hpp"
#include "system/process_memory.hpp"
#include "system/processes.hpp"
#include "system/text.hpp"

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

}  // namespace

SubjectGame::SubjectGame(const Subject& subject, const Artifact& module, const std::string& needed_verb)
    : subject_(subject), module_(module), deliverer_(subject, folder_.path() / "delivery") {
  const os::Descriptor log = open_for_append(folder_.path() / "subject.log");
  session_.launch({.arguments = subject.command, .folder = folder_.path(), .output = log.get(), .own_group = true});
  try {
    wait_until([&] { return session_.verbs().has_value(); });
  } catch (const GameFailed& failure) {
    throw ToolError("the subject did not start: {}", failure.what());
  }
  if (!needed_verb.empty() && !session_.offers(needed_verb))
    throw ToolError("{} cannot do this: its hello lacks the verb {}", subject.name, needed_verb);
  ask("load", deliverer_.deliver(module_, {}));
}

SubjectGame::~SubjectGame() {
  for (const int process : descendants_of(session_.process_id())) try_to_kill_descendant(process);
}

void SubjectGame::wait_until(const std::function<bool()>& is_over) {
  for (const auto deadline = std::chrono::steady_clock::now() + silence_limit;;) {
    const auto exit = session_.poll_exit();
    for (SubjectLine& line : session_.receive())
      std::visit([&](auto& each) { session_.record(std::move(each)); }, line);
    if (is_over()) return;
    if (exit || std::chrono::steady_clock::now() > deadline) {
      throw GameFailed(
          with_output(exit ? "the subject ended with " + exit->describe() : "the subject is silent for 60 s",
                      folder_.path() / "subject.log"));
    }
    std::vector<int> descriptors;
    session_.watch_in(descriptors);
    os::wait_readable(descriptors, std::chrono::seconds(1));
  }
}

void SubjectGame::ask(std::string_view verb, const std::string& argument) {
  await(verb, session_.request({}, verb, argument));
}

void SubjectGame::await(std::string_view verb, std::uint64_t tag) {
  wait_until([&] { return !session_.owes_answer(tag); });
  const Request& request = session_.play().request(tag);
  if (request.failed())
    throw GameFailed(concat(verb, " was answered ", name_of(request.answer->reply), ": ", request.answer->cause));
}

double SubjectGame::time_swap(const std::function<void()>& meanwhile) {
  images_before_swap_ = images_in(processes());
  const Path file = deliverer_.deliver(module_, {});
  if (subject_.watches) return 0;
  if (!meanwhile) return time_of([&] { ask("reload", file); });
  const std::uint64_t tag = session_.request({}, "reload", file);
  while (session_.owes_answer(tag)) meanwhile();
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

std::vector<int> SubjectGame::processes() const { return family_of(session_.process_id()); }

}  // namespace swapgate::harness
