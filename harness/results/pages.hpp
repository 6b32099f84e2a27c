#pragma once

#include "system/files.hpp"

namespace swapgate::harness {

// One of the installed pages, styles or scripts.
std::string read_asset(const std::string& name);

// These two throw if a file that Swapgate did not write is in the way.
void remove_report(const Path& file);
void write_report(const Path& file, std::string_view text);

}  // namespace swapgate::harness
