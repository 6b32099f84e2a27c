#include "support/os/crash.hpp"

#include <algorithm>
#include <charconv>
#include <csignal>
#include <cstdlib>

#include "crash_recorder.hpp"
#include "images.hpp"
#include "launch.hpp"

// After windows.h.
#include <winternl.h>

namespace swapgate::os {
namespace {

std::atomic<CrashRecord*> active_record;
std::atomic<DWORD> thread_in_loader;
std::atomic<DWORD> crashed_thread;
std::atomic<DWORD64> place_of_throws;  // In the system's code.
EXCEPTION_POINTERS* crash_details;
HANDLE crash_signal;
HANDLE abort_request_pipe;

// These are for the thread in the loader.
using DllEntry = BOOL(WINAPI*)(HINSTANCE, DWORD, void*);
bool has_recorded_a_throw = false;
bool is_in_detach = false;
DllEntry watched_entry;

LIST_ENTRY* list_of_images() { return &NtCurrentTeb()->ProcessEnvironmentBlock->Ldr->InMemoryOrderModuleList; }
LDR_DATA_TABLE_ENTRY* image_in(LIST_ENTRY* link) {
  return CONTAINING_RECORD(link, LDR_DATA_TABLE_ENTRY, InMemoryOrderLinks);
}

// Each call that lists the images takes the loader's lock, which a stuck thread may hold. So it reads the list itself.
void copy_images(CrashRecord& record) {
  constexpr std::ptrdiff_t room_for_numbers = 64;
  char* next = record.maps.data();
  char* const end = next + record.maps.size();
  const LIST_ENTRY* const head = list_of_images();
  for (LIST_ENTRY* link = head->Flink; link != head && end - next > room_for_numbers; link = link->Flink) {
    const auto* image = image_in(link);
    const AddressRange range = range_of(static_cast<HMODULE>(image->DllBase));
    for (const std::uintptr_t address : {range.begin, range.end}) {
      next = std::to_chars(next, end, address).ptr;
      *next++ = ' ';
    }
    next += ::WideCharToMultiByte(CP_UTF8, 0, image->FullDllName.Buffer, image->FullDllName.Length / 2, next,
                                  static_cast<int>(end - next - 1), nullptr, nullptr);
    *next++ = '\n';
    record.maps_size = static_cast<std::uint32_t>(next - record.maps.data());
  }
}

// A function with no entry in its image's table should not have moved the stack, but MinGW's probe of it has.
void step_to_caller(CONTEXT& context) {
  DWORD64 base = 0;
  if (auto* function = ::RtlLookupFunctionEntry(context.Rip, &base, nullptr)) {
    void* handler_data = nullptr;
    DWORD64 frame = 0;
    ::RtlVirtualUnwind(UNW_FLAG_NHANDLER, base, context.Rip, function, &context, &handler_data, &frame, nullptr);
    return;
  }
  constexpr int words_tried = 4;
  for (int word = 0; word < words_tried; ++word) {
    const auto* top = reinterpret_cast<const void*>(context.Rsp);
    context.Rsp += sizeof context.Rip;
    MEMORY_BASIC_INFORMATION region{};
    if (!::ReadProcessMemory(::GetCurrentProcess(), top, &context.Rip, sizeof context.Rip, nullptr)) break;
    if (::VirtualQuery(reinterpret_cast<const void*>(context.Rip), &region, sizeof region) != 0 &&
        region.Type == MEM_IMAGE)
      return;
  }
  context.Rip = 0;
}

void forget_throw() {
  CrashRecord* record = active_record;
  if (!std::exchange(has_recorded_a_throw, false) || record == nullptr) return;
  record->depth = 0;
  record->thread = 0;
}

// Allocates nothing: the crashed thread may hold the heap's lock. Its copy of the registers must stay out of the
// frame of the handler, which also runs after a stack overflow.
[[gnu::noinline]] void record_thread(DWORD thread, const CONTEXT& registers, std::uint64_t fault_address) {
  CONTEXT context = registers;
  forget_throw();
  CrashRecord* record = active_record;
  std::int32_t first = 0;
  if (record == nullptr || !record->thread.compare_exchange_strong(first, static_cast<std::int32_t>(thread))) return;
  record->fault_address = fault_address;
  // First what cannot fail, since unwinding a damaged stack may crash again.
  record->stack[record->depth++] = context.Rip;
  copy_images(*record);
  for (step_to_caller(context); context.Rip != 0 && record->depth < record->stack.size(); step_to_caller(context))
    record->stack[record->depth++] = context.Rip - 1;
}

void record_this_thread() {
  CONTEXT context{};
  ::RtlCaptureContext(&context);
  record_thread(::GetCurrentThreadId(), context, 0);
}

// Once it has begun, it needs no lock of the loader's, which a stuck or crashed thread may hold.
void start_and_await(void (*body)()) {
  struct Start {
    void (*body)();
    HANDLE has_begun;
  };
  const LPTHREAD_START_ROUTINE begin = [](void* argument) -> DWORD {
    const Start start = *static_cast<Start*>(argument);
    ::SetEvent(start.has_begun);
    start.body();
    return 0;
  };
  const NativeHandle has_begun = make_event();
  Start start{body, has_begun.get()};
  if (!has_begun || !own_native(::CreateThread(nullptr, 0, begin, &start, 0, nullptr))) exit_now(1);
  ::WaitForSingleObject(has_begun.get(), INFINITE);
}

// A crashed thread may have next to no stack left, so another one records it.
void await_crash() {
  ::WaitForSingleObject(crash_signal, INFINITE);
  const EXCEPTION_RECORD& exception = *crash_details->ExceptionRecord;
  const bool has_address = exception.ExceptionCode == EXCEPTION_ACCESS_VIOLATION;
  record_thread(crashed_thread, *crash_details->ContextRecord, has_address ? exception.ExceptionInformation[1] : 0);
  exit_now(static_cast<int>(exception.ExceptionCode));
}

// A second crash, as of the recorder on a damaged stack, ends the process at once.
LONG WINAPI on_fatal_exception(EXCEPTION_POINTERS* details) {
  if (crashed_thread.exchange(::GetCurrentThreadId()) != 0)
    exit_now(static_cast<int>(details->ExceptionRecord->ExceptionCode));
  crash_details = details;
  ::SetEvent(crash_signal);
  for (;;) ::Sleep(INFINITE);
}

// It comes before any handler of the module's. So it takes only a fault that the loader would swallow, and one that
// leaves no stack on which to look for a handler.
LONG WINAPI on_any_exception(EXCEPTION_POINTERS* details) {
  constexpr DWORD origin_bits = 0xF000'0000;
  constexpr DWORD error_of_the_system = 0xC000'0000;
  constexpr DWORD throw_of_gcc = 0x2047'4343;
  constexpr DWORD throw_of_msvc = 0xE06D'7363;
  const DWORD code = details->ExceptionRecord->ExceptionCode;
  if (code == EXCEPTION_STACK_OVERFLOW) on_fatal_exception(details);
  if (code == throw_of_gcc || code == throw_of_msvc) place_of_throws = details->ContextRecord->Rip;
  if (thread_in_loader != ::GetCurrentThreadId()) return EXCEPTION_CONTINUE_SEARCH;
  if ((code & origin_bits) == error_of_the_system || code == EXCEPTION_BREAKPOINT) on_fatal_exception(details);
  if (code == throw_of_gcc || code == throw_of_msvc) {
    record_thread(::GetCurrentThreadId(), *details->ContextRecord, 0);
    has_recorded_a_throw = true;
  }
  return EXCEPTION_CONTINUE_SEARCH;
}

BOOL WINAPI run_watched_entry(HINSTANCE library, DWORD reason, void* reserved) {
  if (reason != DLL_PROCESS_DETACH) return watched_entry(library, reason, reserved);
  is_in_detach = true;
  const BOOL answer = watched_entry(library, reason, reserved);
  is_in_detach = false;
  return answer;
}

// The loader keeps an image's entry point after its address. Null if it is not loaded.
void** entry_point_of(HMODULE library) {
  for (LIST_ENTRY* link = list_of_images()->Flink; link != list_of_images(); link = link->Flink) {
    if (image_in(link)->DllBase == library) return &image_in(link)->Reserved3[0];
  }
  return nullptr;
}

void on_abort(int /*signal*/) {
  record_this_thread();
  // An exception that nobody catches aborts from deep inside the search for a handler. That says nothing.
  if (CrashRecord* record = active_record) {
    const std::span stack = std::span(record->stack).first(record->depth);
    if (const auto thrown = std::ranges::find(stack, place_of_throws - 1); thrown != stack.end())
      record->depth = static_cast<std::uint32_t>(std::shift_left(stack.begin(), stack.end(), thrown - stack.begin()) -
                                                 stack.begin());
  }
  exit_now(static_cast<int>(aborted_code));
}

void await_abort_request() {
  DWORD id = 0;
  DWORD size = 0;
  if (!::ReadFile(abort_request_pipe, &id, sizeof id, &size, nullptr)) return;
  const NativeHandle thread = own_native(::OpenThread(THREAD_SUSPEND_RESUME | THREAD_GET_CONTEXT, FALSE, id));
  CONTEXT context{};
  context.ContextFlags = CONTEXT_FULL;
  if (thread && ::SuspendThread(thread.get()) != static_cast<DWORD>(-1) && ::GetThreadContext(thread.get(), &context))
    record_thread(id, context, 0);
  exit_now(static_cast<int>(aborted_code));
}

}  // namespace

// A module with another C runtime than the program's aborts and exits without a record. Its process ends all the same.
void record_crashes_in(CrashRecord* record) {
  active_record = record;
  if (record == nullptr) return;
  crash_signal = make_event().release();
  start_and_await(await_crash);
  ::SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX);
  ::_set_error_mode(_OUT_TO_STDERR);  // A failed assertion would wait in a message box.
  ::SetUnhandledExceptionFilter(on_fatal_exception);
  ::AddVectoredExceptionHandler(1, on_any_exception);
  std::signal(SIGABRT, on_abort);
  std::atexit(record_this_thread);
}

void serve_abort_requests(NativeHandle pipe) {
  abort_request_pipe = pipe.release();
  start_and_await(await_abort_request);
}

InsideLoader::InsideLoader() noexcept { thread_in_loader = ::GetCurrentThreadId(); }

// As any exception that nobody catches, it ends the process like an abort.
InsideLoader::~InsideLoader() {
  thread_in_loader = 0;
  if (active_record == nullptr) return;
  if (is_in_detach) exit_now(static_cast<int>(aborted_code));
  forget_throw();
  if (void** entry = watched_ != nullptr ? entry_point_of(watched_) : nullptr)
    *entry = reinterpret_cast<void*>(watched_entry);
}

void InsideLoader::note_failed_load() noexcept {
  if (has_recorded_a_throw) exit_now(static_cast<int>(aborted_code));
}

void InsideLoader::watch_detach(HMODULE library) noexcept {
  void** entry = active_record != nullptr ? entry_point_of(library) : nullptr;
  if (entry == nullptr || !range_of(library).contains(reinterpret_cast<std::uintptr_t>(*entry))) return;
  watched_ = library;
  watched_entry = reinterpret_cast<DllEntry>(*entry);
  *entry = reinterpret_cast<void*>(run_watched_entry);
}

// The handler starts on the thread's own stack here, so that keeps some in reserve.
SignalStack::SignalStack() noexcept {
  const std::size_t reserve_bytes = memory_.size() / 4;
  auto guarantee = static_cast<ULONG>(reserve_bytes);
  in_use_ = ::SetThreadStackGuarantee(&guarantee) != 0;

  // Wine commits a whole stack at once, with the guard at its very end, so the guarantee needs a guard above it.
  // On Windows that page is not committed, and this does nothing.
  ULONG_PTR lowest = 0;
  ULONG_PTR highest = 0;
  ::GetCurrentThreadStackLimits(&lowest, &highest);
  DWORD before = 0;
  if (reinterpret_cast<ULONG_PTR>(&before) - lowest > 2 * reserve_bytes)
    ::VirtualProtect(reinterpret_cast<void*>(lowest + reserve_bytes), 1, PAGE_READWRITE | PAGE_GUARD, &before);
}

// Windows cannot give the reserve back.
SignalStack::~SignalStack() { in_use_ = false; }

}  // namespace swapgate::os
