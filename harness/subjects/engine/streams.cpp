#include "subjects/engine/streams.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "support/os/interception.hpp"
#include "support/os/posix/descriptor.hpp"
#include "system/tool_error.hpp"

namespace swapgate::harness {
namespace {

constexpr std::size_t log_bytes = 6000;
constexpr std::size_t output_limit_bytes = std::size_t{512} << 20U;
constexpr int pipe_bytes = 1 << 20;

enum class Direction : bool { to_engine, from_engine };

// Real pipes, since a program cannot open /dev/stdout on a socket. The harness's end never blocks.
os::Ends open_pipe(Direction direction) {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) must<void>(os::failure("open", "a pipe"));
  if (direction == Direction::to_engine) std::swap(ends[0], ends[1]);
  ::fcntl(ends[0], F_SETFL, O_NONBLOCK);
  if (direction == Direction::from_engine) ::fcntl(ends[0], F_SETPIPE_SZ, pipe_bytes);
  return {.ours = os::own(ends[0]), .theirs = os::own(ends[1])};
}

// At most one pipeful, so that an engine which prints without pause cannot hold the harness.
void read_into(std::string& text, const os::Ends& pipe) {
  std::array<char, 65536> chunk;
  for (ssize_t total = 0; pipe.ours && total < pipe_bytes;) {
    const ssize_t size = ::read(os::descriptor_of(pipe.ours), chunk.data(), chunk.size());
    if (size <= 0) return;
    text.append(chunk.data(), static_cast<std::size_t>(size));
    total += size;
  }
}

}  // namespace

EngineStreams::EngineStreams(Use use, bool gets_lines) : use_(use), log_pipe_(open_pipe(Direction::from_engine)) {
  if (use != Use::compared || gets_lines) input_pipe_ = open_pipe(Direction::to_engine);
  if (use == Use::compared) output_pipe_ = open_pipe(Direction::from_engine);
}

void EngineStreams::connect(os::Command& engine) const {
  engine.input = input_pipe_.theirs.get();
  if (use_ == Use::shown) return;
  engine.output = use_ == Use::compared ? output_pipe_.theirs.get() : log_handle();
  engine.errors = log_handle();
}

void EngineStreams::send_line(const std::string& line) const {
  const std::string bytes = line + "\n";
  [[maybe_unused]] const ssize_t written = ::write(os::descriptor_of(input_pipe_.ours), bytes.data(), bytes.size());
}

std::string EngineStreams::drain() {
  read_into(output_, output_pipe_);
  if (output_.size() > output_limit_bytes) throw ToolError("the engine has printed more than 512 MiB");
  std::string logged;
  read_into(logged, log_pipe_);
  log_ += logged;
  log_.erase(0, log_.size() - std::min(log_.size(), log_bytes));
  return logged;
}

}  // namespace swapgate::harness
