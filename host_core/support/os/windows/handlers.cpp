// The handlers that would be called in a library after it has gone.
#include <algorithm>
#include <array>
#include <csignal>
#include <map>

#include "images.hpp"
#include "support/os/census.hpp"
#include "support/os/mutex.hpp"

namespace swapgate::os {
namespace {

// Windows shows neither its vectored handlers nor those of the console, so the calls that add them come by here.
class AddedHandlers {
 public:
  // It is never destroyed, since a library may remove a handler while the process ends.
  static AddedHandlers& all() {
    static auto* const handlers = new AddedHandlers;
    return *handlers;
  }

  void add(const void* key, const void* function) {
    const std::scoped_lock lock(mutex_);
    functions_.emplace(key, reinterpret_cast<std::uintptr_t>(function));
  }

  void remove(const void* key) {
    const std::scoped_lock lock(mutex_);
    if (const auto found = functions_.find(key); found != functions_.end()) functions_.erase(found);
  }

  bool has_one_in(AddressRange range) {
    const std::scoped_lock lock(mutex_);
    return std::ranges::any_of(functions_, [&](const auto& entry) { return range.contains(entry.second); });
  }

 private:
  Mutex mutex_;
  std::multimap<const void*, std::uintptr_t> functions_;
};

void* note_vectored(void* key, PVECTORED_EXCEPTION_HANDLER handler) {
  if (key != nullptr) AddedHandlers::all().add(key, reinterpret_cast<void*>(handler));
  return key;
}

void* WINAPI add_exception_handler(ULONG is_first, PVECTORED_EXCEPTION_HANDLER handler) {
  return note_vectored(::AddVectoredExceptionHandler(is_first, handler), handler);
}

void* WINAPI add_continue_handler(ULONG is_first, PVECTORED_EXCEPTION_HANDLER handler) {
  return note_vectored(::AddVectoredContinueHandler(is_first, handler), handler);
}

ULONG WINAPI remove_exception_handler(void* key) {
  AddedHandlers::all().remove(key);
  return ::RemoveVectoredExceptionHandler(key);
}

ULONG WINAPI remove_continue_handler(void* key) {
  AddedHandlers::all().remove(key);
  return ::RemoveVectoredContinueHandler(key);
}

BOOL WINAPI set_console_handler(PHANDLER_ROUTINE handler, BOOL adds) {
  if (!::SetConsoleCtrlHandler(handler, adds)) return FALSE;
  const void* function = reinterpret_cast<void*>(handler);
  if (adds) {
    AddedHandlers::all().add(function, function);
  } else {
    AddedHandlers::all().remove(function);
  }
  return TRUE;
}

void* stand_in_for(std::string_view import) {
  if (import == "AddVectoredExceptionHandler") return reinterpret_cast<void*>(add_exception_handler);
  if (import == "AddVectoredContinueHandler") return reinterpret_cast<void*>(add_continue_handler);
  if (import == "RemoveVectoredExceptionHandler") return reinterpret_cast<void*>(remove_exception_handler);
  if (import == "RemoveVectoredContinueHandler") return reinterpret_cast<void*>(remove_continue_handler);
  if (import == "SetConsoleCtrlHandler") return reinterpret_cast<void*>(set_console_handler);
  return nullptr;
}

// Each C runtime in the process has its own handlers, and tells one only in exchange for another.
bool has_signal_handler_in(AddressRange range, const wchar_t* runtime) {
  using Handler = void (*)(int);
  auto* const exchange = find_function<Handler(int, Handler)>(::GetModuleHandleW(runtime), "signal");
  if (exchange == nullptr) return false;
  return std::ranges::any_of(std::array{SIGINT, SIGILL, SIGFPE, SIGSEGV, SIGTERM, SIGBREAK, SIGABRT}, [&](int signal) {
    const Handler handler = exchange(signal, SIG_DFL);
    if (handler != SIG_ERR) exchange(signal, handler);
    return range.contains(reinterpret_cast<std::uintptr_t>(handler));
  });
}

}  // namespace

void watch_handlers(HMODULE library) {
  for_each_import(library, [](const ImportSlot& import) {
    if (void* function = stand_in_for(import.name)) redirect(import, function);
  });
}

bool has_handler_in(AddressRange range) {
  const LPTOP_LEVEL_EXCEPTION_FILTER filter = ::SetUnhandledExceptionFilter(nullptr);
  ::SetUnhandledExceptionFilter(filter);
  return range.contains(reinterpret_cast<std::uintptr_t>(filter)) || AddedHandlers::all().has_one_in(range) ||
         has_signal_handler_in(range, L"msvcrt.dll") || has_signal_handler_in(range, L"ucrtbase.dll");
}

}  // namespace swapgate::os
