// The files that every judging command writes.
#pragma once

#include <functional>
#include <ostream>
#include <span>

#include "swapgate/reports/overview.hpp"
#include "swapgate/reports/repository.hpp"

namespace swapgate::reports {

// Returns the text of one of the installed pages, styles or scripts.
using ReadAsset = std::function<std::string(const std::string& name)>;

// What a writer needs beside the results.
struct Surroundings {
  ReadAsset read_asset;
  std::map<std::string, std::string> rule_meanings;  // What is true when a rule holds, by its name.
  Repository repository;
};

// Whatever bytes a message holds, the text must stay valid in its format. There may be tens of thousands of results, so
// a writer holds the text of only one at a time.
using Writer = void(std::ostream& out, const Report& report, const Surroundings& surroundings);

struct Format {
  std::string_view file;
  Writer* write;
  // It stands in the first 200 bytes, and tells the file from a user's own, which is never replaced.
  std::string_view mark;
};

// In the order in which they are written.
std::span<const Format> formats();

// Whether Swapgate wrote a file with this text.
bool is_own_report(std::string_view text);

}  // namespace swapgate::reports
