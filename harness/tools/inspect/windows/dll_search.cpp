#include "tools/inspect/windows/dll_search.hpp"

#include <algorithm>
#include <cstdlib>

#include "debug_info/coff/loaded_image.hpp"
#include "system/text.hpp"
#include "tools/inspect/standard_types.hpp"

namespace swapgate::harness::windows {
namespace {

constexpr std::string_view system_dlls =
    "advapi32 avrt bcrypt bcryptprimitives cabinet cfgmgr32 combase comctl32 comdlg32 credui crypt32 cryptbase d2d1 "
    "d3d9 "
    "d3d10 d3d11 d3d12 d3dcompiler_47 dbgcore dbghelp dcomp ddraw dinput8 dnsapi dsound dwmapi dwrite dxcore dxgi "
    "dxva2 "
    "gdi32 gdiplus glu32 hid imagehlp imm32 iphlpapi kernel32 kernelbase ksuser mf mfplat mfreadwrite mmdevapi mpr "
    "msacm32 mscoree msi msimg32 mswsock ncrypt netapi32 normaliz ntdll odbc32 ole32 oleacc oleaut32 opengl32 pdh "
    "powrprof propsys psapi rpcrt4 sechost secur32 setupapi shcore shell32 shlwapi sspicli ucrtbase ucrtbased "
    "uiautomationcore urlmon user32 userenv usp10 uxtheme version vulkan-1 wer wevtapi windowscodecs winhttp wininet "
    "winmm winspool wintrust winusb wlanapi wldap32 ws2_32 wsock32 wtsapi32";
constexpr std::string_view system_dll_prefixes =
    "api-ms-win- ext-ms-win- concrt msvcp msvcr vcomp vcruntime xaudio2_ xinput";

}  // namespace

std::vector<Path> files_tried_for(const std::string& name, const Path& host_folder, const Path& module_folder) {
  if (name.find_first_of("/\\") != std::string::npos) return {};
  std::vector<Path> files;
  if (!host_folder.empty()) files.push_back(coff::file_named(host_folder, name));
  files.push_back(coff::file_named(module_folder, name));
  const char* variable = std::getenv("WINEPATH");
  for (const std::string& folder : split(variable != nullptr ? variable : "", ";")) {
    const bool is_on_wines_root_drive = lower_case(folder).starts_with("z:");
    files.push_back(coff::file_named(replace_all(folder.substr(is_on_wines_root_drive ? 2 : 0), "\\", "/"), name));
  }
  return files;
}

bool is_system_dll(std::string_view name) {
  const std::string stem = lower_case(name.substr(0, name.rfind('.')));
  return is_among(stem, system_dlls) || std::ranges::any_of(split(system_dll_prefixes), [&](const std::string& each) {
           return stem.starts_with(each);
         });
}

}  // namespace swapgate::harness::windows
