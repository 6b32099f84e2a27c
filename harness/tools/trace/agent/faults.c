/* Preloaded. It lets the monitor see each fault before the program does. */
#define _GNU_SOURCE
#include <stdarg.h>

#include "events.h"
#include "preload.h"

static struct sigaction own_actions[2]; /* The program's, for SIGSEGV and SIGBUS. */
static int has_begun;

static struct sigaction* own_action_for(int number) {
  return !has_begun ? NULL : number == SIGSEGV ? &own_actions[0] : number == SIGBUS ? &own_actions[1] : NULL;
}

static void on_fault(int number, siginfo_t* info, void* context);

/* With the program's own mask and flags, so that its handler runs as it would alone. */
static int stand_in_for(int number) {
  struct sigaction action = *own_action_for(number);
  action.sa_sigaction = on_fault;
  action.sa_flags = (int)((unsigned)action.sa_flags & ~SA_RESETHAND) | SA_SIGINFO;
  return next()->sigaction(number, &action, NULL);
}

static void on_fault(int number, siginfo_t* info, void* context) {
  static const int order[TRACE_REGISTERS] = {REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,
                                             REG_RBP, REG_RSP, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                             REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};
  const greg_t* registers = ((ucontext_t*)context)->uc_mcontext.gregs;
  trace_event event = {TRACE_FAULT, 0, {(uint64_t)info->si_addr, (uint64_t)registers[REG_ERR], 0}, {0}};
  for (int index = 0; index < TRACE_REGISTERS; ++index) event.registers[index] = (uint64_t)registers[order[index]];
  const int was_sent = info->si_code <= 0;
  const int must_end = !was_sent && send_event(&event).first != 0;
  const struct sigaction own = *own_action_for(number);
  if (own.sa_handler == SIG_IGN && was_sent) return;
  if (must_end || own.sa_handler == SIG_DFL || own.sa_handler == SIG_IGN) {
    next()->sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    if (was_sent) raise(number);
    return;
  }
  if (((unsigned)own.sa_flags & SA_RESETHAND) != 0) own_action_for(number)->sa_handler = SIG_DFL;
  (own.sa_flags & SA_SIGINFO) != 0 ? own.sa_sigaction(number, info, context) : own.sa_handler(number);
}

EXPORTED int sigaction(int number, const struct sigaction* action, struct sigaction* earlier) {
  struct sigaction* own = own_action_for(number);
  if (own == NULL) return next()->sigaction(number, action, earlier);
  const struct sigaction before = *own;
  if (action != NULL) *own = *action;
  if (earlier != NULL) *earlier = before;
  return action != NULL ? stand_in_for(number) : 0;
}

static sighandler_t set_handler(int number, sighandler_t handler, unsigned flags) {
  struct sigaction earlier;
  return sigaction(number, &(struct sigaction){.sa_handler = handler, .sa_flags = (int)flags}, &earlier) == 0
             ? earlier.sa_handler
             : SIG_ERR;
}

EXPORTED sighandler_t signal(int number, sighandler_t handler) {
  return own_action_for(number) != NULL ? set_handler(number, handler, SA_RESTART) : next()->signal(number, handler);
}

/* Strict C calls this for signal. */
EXPORTED sighandler_t __sysv_signal(int number, sighandler_t handler) { /* NOLINT(bugprone-reserved-identifier) */
  return set_handler(number, handler, SA_RESETHAND | SA_NODEFER);
}

void watch_faults(void) {
  has_begun = 1;
  for (int number = SIGBUS; number <= SIGSEGV; ++number) {
    struct sigaction present;
    if (own_action_for(number) != NULL && next()->sigaction(number, NULL, &present) == 0 &&
        present.sa_sigaction != on_fault) {
      sigaction(number, &present, NULL);
    }
  }
}

/* The kernel would end a thread that faults with the signal blocked, and call no handler. */
static const sigset_t* without_faults(int how, const sigset_t* set, sigset_t* copy) {
  if (set == NULL || how == SIG_UNBLOCK) return set;
  *copy = *set;
  sigdelset(copy, SIGSEGV);
  return copy;
}

EXPORTED int pthread_sigmask(int how, const sigset_t* set, sigset_t* earlier) {
  return next()->pthread_sigmask(how, without_faults(how, set, &(sigset_t){0}), earlier);
}

EXPORTED int sigprocmask(int how, const sigset_t* set, sigset_t* earlier) {
  return next()->sigprocmask(how, without_faults(how, set, &(sigset_t){0}), earlier);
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
