#include "subjects/engine/set_aside.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "support/os/interception.hpp"
#include "support/os/process.hpp"
#include "system/tool_error.hpp"
#include "targets/linux/elf_editor.hpp"
#include "targets/linux/stranger.hpp"

namespace swapgate::harness {
namespace {

using namespace std::chrono_literals;

Path beside(const Path& module, std::string_view ending) {
  return module.parent_path() / concat(".", module.filename().native(), ending);
}

Path hidden_name_for(const Path& module) { return beside(module, ".swapgate-original"); }

// A link may dangle while its target is set aside.
Path with_links_followed(Path file) {
  constexpr int links_limit = 40;
  for (int links = 0; links < links_limit && fs::is_symlink(file); ++links)
    file = file.parent_path() / fs::read_symlink(file);
  return fs::weakly_canonical(fs::absolute(file));
}

template <class Condition>
bool comes_within(std::chrono::milliseconds patience, Condition has_come) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  for (; !has_come(); std::this_thread::sleep_for(10ms)) {
    if (std::chrono::steady_clock::now() > deadline) return false;
  }
  return true;
}

[[noreturn]] void refuse_second_run(const Path& module) {
  throw ToolError("another swapgate has set {} aside; wait for it, or write {{module}} in the engine's command",
                  module.native());
}

// Empty if the file does not exist. The guardian of a run that was just killed needs a moment to let go.
os::OwnedHandle lock(const Path& file, const Path& module) {
  os::OwnedHandle handle = os::own(::open(file.c_str(), O_RDONLY | O_CLOEXEC));
  if (!handle && errno == ENOENT) return {};
  if (!handle) must<void>(os::failure("read", file.native()));
  if (!comes_within(500ms, [&] { return ::flock(os::descriptor_of(handle), LOCK_EX | LOCK_NB) == 0; }))
    refuse_second_run(module);
  return handle;
}

bool is_at(const os::OwnedHandle& handle, const Path& file) {
  struct stat opened{};
  const auto named = os::status_of(file);
  return ::fstat(os::descriptor_of(handle), &opened) == 0 && named && named->inode == opened.st_ino;
}

// False if a build's file is there. That has superseded the original, which goes once the build's is whole.
bool restore(const Path& module) {
  const Path original = hidden_name_for(module);
  fs::remove(staging_name_for(module));
  if (!is_written_by_a_build(module, read_bytes(original))) {
    must(os::rename(original, module));
    return true;
  }
  if (!comes_within(3s, [&] { return is_whole_elf(os::read_file(module, SIZE_MAX).value_or("")); })) {
    throw ToolError("something has written {}, and that is no library; yours is at {}, so move it back",
                    module.native(), original.native());
  }
  fs::remove(original);
  return false;
}

// A byte on the lifeline says that there is nothing left to do.
[[noreturn]] void guard(const Path& module, os::Handle lifeline, os::Handle lock) {
  ::setsid();
  sigset_t signals;
  ::sigfillset(&signals);
  ::sigprocmask(SIG_SETMASK, &signals, nullptr);
  const int spare_lock = ::fcntl(os::descriptor_of(lock), F_DUPFD, 3);
  ::dup2(os::descriptor_of(lifeline), 0);
  ::dup2(spare_lock, 1);
  ::closefrom(2);

  char byte = 0;
  try {
    if (::read(0, &byte, 1) != 1 && fs::exists(hidden_name_for(module))) restore(module);
  } catch (const std::exception&) {
    ::_exit(1);  // The next run says why.
  }
  ::_exit(0);
}

}  // namespace

Path staging_name_for(const Path& module) { return beside(module, ".swapgate-next"); }

// A generation that is cut before its stamp is the start of the original. A power cut may leave zeros.
bool is_written_by_a_build(const Path& module, std::string_view original) {
  if (!must(os::exists(module))) return false;
  const std::string bytes = read_bytes(module);
  const bool is_cut_early = bytes.size() < sizeof(Elf64_Ehdr) && original.starts_with(bytes.substr(0, EI_NIDENT));
  return stamp_in(bytes) == 0 && !is_cut_early && bytes.find_first_not_of('\0') != std::string::npos;
}

void SetAside::recover(const Path& module) {
  const Path file = with_links_followed(module);
  const os::OwnedHandle original = lock(hidden_name_for(file), module);
  if (original && is_at(original, hidden_name_for(file))) restore(file);
}

SetAside::SetAside(const Path& module) : module_(with_links_followed(module)) {
  recover(module);
  lock_ = lock(module_, module);
  if (!lock_) throw ToolError("there is no file {}", module.native());
  if (fs::exists(original()) || !is_at(lock_, module_)) refuse_second_run(module);
  start_guardian();
  if (!os::rename(module_, original())) {
    must<void>(os::failure("set aside", concat(module.native(), " (with {module} in the command it stays in place)")));
  }
}

void SetAside::start_guardian() {
  os::Ends lifeline = must(os::stream_channel());
  if (!fork_a_stranger([&] { guard(module_, lifeline.theirs.get(), lock_.get()); }))
    throw ToolError("cannot start the process that guards {}", module_.native());
  lifeline_ = std::move(lifeline.ours);
}

Path SetAside::original() const { return hidden_name_for(module_); }

void SetAside::put_back() {
  if (!lifeline_) return;
  const bool is_as_it_was = restore(module_);
  must(os::send(lifeline_.get(), "!", os::Blocking::yes));
  lifeline_ = {};
  ::flock(os::descriptor_of(lock_), LOCK_UN);
  if (!is_as_it_was) throw ToolError("a build replaced {} during the run; its file stays", module_.native());
}

SetAside::~SetAside() {
  try {
    put_back();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "swapgate: %s\n", error.what());
  }
}

}  // namespace swapgate::harness
