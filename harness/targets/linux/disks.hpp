// Whether a folder's file system is fit for a run. Each of these throws if it is not.
#pragma once

#include "system/files.hpp"

namespace swapgate::harness {

// `name` is what the user knows the folder as.
void require_room(const Path& folder, std::string_view name);
void require_executable(const Path& folder, std::string_view cure);

}  // namespace swapgate::harness
