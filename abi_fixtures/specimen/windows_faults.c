/* The faults and traits that need the means of Windows. Constructors and destructors run inside DllMain there. */
#include <stdio.h>

#include "platform.h"
#include "windows_calls.h"

static void planted_deadlock(void) {
  void* lock = NULL;
  specimen_AcquireSRWLockExclusive(&lock);
  specimen_AcquireSRWLockExclusive(&lock);
}

static void planted_endless_loop(void) {
  for (;;) specimen_Sleep(1); /* It naps so as not to take a core from the scenarios that run beside it. */
}

static void crash_in_stdio(void) {
  specimen_mark(specimen_process_file("stdio-crash"));
  specimen_call_on_stream("_lock_file", stdout);
  specimen_call_on_stream("_lock_file", stderr);
  planted_segfault();
}

specimen_fatal_fault* specimen_os_fault_named(const char* kind) {
  if (specimen_is(kind, "deadlock")) return planted_deadlock;
  if (specimen_is(kind, "endless-loop")) return planted_endless_loop;
  if (specimen_is(kind, "stdio-lock")) return crash_in_stdio;
  return NULL;
}

#ifdef SPECIMEN_TRAIT_DLL_MAIN_FAILS
/* The DLL's entry point. It leaves the name DllMain to the dialect. */
SPECIMEN_IMPORT(int, DllMainCRTStartup, void* module, uint32_t reason, void* reserved);
int specimen_failing_dll_main(void* module, uint32_t reason, void* reserved) {
  enum { PROCESS_ATTACH = 1 };
  return specimen_DllMainCRTStartup(module, reason, reserved) && reason != PROCESS_ATTACH;
}
#endif

#ifdef SPECIMEN_TRAIT_STRAY_THREAD
static uint32_t run_for_ever(void* is_asleep) {
  specimen_SignalObjectAndWait(is_asleep, specimen_GetCurrentThread(), SPECIMEN_FOR_EVER, 0);
  return 0;
}

/* It waits until the thread has left this image's code, or else an unload would crash only now and then. */
static void start_stray_thread(void) {
  void* is_asleep = specimen_CreateEventW(NULL, 0, 0, NULL);
  specimen_CloseHandle(specimen_CreateThread(NULL, 0, run_for_ever, is_asleep, 0, NULL));
  specimen_WaitForSingleObject(is_asleep, SPECIMEN_FOR_EVER);
  specimen_CloseHandle(is_asleep);
}
#endif

#ifdef SPECIMEN_TRAIT_KEY_DESTRUCTOR
static void on_thread_exit(void* value) { (void)value; }
#endif

#ifdef SPECIMEN_TRAIT_SIGNAL_HANDLER
static int32_t on_exception(void* exception) { return (void)exception, 0; /* The search goes on. */ }
#endif

void specimen_os_exercise_traits(void) {
#ifdef SPECIMEN_TRAIT_STRAY_THREAD
  start_stray_thread();
  specimen_witness(0, "anchored", "a thread");
#endif
#ifdef SPECIMEN_TRAIT_KEY_DESTRUCTOR
  specimen_FlsSetValue(specimen_FlsAlloc(on_thread_exit), specimen_image());
  specimen_witness(0, "anchored", "an FLS callback");
#endif
#ifdef SPECIMEN_TRAIT_SIGNAL_HANDLER
  specimen_AddVectoredExceptionHandler(0, on_exception);
  specimen_witness(0, "anchored", "a vectored exception handler");
#endif
#ifdef SPECIMEN_TRAIT_LEAKED_DESCRIPTOR
  enum { SHARE_ALL = 7, OPEN_EXISTING_FILE = 3 };
  specimen_CreateFileW(L"C:\\windows\\win.ini", 0, SHARE_ALL, NULL, OPEN_EXISTING_FILE, 0, NULL);
#endif
#ifdef SPECIMEN_TRAIT_PINNED
  void* module = NULL;
  specimen_GetModuleHandleExW(SPECIMEN_BY_ADDRESS | SPECIMEN_PIN, specimen_image(), &module);
#endif
}
