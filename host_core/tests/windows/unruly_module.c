/* A game that does what the file "misdeed" in the current folder said when it was loaded. */
#define WIN32_LEAN_AND_MEAN
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <windows.h>

#include "swapgate/module.h"

#ifdef HAS_RULES
int points_for_a_frame(void);
#else
static int points_for_a_frame(void) { return 1; }
#endif

typedef struct scoreboard {
  void (*post)(void* host, int score, int health);
} scoreboard;

typedef struct game {
  int score;
} game;

static char misdeed[64];

static int is_to(const char* what) { return strcmp(misdeed, what) == 0; }

static void planted_crash(void) { *(volatile int*)(uintptr_t)is_to("never") = 1; }

static void planted_hang(void) {
  for (;;) Sleep(INFINITE);
}

static int planted_recursion(int depth) {
  volatile char room[1024] = {1};
  return depth < 0 ? 0 : planted_recursion(depth + room[0]) + room[1];
}

BOOL WINAPI DllMain(HINSTANCE image, DWORD reason, void* reserved) {
  (void)image, (void)reserved;
  FILE* file = reason == DLL_PROCESS_ATTACH ? fopen("misdeed", "r") : NULL;
  if (file != NULL && fgets(misdeed, sizeof misdeed, file) == NULL) misdeed[0] = '\0';
  if (file != NULL) fclose(file);
  if (reason == DLL_PROCESS_ATTACH && is_to("crash in attach")) planted_crash();
  if (reason == DLL_PROCESS_ATTACH && is_to("hang in attach")) planted_hang();
  if (reason == DLL_PROCESS_DETACH && is_to("crash in detach")) planted_crash();
  return !is_to("fail in attach");
}

static DWORD WINAPI run_for_ever(void* unused) { return planted_hang(), unused != NULL; }
static void WINAPI on_thread_end(void* value) { (void)value; }
static LONG WINAPI on_exception(EXCEPTION_POINTERS* details) { return (void)details, EXCEPTION_CONTINUE_SEARCH; }
static BOOL WINAPI on_console(DWORD event) { return (void)event, FALSE; }
static void on_signal(int number) { (void)number; }

/* It would live for ever, with the file "held" open. */
static void start_a_child(void) {
  SECURITY_ATTRIBUTES inherited = {.nLength = sizeof inherited, .bInheritHandle = TRUE};
  char program[MAX_PATH];
  char line[] = "cases --wait";
  STARTUPINFOA startup = {.cb = sizeof startup};
  PROCESS_INFORMATION child;
  GetModuleFileNameA(NULL, program, sizeof program);
  CreateFileA("held", GENERIC_WRITE, 0, &inherited, CREATE_ALWAYS, 0, NULL);
  if (!CreateProcessA(program, line, NULL, NULL, TRUE, DETACHED_PROCESS, NULL, NULL, &startup, &child)) abort();
}

static swg_status start(game* self, const swg_services* services, swg_reason* reason) {
  (void)self, (void)reason;
  if (is_to("crash")) planted_crash();
  if (is_to("hang")) planted_hang();
  if (is_to("overflow")) planted_recursion(0);
  if (is_to("abort")) abort();
  if (is_to("exit")) exit(0);
  if (is_to("start a child") && services->occasion(services->host) == SWG_REHEARSAL) start_a_child();
  return SWG_OK;
}

static void leave_something_behind(void) {
  if (is_to("thread")) CloseHandle(CreateThread(NULL, 0, run_for_ever, NULL, 0, NULL));
  if (is_to("callback")) FlsAlloc(on_thread_end);
  if (is_to("vectored handler")) AddVectoredExceptionHandler(0, on_exception);
  if (is_to("removed handler")) RemoveVectoredExceptionHandler(AddVectoredExceptionHandler(0, on_exception));
  if (is_to("filter")) SetUnhandledExceptionFilter(on_exception);
  if (is_to("console handler")) SetConsoleCtrlHandler(on_console, TRUE);
  if (is_to("signal")) signal(SIGTERM, on_signal);
  if (is_to("file")) CreateFileA("left open", GENERIC_WRITE, 0, NULL, CREATE_ALWAYS, 0, NULL);
  HMODULE self = NULL;
  if (is_to("pin"))
    GetModuleHandleExA(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN, misdeed, &self);
  misdeed[0] = '\0';
}

static void frame(game* self, const swg_services* services, const swg_frame* time) {
  (void)time;
  leave_something_behind();
  self->score += points_for_a_frame();
  const scoreboard* board = swg_find_table(services, "scoreboard", sizeof(scoreboard));
  board->post(services->host, self->score, 0);
}

SWG_STRUCT(game);
SWG_MODULE(game, "tests", 0, .start = start, .frame = frame);
