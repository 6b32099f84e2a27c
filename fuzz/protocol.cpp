// What a subject and a specimen write: lines do not depend on how bytes arrive, and survive being written again.
#include "subjects/protocol.hpp"

#include "gate/evidence/events.hpp"
#include "system/line_buffer.hpp"
#include "target.hpp"
#include "targets/linux/sanitizer_reports.hpp"

namespace {

using namespace swapgate::harness;

std::vector<std::string> lines_of(std::string_view bytes, std::size_t chunk) {
  std::vector<std::string> lines;
  LineBuffer buffer;
  for (std::size_t start = 0; start < bytes.size(); start += chunk) {
    buffer.append(bytes.substr(start, chunk));
    while (const auto line = buffer.take_line()) lines.push_back(*line);
  }
  return lines;
}

}  // namespace

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view bytes = swapgate::fuzz::as_text(data, size);
  const std::vector<std::string> lines = lines_of(bytes, size + 1);
  REQUIRE(lines == lines_of(bytes, 7));
  for (const std::string& line : lines) {
    if (const auto seen = parse_witness_line(line)) REQUIRE(swapgate::contains(line, name_of(seen->seen.event)));
    const auto parsed = parse_subject_line(line);
    if (!parsed) continue;
    const std::vector<std::string> again = lines_of(to_line(*parsed), SIZE_MAX / 2);
    REQUIRE(again.size() == 1 && parse_subject_line(again.front()) == *parsed);
  }
  REQUIRE(find_sanitizer_reports(bytes).size() <= lines.size() + 1);
  return 0;
}
