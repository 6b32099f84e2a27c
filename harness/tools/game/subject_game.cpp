#include "tools/game/subject_game.hpp"

#include <algorithm>

#include "support/digest.hpp"
#include "system/clock.hpp"
#include "system/text.hpp"
#include "system/tool_error.hpp"
#include "targets/linux/activity.hpp"
#include "targets/linux/process_memory.hpp"
#include "targets/linux/processes.hpp"

namespace swapgate::harness {
namespace {

constexpr std::chrono::seconds silence_limit(60);

Adapter start_adapter(const Subject& subject, const GameOutput& files) {
  const os::OwnedHandle output = must(os::open_for_append(files.output_file()));
  const os::OwnedHandle errors = must(os::open_for_append(files.errors_file()));
  return Adapter({.arguments = subject.command,
                  .environment = halting_sanitizers(),
                  .folder = files.folder(),
                  .output = output.get(),
                  .own_group = true,
                  .errors = errors.get()});
}

}  // namespace

SubjectGame::SubjectGame(const Subject& subject, const Artifact& module, const std::string& needed_verb)
    : subject_(subject),
      module_(module),
      deliverer_(subject, output_.folder() / "delivery"),
      adapter_(start_adapter(subject, output_)) {
  try {
    wait_until([&] { return adapter_.verbs().has_value(); });
  } catch (const GameFailed& failure) {
    throw ToolError("the subject did not start: {}", failure.what());
  }
  if (!needed_verb.empty() && !adapter_.offers(needed_verb))
    throw ToolError("{} cannot do this: its hello lacks the verb {}", subject.name, needed_verb);
  delivered_ = deliverer_.deliver(module_);
  ask("load", delivered_);
  SubjectGame::take_output();
}

SubjectGame::~SubjectGame() {
  for (const int process : descendants_of(adapter_.process_id())) try_to_kill_descendant(process);
}

void SubjectGame::wait_until(const std::function<bool()>& is_over) {
  const auto fail_with = [&](const std::string& failure) { throw GameFailed(output_.explain(failure)); };
  const auto has_come = [&] {
    throw_if_interrupted();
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
  const Path file = deliver(module_);
  if (subject_.watches) return 0;
  if (!meanwhile) return time_of([&] { ask("reload", file); });
  const std::uint64_t tag = send("reload", file);
  while (!answers_.contains(tag)) meanwhile();
  await("reload", tag);
  return 0;
}

void SubjectGame::reload(const Artifact& module) {
  const Path file = deliver(module);
  if (!subject_.watches) ask("reload", file);
}

Path SubjectGame::deliver(const Artifact& module) {
  images_before_swap_ = mapped_images();
  return delivered_ = deliverer_.deliver(module);
}

// A loader's own copy may get the name and the inode of the one that it has just deleted, so its time counts too.
SubjectGame::Images SubjectGame::mapped_images() const {
  Images images;
  for (const int process : processes()) {
    for (const FileInMemory& file : files_in(regions_of(process))) {
      const os::FileStatus status = os::status_of(file.path).value_or(os::FileStatus());
      const bool is_own_copy = file.path != delivered_ && status.inode == file.inode;
      images[concat(process, " ", file.inode, " ", file.path)] = is_own_copy ? status.modified_ns : 0;
    }
  }
  return images;
}

// A loader that only says so would pass by doing nothing.
bool SubjectGame::has_swapped() {
  return std::ranges::any_of(mapped_images(), [&](const auto& image) {
    const auto earlier = images_before_swap_.find(image.first);
    if (earlier == images_before_swap_.end()) return true;
    return earlier->second != 0 && image.second != 0 && earlier->second != image.second;
  });
}

std::string_view SubjectGame::dump() {
  const Path file = output_.folder() / "dump";
  fs::remove(file);
  ask("dump", file);
  output_.look_for_reports();
  return dump_ = read_bytes(file);
}

std::uint64_t SubjectGame::digest_of_dump(std::string_view dump) const {
  return swapgate::digest_of(dump.data(), dump.size());
}

std::optional<Difference> SubjectGame::compare_dumps(std::string_view expected, std::string_view actual,
                                                     const Tolerance& tolerance) const {
  return compare_dumped_lines(expected, actual, tolerance);
}

// The output of an adapter that does not flush comes in whole buffers, which belong to no frame. One that watches its
// file announces a reload in the midst of a frame.
std::vector<std::string> SubjectGame::take_output() {
  constexpr std::size_t buffer_bytes = 4096;
  const std::string text = output_.take_output();
  if (!text.empty() && !flushes_) flushes_ = text.size() % buffer_bytes != 0;
  return flushes_.value_or(false) && !subject_.watches ? split(text, "\r\n") : std::vector<std::string>();
}

std::vector<int> SubjectGame::processes() const { return family_of(adapter_.process_id()); }

}  // namespace swapgate::harness
