#pragma once

#include <deque>
#include <string>
#include <string_view>

namespace swapgate {

// A build's output within a bound: its start, its end, and between them the lines that speak of errors.
class BuildLog {
 public:
  void append(std::string_view bytes);
  [[nodiscard]] std::string text() const;

 private:
  void end_line();

  std::string line_;
  std::string head_;
  std::string errors_;
  std::deque<std::string> tail_;
  std::size_t tail_bytes_ = 0;
  std::size_t lines_left_out_ = 0;
};

}  // namespace swapgate
