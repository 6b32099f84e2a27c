#include "subjects/engine/board.hpp"

#include <fcntl.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <climits>
#include <cstring>

#include "subjects/engine/agent/board.h"
#include "system/installation.hpp"
#include "system/text.hpp"
#include "system/tool_error.hpp"
#include "targets/linux/processes.hpp"

namespace swapgate::harness {
namespace {

board& board_in(const os::Mapping& memory) { return *reinterpret_cast<board*>(memory.bytes().data()); }

Sighting::Kind kind_of(const board_post& post) {
  using enum Sighting::Kind;
  static const std::map<std::uint32_t, Sighting::Kind> kinds{
      {BOARD_JOINED, joined},     {BOARD_OPENING, opening},   {BOARD_LOADED, loaded},     {BOARD_LOOKED_UP, looked_up},
      {BOARD_EXECUTED, executed}, {BOARD_RETURNED, executed}, {BOARD_UNLOADED, unloaded}, {BOARD_CRASHED, crashed}};
  if (!kinds.contains(post.kind)) throw ToolError("the engine has written over the memory that it is watched through");
  return kinds.at(post.kind);
}

Sighting sighting_from(const board_post& post) {
  return {.kind = kind_of(post),
          .process = post.process,
          .thread = static_cast<int>(post.thread),
          .time = std::chrono::steady_clock::time_point(std::chrono::nanoseconds(post.time_ns)),
          .stamp = post.stamp,
          .base = post.page << BOARD_PAGE_SHIFT,
          .offset = post.offset,
          .path = {post.text, ::strnlen(post.text, sizeof post.text)},
          .is_a_return = post.kind == BOARD_RETURNED};
}

// Takes a list out of the variables, or else from this process's own.
std::string take_list(std::vector<std::string>& variables, const std::string& name) {
  const auto is_it = [&](const std::string& variable) { return variable.starts_with(name + "="); };
  const auto found = std::ranges::find_if(variables, is_it);
  const char* own = std::getenv(name.c_str());
  std::string list = own != nullptr ? own : "";
  if (found != variables.end()) list = found->substr(name.size() + 1);
  std::erase_if(variables, is_it);
  return list;
}

}  // namespace

Board::Board(const Path& folder) : file_(folder / "board") {
  write_bytes(file_, std::string(sizeof(board), '\0'));
  memory_ = must(os::Mapping::shared(os::own(::open(file_.c_str(), O_RDWR | O_CLOEXEC))));
}

// Last among the preloaded, its handler is the first to see a fault. First among the auditors, it has forgotten an
// image before another guards that range.
std::vector<std::string> Board::environment(std::vector<std::string> earlier) const {
  const Path programs = Installation::of_this_program().programs;
  const auto append = [&](const std::string& name, const std::string& item) {
    const std::string list = take_list(earlier, name);
    earlier.push_back(concat(name, "=", list, list.empty() ? "" : ":", item));
  };
  for (const std::string& variable : preloading(programs / AGENT_LIBRARY)) {
    const std::size_t item = std::max(variable.rfind(':') + 1, variable.find('=') + 1);
    append(variable.substr(0, variable.find('=')), variable.substr(item));
  }
  append("ASAN_OPTIONS", "verify_asan_link_order=0");
  const std::string auditors = take_list(earlier, "LD_AUDIT");
  earlier.push_back(
      concat("LD_AUDIT=", (programs / "libswapgate-engine-audit.so").native(), auditors.empty() ? "" : ":", auditors));
  earlier.push_back(BOARD_VARIABLE "=" + file_.native());
  return earlier;
}

void Board::arm() {
  std::uint32_t& round = board_in(memory_).round;
  std::atomic_ref(round).fetch_add(1, std::memory_order_release);
  ::syscall(SYS_futex, &round, FUTEX_WAKE, INT_MAX, nullptr, nullptr, 0);
}

std::vector<Sighting> Board::take_new() {
  board& shared = board_in(memory_);
  const std::uint64_t posts = std::atomic_ref(shared.posts).load(std::memory_order_acquire);
  if (posts - posts_seen_ > BOARD_SLOTS) {
    has_overflowed_ = true;
    posts_seen_ = posts - BOARD_SLOTS;
  }
  while (posts_seen_ < posts) unfinished_.push_back(++posts_seen_);

  std::vector<Sighting> sightings;
  std::erase_if(unfinished_, [&](std::uint64_t number) {
    board_post& post = shared.slots[(number - 1) % BOARD_SLOTS];
    const std::uint64_t present = std::atomic_ref(post.number).load(std::memory_order_acquire);
    if (present == number) sightings.push_back(sighting_from(post));
    return present >= number;
  });
  return sightings;
}

}  // namespace swapgate::harness
