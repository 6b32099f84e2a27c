#include "win32.hpp"

#include <algorithm>
#include <array>

#include "support/invariant.hpp"
#include "support/os/intrinsics.hpp"

namespace swapgate::os {
namespace {

constexpr DWORD longest_path = 32768;

Failure failure_of(DWORD error) {
  if (error == ERROR_FILE_NOT_FOUND || error == ERROR_PATH_NOT_FOUND) return Failure::not_found;
  return Failure::system;
}

std::string text_of_error(DWORD error) {
  std::array<wchar_t, 512> text{};
  const DWORD size = ::FormatMessageW(FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS, nullptr, error, 0,
                                      text.data(), static_cast<DWORD>(text.size()), nullptr);
  const std::string words = narrow({text.data(), size});
  return concat(words.substr(0, words.find_last_not_of(". \r\n") + 1), " (error ", error, ")");
}

}  // namespace

tl::unexpected<Error> failure(std::string_view action, std::string_view subject) {
  const DWORD error = ::GetLastError();
  return fail(failure_of(error), "cannot ", action, " ", subject, ": ", text_of_error(error));
}

std::wstring wide(std::string_view text) {
  std::wstring result(text.size(), L'\0');
  const int size = static_cast<int>(text.size());
  if (size == 0) return result;
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the size follows.
  const int made = ::MultiByteToWideChar(CP_UTF8, 0, text.data(), size, result.data(), size);
  result.resize(static_cast<std::size_t>(made));
  return result;
}

// It keeps the last error, since it spells the subject of a failure.
std::string narrow(std::wstring_view text) {
  const DWORD error = ::GetLastError();
  std::string result(3 * text.size(), '\0');
  const int size = static_cast<int>(text.size());
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the size follows.
  const int made = ::WideCharToMultiByte(CP_UTF8, 0, text.data(), size, result.data(), 3 * size, nullptr, nullptr);
  result.resize(static_cast<std::size_t>(made));
  ::SetLastError(error);
  return result;
}

std::wstring system_path(const Path& path) {
  constexpr std::size_t room_for_a_name = 20;
  std::wstring full(MAX_PATH, L'\0');
  DWORD size = ::GetFullPathNameW(path.c_str(), MAX_PATH, full.data(), nullptr);
  if (size >= MAX_PATH) {
    full.resize(size);
    size = ::GetFullPathNameW(path.c_str(), size, full.data(), nullptr);
  }
  full.resize(size);
  if (size + room_for_a_name < MAX_PATH || full.starts_with(LR"(\\?\)")) return full;
  return full.starts_with(LR"(\\)") ? LR"(\\?\UNC)" + full.substr(1) : LR"(\\?\)" + full;
}

NativeHandle open_shared(const Path& path, DWORD access, DWORD disposition, DWORD flags) {
  constexpr DWORD everything = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;
  return own_native(::CreateFileW(system_path(path).c_str(), access, everything, nullptr, disposition, flags, nullptr));
}

NativeHandle make_event() { return own_native(::CreateEventW(nullptr, TRUE, FALSE, nullptr)); }

// Its event may be shared, or set by hand, and so says nothing.
void cancel_and_wait(HANDLE file, OVERLAPPED& operation) noexcept {
  ::CancelIoEx(file, &operation);
  for (DWORD size = 0; !::GetOverlappedResult(file, &operation, &size, FALSE); ::Sleep(1)) {
    if (::GetLastError() != ERROR_IO_INCOMPLETE) return;
  }
}

HMODULE image_at(const void* address) {
  constexpr DWORD flags = GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT;
  HMODULE image = nullptr;
  if (address != nullptr) ::GetModuleHandleExW(flags, static_cast<const wchar_t*>(address), &image);
  return image;
}

Path path_of_image(HMODULE image) {
  std::wstring path(longest_path, L'\0');
  path.resize(::GetModuleFileNameW(image, path.data(), longest_path));
  return path;
}

OwnedHandle::~OwnedHandle() {
  if (*this) delete &object_of(handle_);
}

std::optional<std::size_t> WaitSet::wait(std::chrono::milliseconds timeout) const {
  std::vector<HANDLE> signals;
  std::vector<std::size_t> positions;
  for (std::size_t position = 0; position < handles_.size(); ++position) {
    if (handles_[position] == Handle::none) continue;
    signals.push_back(object_of(handles_[position]).prepare_wait());
    positions.push_back(position);
  }
  invariant(!signals.empty() && signals.size() <= MAXIMUM_WAIT_OBJECTS, "a wait is for 1 to 64 things");
  const DWORD ready = ::WaitForMultipleObjects(static_cast<DWORD>(signals.size()), signals.data(), FALSE,
                                               static_cast<DWORD>(timeout.count()));
  return ready < positions.size() ? std::optional(positions[ready]) : std::nullopt;
}

// A system that does not know the feature says no.
bool has_avx2() noexcept {
  constexpr DWORD avx2_instructions = 40;  // PF_AVX2_INSTRUCTIONS_AVAILABLE
  return ::IsProcessorFeaturePresent(avx2_instructions) != 0;
}

}  // namespace swapgate::os
