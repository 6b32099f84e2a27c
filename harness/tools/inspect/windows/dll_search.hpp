// Where Windows looks for a DLL, as far as the files here can tell.
#pragma once

#include "system/files.hpp"

namespace swapgate::harness::windows {

// In the host's folder, beside the module, and in each folder of WINEPATH. `host_folder` may be empty.
std::vector<Path> files_tried_for(const std::string& name, const Path& host_folder, const Path& module_folder);
// Whether Windows, a graphics driver or Visual C++'s runtime supplies it.
bool is_system_dll(std::string_view name);

}  // namespace swapgate::harness::windows
