// Win32, and what a Handle is there. Only code that is itself for Windows may include this folder.
#pragma once

#ifndef NOMINMAX
#define NOMINMAX
#endif
#define WIN32_LEAN_AND_MEAN
#define NOGDI
#include <windows.h>

#include <memory>
#include <string>
#include <string_view>

#include "support/os/file.hpp"
#include "support/os/interception.hpp"

namespace swapgate::os {

struct NativeCloser {
  void operator()(HANDLE handle) const noexcept { ::CloseHandle(handle); }
};
using NativeHandle = std::unique_ptr<void, NativeCloser>;

// Takes what a call such as CreateFileW returned, also if that failed.
inline NativeHandle own_native(HANDLE handle) {
  return NativeHandle(handle == INVALID_HANDLE_VALUE ? nullptr : handle);
}

// A Handle points to one of these, since no single handle of the system's can be both read and waited on.
class SystemObject {
 public:
  explicit SystemObject(NativeHandle native) : native_(std::move(native)) {}
  SystemObject(const SystemObject&) = delete;
  SystemObject& operator=(const SystemObject&) = delete;
  virtual ~SystemObject() = default;

  [[nodiscard]] HANDLE native() const { return native_.get(); }
  // What is signalled once the object is ready.
  virtual HANDLE prepare_wait() { return native(); }

 private:
  NativeHandle native_;
};

template <class Kind = SystemObject, class... Arguments>
OwnedHandle make_object(Arguments&&... arguments) {
  SystemObject* object = new Kind(std::forward<Arguments>(arguments)...);
  return OwnedHandle(static_cast<Handle>(reinterpret_cast<std::intptr_t>(object)));
}

// The caller knows the kind.
template <class Kind = SystemObject>
Kind& object_of(Handle handle) {
  return static_cast<Kind&>(*reinterpret_cast<SystemObject*>(static_cast<std::intptr_t>(handle)));
}

std::wstring wide(std::string_view text);
std::string narrow(std::wstring_view text);
// With backslashes, and in the form that lifts the limit of 260 characters if it is near that.
std::wstring system_path(const Path& path);

// It never keeps anybody else from reading, writing, renaming or deleting the file.
NativeHandle open_shared(const Path& path, DWORD access, DWORD disposition, DWORD flags = 0);
// Where an open file is now.
Result<std::string> path_of_file(HANDLE file);
// It stays set until it is reset.
NativeHandle make_event();
// Returns once the system no longer uses `operation`.
void cancel_and_wait(HANDLE file, OVERLAPPED& operation) noexcept;

// Null if that library is not loaded, or lacks it.
template <class Function>
Function* find_function(HMODULE library, const char* name) {
  if (library == nullptr) return nullptr;
  return reinterpret_cast<Function*>(reinterpret_cast<void (*)()>(::GetProcAddress(library, name)));
}

// The loaded image that holds the address, or null.
HMODULE image_at(const void* address);
Path path_of_image(HMODULE image);

}  // namespace swapgate::os
