// Lines from standard input, without ever blocking. A terminal gets editing, history and completion.
#pragma once

#include <deque>

#include "support/os/posix/descriptor.hpp"
#include "system/line_buffer.hpp"
#include "tools/play/console.hpp"

namespace swapgate::harness {

// There can be only one.
class LineInput {
 public:
  explicit LineInput(const Console& console);
  LineInput(const LineInput&) = delete;
  LineInput& operator=(const LineInput&) = delete;
  ~LineInput();

  [[nodiscard]] bool is_interactive() const { return is_interactive_; }
  [[nodiscard]] bool has_ended() const { return has_ended_ && lines_.empty(); }
  // None while lines wait, or after the end.
  [[nodiscard]] os::Handle handle() const {
    return has_ended_ || !lines_.empty() ? os::Handle::none : os::handle_of(0);
  }
  std::optional<std::string> take_line();
  // Keeps what is being typed out of the way of what this prints.
  void print(const std::function<void()>& print_lines) const;

 private:
  void read_script();

  const Console& console_;
  bool is_interactive_;
  bool has_ended_ = false;
  bool is_at_start_ = true;
  LineBuffer buffer_;
  std::deque<std::string> lines_;
};

}  // namespace swapgate::harness
