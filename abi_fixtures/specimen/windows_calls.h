/* What the specimen calls in Windows. windows.h would make each compilation take several times as long. A dialect may
 * still include it, since these declarations have names of their own. */
#ifndef SPECIMEN_WINDOWS_CALLS_H
#define SPECIMEN_WINDOWS_CALLS_H

#include <stddef.h>
#include <stdint.h>

/* INFINITE, and the flags of GetModuleHandleEx. */
#define SPECIMEN_FOR_EVER UINT32_MAX
enum { SPECIMEN_PIN = 1, SPECIMEN_SAME_COUNT = 2, SPECIMEN_BY_ADDRESS = 4 };

/* PROCESS_HEAP_ENTRY */
typedef struct specimen_heap_entry {
  void* data;
  uint32_t size;
  uint8_t overhead, region;
  uint16_t flags;
  uint64_t rest[3];
} specimen_heap_entry;

#define SPECIMEN_IMPORT(result, name, ...) result specimen_##name(__VA_ARGS__) __asm__(#name)

SPECIMEN_IMPORT(void, AcquireSRWLockExclusive, void** lock);
SPECIMEN_IMPORT(void*, AddVectoredExceptionHandler, uint32_t is_first, int32_t (*handler)(void*));
SPECIMEN_IMPORT(int, CloseHandle, void* handle);
SPECIMEN_IMPORT(void*, CreateEventW, void* security, int is_manual, int is_set, const wchar_t* name);
SPECIMEN_IMPORT(void*, CreateFileW, const wchar_t* name, uint32_t access, uint32_t sharing, void* security,
                uint32_t disposition, uint32_t flags, void* model);
SPECIMEN_IMPORT(void*, CreateThread, void* security, size_t stack, uint32_t (*run)(void*), void* argument,
                uint32_t flags, uint32_t* id);
SPECIMEN_IMPORT(uint32_t, FlsAlloc, void (*callback)(void*));
SPECIMEN_IMPORT(int, FlsFree, uint32_t index);
SPECIMEN_IMPORT(int, FlsSetValue, uint32_t index, const void* value);
SPECIMEN_IMPORT(void*, GetCurrentThread, void);
SPECIMEN_IMPORT(uint32_t, GetModuleFileNameW, void* module, wchar_t* name, uint32_t room);
SPECIMEN_IMPORT(int, GetModuleHandleExW, uint32_t flags, const void* name_or_address, void** module);
SPECIMEN_IMPORT(void*, GetProcAddress, void* module, const char* name);
SPECIMEN_IMPORT(uint32_t, GetProcessHeaps, uint32_t room, void** heaps);
SPECIMEN_IMPORT(int, HeapLock, void* heap);
SPECIMEN_IMPORT(int, HeapUnlock, void* heap);
SPECIMEN_IMPORT(int, HeapWalk, void* heap, specimen_heap_entry* entry);
SPECIMEN_IMPORT(uint32_t, SignalObjectAndWait, void* signalled, void* awaited, uint32_t milliseconds, int is_alertable);
SPECIMEN_IMPORT(void, Sleep, uint32_t milliseconds);
SPECIMEN_IMPORT(int, TerminateThread, void* thread, uint32_t code);
SPECIMEN_IMPORT(uint32_t, TlsAlloc, void);
SPECIMEN_IMPORT(int, TlsFree, uint32_t index);
SPECIMEN_IMPORT(uint32_t, WaitForSingleObject, void* handle, uint32_t milliseconds);
SPECIMEN_IMPORT(int, WideCharToMultiByte, uint32_t code_page, uint32_t flags, const wchar_t* wide, int length,
                char* bytes, int room, const char* fallback, int* used_fallback);

/* Calls the C runtime's own _lock_file or _unlock_file. MinGW's versions take the wrong lock under Wine. */
static inline void specimen_call_on_stream(const char* name, void* stream) {
  void* runtime = NULL;
  specimen_GetModuleHandleExW(SPECIMEN_SAME_COUNT, L"msvcrt.dll", &runtime);
  ((void (*)(void*))(uintptr_t)specimen_GetProcAddress(runtime, name))(stream);
}

#endif
