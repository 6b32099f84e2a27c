/* Preloaded. It lets the monitor see each fault before the program does. */
#include <stdarg.h>

#include "events.h"
#include "preload.h"

enum fault_answer take_fault(const siginfo_t* info, const ucontext_t* context) {
  static const int order[TRACE_REGISTERS] = {REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,
                                             REG_RBP, REG_RSP, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                             REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};
  const greg_t* registers = context->uc_mcontext.gregs;
  trace_event event = {TRACE_FAULT, 0, {(uint64_t)info->si_addr, (uint64_t)registers[REG_ERR], 0}, {0}};
  for (int index = 0; index < TRACE_REGISTERS; ++index) event.registers[index] = (uint64_t)registers[order[index]];
  return send_event(&event).first != 0 ? FAULT_ENDS_PROCESS : FAULT_IS_THE_PROGRAMS;
}

/* These pass a pointer to the kernel unread, which answers with an error and no fault. */
static void note_refusal(int has_failed, const void* address) {
  if (has_failed && errno == EFAULT) tell(TRACE_FAULT, (uint64_t)address, 0, 0);
}

EXPORTED ssize_t write(int file, const void* bytes, size_t size) {
  const ssize_t result = next()->write(file, bytes, size);
  return note_refusal(result < 0, bytes), result;
}

#define WRAP_OPENING(open, fopen)                                                                    \
  EXPORTED int open(const char* path, int flags, ...) {                                              \
    va_list rest;                                                                                    \
    va_start(rest, flags);                                                                           \
    const int file = next()->open(path, flags, __OPEN_NEEDS_MODE(flags) ? va_arg(rest, mode_t) : 0); \
    va_end(rest);                                                                                    \
    return note_refusal(file < 0, path), file;                                                       \
  }                                                                                                  \
  EXPORTED FILE* fopen(const char* path, const char* mode) {                                         \
    FILE* file = next()->fopen(path, mode);                                                          \
    return note_refusal(file == NULL, path), file;                                                   \
  }
WRAP_OPENING(open, fopen)
WRAP_OPENING(open64, fopen64)
