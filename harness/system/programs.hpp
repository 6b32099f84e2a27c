// Finding a program as a shell would.
#pragma once

#include <optional>
#include <string_view>

#include "system/files.hpp"

namespace swapgate::harness {

bool is_executable_file(const Path& path);
// The first of that name in the folders of PATH.
std::optional<Path> find_program(std::string_view name);

}  // namespace swapgate::harness
