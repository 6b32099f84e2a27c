#pragma once

#include "system/files.hpp"

namespace swapgate::harness {

// One of the installed pages, with this data and with its styles and scripts inside it.
std::string render_page(const std::string& name, std::string_view json);
// These two throw if a file that Swapgate did not write is in the way.
void remove_report(const Path& file);
void write_report(const Path& file, std::string_view text);

}  // namespace swapgate::harness
