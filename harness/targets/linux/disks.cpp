#include "targets/linux/disks.hpp"

#include <sys/statvfs.h>

#include "support/os/interception.hpp"
#include "system/tool_error.hpp"

namespace swapgate::harness {
namespace {

struct statvfs file_system_of(const Path& folder) {
  struct statvfs status{};
  if (::statvfs(folder.c_str(), &status) != 0) must<void>(os::failure("examine", folder.native()));
  return status;
}

}  // namespace

// The subject may have removed what it could not finish, so a disk that is nearly full counts too.
void require_room(const Path& folder, std::string_view name) {
  constexpr std::uint64_t least_bytes = 32U << 20U;
  constexpr std::uint64_t least_files = 100;
  const struct statvfs status = file_system_of(folder);
  if (status.f_bavail * status.f_frsize < least_bytes || (status.f_files > 0 && status.f_favail < least_files))
    throw ToolError("the disk of {} is full or nearly so, and the subject may have failed for that", name);
}

void require_executable(const Path& folder, std::string_view cure) {
  if ((file_system_of(folder).f_flag & ST_NOEXEC) != 0)
    throw ToolError("{} is mounted noexec, so no module could be loaded from it; {}", folder.native(), cure);
}

}  // namespace swapgate::harness
