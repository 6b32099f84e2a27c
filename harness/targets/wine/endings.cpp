#include "targets/wine/endings.hpp"

#include <array>

#include "system/text.hpp"

namespace swapgate::harness {
namespace {

struct WindowsEnding {
  int status;
  std::string_view printed;
  std::string_view name;
};

constexpr auto windows_endings = std::to_array<WindowsEnding>({
    {.status = 0x05, .printed = "Unhandled page fault", .name = "a segfault (an access violation)"},
    {.status = 0x1d, .printed = "Unhandled illegal instruction", .name = "an illegal instruction"},
    {.status = 0xfd, .printed = "stack overflow", .name = "a stack overflow"},
    {.status = 0x01, .printed = "stack overflow", .name = "a stack overflow"},
    {.status = 0x09, .printed = "exception code c0000409", .name = "an abort (a fast fail)"},
    {.status = 0x63, .printed = "Unhandled exception 0xe06d7363", .name = "an exception that nothing caught"},
    {.status = 0x03, .printed = "terminate called", .name = "an exception that nothing caught"},
    {.status = 0x03, .printed = "", .name = "an abort (exit status 3)"},
    {.status = 0x35, .printed = "err:module:import_dll", .name = "a DLL that it imports missing"},
});

}  // namespace

std::string describe_windows_ending(const os::Exit& exit, std::string_view output) {
  for (const WindowsEnding& ending : windows_endings) {
    if (exit.cause == os::Exit::Cause::exited && exit.code == ending.status && contains(output, ending.printed))
      return std::string(ending.name);
  }
  return exit.describe();
}

}  // namespace swapgate::harness
