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
EXCEPTION_POINTERS* crash_details;
HANDLE crash_signal;
HANDLE abort_request_pipe;

// Each call that lists the images takes the loader's lock, which a stuck thread may hold. So it reads the list itself.
void copy_images(CrashRecord& record) {
  constexpr std::ptrdiff_t room_for_numbers = 64;
  char* next = record.maps.data();
  char* const end = next + record.maps.size();
  const LIST_ENTRY* const head = &NtCurrentTeb()->ProcessEnvironmentBlock->Ldr->InMemoryOrderModuleList;
  for (LIST_ENTRY* link = head->Flink; link != head && end - next > room_for_numbers; link = link->Flink) {
    const auto* image = CONTAINING_RECORD(link, LDR_DATA_TABLE_ENTRY, InMemoryOrderLinks);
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

// A function with no entry in its image's table has not moved the stack.
void step_to_caller(CONTEXT& context) {
  DWORD64 base = 0;
  if (auto* function = ::RtlLookupFunctionEntry(context.Rip, &base, nullptr)) {
    void* handler_data = nullptr;
    DWORD64 frame = 0;
    ::RtlVirtualUnwind(UNW_FLAG_NHANDLER, base, context.Rip, function, &context, &handler_data, &frame, nullptr);
    return;
  }
  const auto* top = reinterpret_cast<const void*>(context.Rsp);
  if (!::ReadProcessMemory(::GetCurrentProcess(), top, &context.Rip, sizeof context.Rip, nullptr)) context.Rip = 0;
  context.Rsp += sizeof context.Rip;
}

// Allocates nothing: the crashed thread may hold the heap's lock.
void record_thread(DWORD thread, CONTEXT context, std::uint64_t fault_address) {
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
  const DWORD code = details->ExceptionRecord->ExceptionCode;
  const bool is_fault = (code & origin_bits) == error_of_the_system || code == EXCEPTION_BREAKPOINT;
  if (code == EXCEPTION_STACK_OVERFLOW || (is_fault && thread_in_loader == ::GetCurrentThreadId()))
    on_fatal_exception(details);
  return EXCEPTION_CONTINUE_SEARCH;
}

void on_abort(int /*signal*/) {
  record_this_thread();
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
InsideLoader::~InsideLoader() { thread_in_loader = 0; }

// The handler runs on the thread's own stack here, so that keeps some in reserve.
SignalStack::SignalStack() noexcept {
  ULONG reserve_bytes = 32U << 10U;
  in_use_ = ::SetThreadStackGuarantee(&reserve_bytes) != 0;
}

SignalStack::~SignalStack() = default;

}  // namespace swapgate::os
