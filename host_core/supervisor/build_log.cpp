#include "build_log.hpp"

#include <utility>

#include "swapgate/outcome.hpp"

namespace swapgate {
namespace {

constexpr std::size_t line_limit_bytes = 2048;
constexpr std::size_t part_limit_bytes = 8192;

}  // namespace

void BuildLog::append(std::string_view bytes) {
  for (const char byte : bytes) {
    if (byte == '\n') {
      end_line();
    } else if (line_.size() < line_limit_bytes) {
      line_ += byte;
    }
  }
}

void BuildLog::end_line() {
  std::string line = std::exchange(line_, {}) + '\n';
  if (head_.size() < part_limit_bytes) {
    head_ += line;
    return;
  }
  tail_bytes_ += tail_.emplace_back(std::move(line)).size();
  for (; tail_bytes_ > part_limit_bytes; tail_.pop_front()) {
    tail_bytes_ -= tail_.front().size();
    if (errors_.size() < part_limit_bytes && tail_.front().find("error") != std::string::npos) {
      errors_ += tail_.front();
    } else {
      ++lines_left_out_;
    }
  }
}

std::string BuildLog::text() const {
  std::string text = head_ + errors_;
  if (lines_left_out_ > 0) text += concat("[", lines_left_out_, " lines left out]\n");
  for (const std::string& line : tail_) text += line;
  return text + line_;
}

}  // namespace swapgate
