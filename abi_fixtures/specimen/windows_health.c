/* What only code inside the host's process can see of it, on Windows. */
#include <stdio.h>

#include "platform.h"
#include "windows_calls.h"

size_t specimen_heap_bytes(void) {
  enum { HEAPS_LIMIT = 1024, ENTRY_IS_BUSY = 4 };
  void* heaps[HEAPS_LIMIT];
  const uint32_t count = specimen_GetProcessHeaps(HEAPS_LIMIT, heaps);
  if (count > HEAPS_LIMIT) specimen_give_up();
  size_t bytes = 0;
  for (uint32_t index = 0; index < count && count <= HEAPS_LIMIT; ++index) {
    specimen_HeapLock(heaps[index]);
    for (specimen_heap_entry entry = {0}; specimen_HeapWalk(heaps[index], &entry);) {
      if (entry.flags & ENTRY_IS_BUSY) bytes += entry.size;
    }
    specimen_HeapUnlock(heaps[index]);
  }
  return bytes;
}

/* Each kind gives out its lowest free index, which rises with every one that is kept. */
int specimen_thread_keys(void) {
  const uint32_t thread_index = specimen_TlsAlloc();
  const uint32_t fiber_index = specimen_FlsAlloc(NULL);
  specimen_TlsFree(thread_index);
  specimen_FlsFree(fiber_index);
  return (int)(thread_index & 0xffffU) + (int)(fiber_index & 0xffffU);
}

/* Most handles have no descriptor in Linux. Wine's GetProcessHandleCount always says 0, and asking for the system's
 * list can crash its server. So each value is tried; a new handle gets the lowest that is free. One with no
 * type is Wine's own, which lasts for a moment of another thread's read or write. */
int specimen_handles(void) {
  enum { WIDEST_GAP = 64, TYPE_INFORMATION = 2 };
  typedef int32_t querier(void* handle, int what, void* answer, uint32_t room, uint32_t* size);
  void* system = NULL;
  specimen_GetModuleHandleExW(SPECIMEN_SAME_COUNT, L"ntdll.dll", &system);
  querier* const query = (querier*)(uintptr_t)specimen_GetProcAddress(system, "NtQueryObject");
  int count = 0;
  for (uintptr_t value = 4, gap = 0; gap < WIDEST_GAP; value += 4) {
    uint64_t type[64] = {0}; /* It starts with the size of the type's name, in 16 bits. */
    const int is_open = query((void*)value, TYPE_INFORMATION, type, sizeof type, NULL) == 0;
    count += is_open && (uint16_t)type[0] != 0;
    gap = is_open ? 0 : gap + 1;
  }
  return count;
}

static uint32_t take_stdout_lock(void* has_started) {
  *(volatile int*)has_started = 1;
  specimen_call_on_stream("_lock_file", stdout);
  specimen_call_on_stream("_unlock_file", stdout);
  return 0;
}

/* The C runtime cannot only try a lock, so the thread is given up if it stays waiting. */
void specimen_try_stdio(void) {
  if (!specimen_os_unmark(specimen_process_file("stdio-crash"))) return;
  volatile int has_started = 0;
  void* logger = specimen_CreateThread(NULL, 0, take_stdout_lock, (void*)&has_started, 0, NULL);
  if (logger == NULL) {
    specimen_witness(0, "fault-missed", "%s", "");
    return;
  }
  while (!has_started) specimen_Sleep(1);
  int has_ended = 0;
  for (int tries = 0; tries < 500 && !has_ended; ++tries) has_ended = specimen_WaitForSingleObject(logger, 1) == 0;
  if (!has_ended) {
    specimen_witness(0, "stdio-stuck", "%s", "");
    specimen_TerminateThread(logger, 0);
    specimen_WaitForSingleObject(logger, SPECIMEN_FOR_EVER);
  }
  specimen_CloseHandle(logger);
}
