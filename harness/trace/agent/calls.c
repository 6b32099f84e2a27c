/* Preloaded. It sees what the loader does not tell: a dlopen or dlclose that changes nothing, faults, and forks. */
#define _GNU_SOURCE
#include <link.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <threads.h>
#include <unistd.h>

#include "link.h"
#include "preload.h"

__thread int is_in_dlclose;
static __thread __attribute__((tls_model("initial-exec"))) uint64_t state_at_fork;
static uint64_t key_destructors[TRACE_KEYS];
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

EXPORTED int pthread_key_create(pthread_key_t* key, void (*destructor)(void*)) {
  const int error = next()->pthread_key_create(key, destructor);
  if (error == 0) key_destructors[*key % TRACE_KEYS] = (uint64_t)destructor;
  return error;
}

EXPORTED int pthread_key_delete(pthread_key_t key) {
  key_destructors[key % TRACE_KEYS] = 0;
  return next()->pthread_key_delete(key);
}

EXPORTED int tss_create(tss_t* key, tss_dtor_t destructor) {
  return pthread_key_create(key, destructor) == 0 ? thrd_success : thrd_error;
}
EXPORTED void tss_delete(tss_t key) { pthread_key_delete(key); }

__attribute__((used)) static void* before_dlopen(const char* path, int flags) {
  if (path != NULL) tell(TRACE_OPENING, (uint64_t)path, (uint64_t)flags, 0);
  return (void*)next()->dlopen;
}

/* It ends in a jump, since the loader picks the folders to search by dlopen's return address. */
__asm__(
    ".pushsection .text\n.globl dlopen\n.type dlopen, @function\ndlopen: .cfi_startproc\nendbr64\n"
    "push %rdi; push %rsi; push %rsi\n.cfi_adjust_cfa_offset 24\ncall before_dlopen\n"
    "pop %rsi; pop %rsi; pop %rdi\n.cfi_adjust_cfa_offset -24\njmp *%rax\n"
    ".cfi_endproc\n.size dlopen, . - dlopen\n.popsection");

EXPORTED int dlclose(void* handle) {
  const uint64_t base = ((struct link_map*)handle)->l_addr;

  ++is_in_dlclose;
  const int result = next()->dlclose(handle);
  --is_in_dlclose;
  const int error = errno;
  uint64_t handlers[TRACE_SIGNALS] = {0};
  for (int number = 1; number < TRACE_SIGNALS; ++number) {
    struct sigaction action;
    if (sigaction(number, NULL, &action) == 0) handlers[number] = (uint64_t)action.sa_handler;
  }
  if (result == 0) tell(TRACE_CLOSED, base, (uint64_t)handlers, (uint64_t)key_destructors);
  errno = error;
  return result;
}

static void before_fork(void) { state_at_fork = tell(TRACE_FORKING, 0, 0, 0).first; }
static void in_child(void) { tell(TRACE_FORKED, state_at_fork, 0, 0); }

__attribute__((constructor)) static void begin(void) {
  find_monitor(environ);
  next()->sigaction(SIGSEGV, NULL, &own_actions[0]);
  next()->sigaction(SIGBUS, NULL, &own_actions[1]);
  has_begun = 1;
  stand_in_for(SIGSEGV);
  stand_in_for(SIGBUS);
  pthread_atfork(before_fork, NULL, in_child);
}
