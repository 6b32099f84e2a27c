/* The part of swapgate_subject.h for a Windows program under Wine, with two helpers for its adapter. */
#ifndef SWAPGATE_WINE_H
#define SWAPGATE_WINE_H

#include <stdint.h>
#include <windows.h>

/* The protocol's paths are UTF-8, which the ...A functions of Windows do not take. */
typedef struct swg_wide_text {
  wchar_t text[4096];
} swg_wide_text;

static inline swg_wide_text swg_wide(const char* text) {
  swg_wide_text wide;
  if (MultiByteToWideChar(CP_UTF8, 0, text, -1, wide.text, (int)ARRAYSIZE(wide.text)) == 0) wide.text[0] = L'\0';
  return wide;
}

/* 0 on real Windows. */
static inline uintptr_t swg_wine_function(const char* name) {
  return (uintptr_t)GetProcAddress(GetModuleHandleW(L"ntdll.dll"), name);
}

/* Runs a Linux shell script, such as a build, in the adapter's first folder. Waits, and returns 0 if it succeeded. */
static inline int swg_run_on_linux(const char* script) {
  typedef LONG spawner(const char* const* arguments, int waits);
  const char* const arguments[] = {"/bin/sh", "-c", script, NULL};
  return (int)((spawner*)swg_wine_function("__wine_unix_spawnvp"))(arguments, 1);
}

static HANDLE swg_channel = NULL;

/* The C runtime knows nothing of Linux's descriptor 3. */
static inline int swg_open_channel(void) {
  typedef LONG adopter(int descriptor, unsigned access, unsigned attributes, HANDLE* handle);
  adopter* const adopt = (adopter*)swg_wine_function("wine_server_fd_to_handle");
  return adopt != NULL && GetEnvironmentVariableW(L"SWAPGATE_WITNESS", NULL, 0) > 0 &&
         adopt(3, GENERIC_READ | GENERIC_WRITE | SYNCHRONIZE, 0, &swg_channel) == 0;
}

static inline int swg_send(const char* bytes, size_t size) {
  DWORD count = 0;
  return WriteFile(swg_channel, bytes, (DWORD)size, &count, NULL) && count == size;
}

static inline int swg_receive(char* next) {
  DWORD count = 0;
  return ReadFile(swg_channel, next, 1, &count, NULL) && count == 1;
}

/* Windows cannot poll that handle, and a thread that read it would count as the subject's. So this calls Linux's poll.
 * MSVC has no inline assembly; there a request waits until the build is over. */
static inline int swg_has_request_within(int milliseconds) {
#if defined __GNUC__ || defined __clang__
  struct {
    int descriptor;
    short wanted, happened;
  } channel = {3, 1, 0};
  int64_t call = 7;
  __asm__ volatile("syscall"
                   : "+a"(call)
                   : "D"(&channel), "S"(1LL), "d"((int64_t)milliseconds)
                   : "rcx", "r11", "memory");
  return call > 0;
#else
  return Sleep((DWORD)milliseconds), 0;
#endif
}

#endif
