#include "hooks.h"

#include <dlfcn.h>
#include <stddef.h>
#include <unistd.h>

/* The definitions that the process would have without the agent. */
static struct hooked_functions {
  __typeof__(&dlopen) dlopen;
  __typeof__(&sigaction) sigaction;
  __typeof__(&signal) signal;
  __typeof__(&pthread_sigmask) pthread_sigmask;
  __typeof__(&sigprocmask) sigprocmask;
} hooked;

static struct sigaction programs_actions[NSIG];
static int is_watching;
static crash_observer* observe_crash;

void find_hooked_functions(void) {
  *(void**)&hooked.dlopen = dlsym(RTLD_NEXT, "dlopen");
  *(void**)&hooked.sigaction = dlsym(RTLD_NEXT, "sigaction");
  *(void**)&hooked.signal = dlsym(RTLD_NEXT, "signal");
  *(void**)&hooked.pthread_sigmask = dlsym(RTLD_NEXT, "pthread_sigmask");
  *(void**)&hooked.sigprocmask = dlsym(RTLD_NEXT, "sigprocmask");
}

static const struct hooked_functions* real(void) {
  if (hooked.sigprocmask == NULL) find_hooked_functions();
  return &hooked;
}

__attribute__((used)) static void* before_dlopen(const char* path, int flags) {
  if (path != NULL) note_dlopen(path, flags);
  return (void*)real()->dlopen;
}

/* The loader picks the folders to search by dlopen's return address. */
JUMPING_WRAPPER(dlopen, before_dlopen);

static int is_fault(int number) { return number == SIGSEGV || number == SIGBUS; }

/* Null for a signal that the agent does not stand in for. */
static struct sigaction* programs_action_for(int number) {
  const int is_other_crash = number == SIGABRT || number == SIGILL || number == SIGFPE;
  const int is_watched = (is_watching && is_fault(number)) || (observe_crash != NULL && is_other_crash);
  return is_watched ? &programs_actions[number] : NULL;
}

static void on_fault(int number, siginfo_t* info, void* context) {
  const int was_sent = info->si_code <= 0;
  const enum fault_answer answer = was_sent || !is_fault(number) ? FAULT_IS_THE_PROGRAMS : take_fault(info, context);
  if (answer == FAULT_IS_MENDED) return;

  const struct sigaction action = *programs_action_for(number);
  if (action.sa_handler == SIG_IGN && was_sent) return;
  const int is_fatal = answer == FAULT_ENDS_PROCESS || action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN;
  if (observe_crash != NULL && (!was_sent || info->si_pid == getpid())) observe_crash(number, context, is_fatal);
  if (is_fatal) {
    real()->sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    if (was_sent) raise(number);
    return;
  }
  if (((unsigned)action.sa_flags & SA_RESETHAND) != 0) programs_action_for(number)->sa_handler = SIG_DFL;
  if ((action.sa_flags & SA_SIGINFO) != 0) {
    action.sa_sigaction(number, info, context);
  } else {
    action.sa_handler(number);
  }
}

/* The kernel would end a thread that faults with SIGSEGV blocked, and call no handler. So it never is. */
static int set_real_action(int number, struct sigaction action, struct sigaction* earlier) {
  sigdelset(&action.sa_mask, SIGSEGV);
  return real()->sigaction(number, &action, earlier);
}

/* With the program's own mask and flags, so that its handler runs as it would alone. */
static int stand_in_for(int number) {
  struct sigaction action = *programs_action_for(number);
  action.sa_sigaction = on_fault;
  action.sa_flags = (int)((unsigned)action.sa_flags & ~SA_RESETHAND) | SA_SIGINFO;
  if (number == SIGSEGV) action.sa_flags |= SA_NODEFER;
  return set_real_action(number, action, NULL);
}

static int change_action(int number, const struct sigaction* action, struct sigaction* earlier) {
  struct sigaction* programs = programs_action_for(number);
  if (programs == NULL)
    return action != NULL ? set_real_action(number, *action, earlier) : real()->sigaction(number, NULL, earlier);

  const struct sigaction before = *programs;
  if (action != NULL) *programs = *action;
  if (earlier != NULL) *earlier = before;
  return action != NULL ? stand_in_for(number) : 0;
}

EXPORTED int sigaction(int number, const struct sigaction* action, struct sigaction* earlier) {
  return change_action(number, action, earlier);
}

static sighandler_t set_handler(int number, sighandler_t handler, unsigned flags) {
  const struct sigaction action = {.sa_handler = handler, .sa_flags = (int)flags};
  struct sigaction earlier;
  return sigaction(number, &action, &earlier) == 0 ? earlier.sa_handler : SIG_ERR;
}

EXPORTED sighandler_t signal(int number, sighandler_t handler) {
  return programs_action_for(number) != NULL ? set_handler(number, handler, SA_RESTART)
                                             : real()->signal(number, handler);
}

/* Strict C calls this for signal. */
EXPORTED sighandler_t __sysv_signal(int number, sighandler_t handler) { /* NOLINT(bugprone-reserved-identifier) */
  return set_handler(number, handler, SA_RESETHAND | SA_NODEFER);
}

static void take_over(int number) {
  struct sigaction present;
  if (real()->sigaction(number, NULL, &present) == 0 && present.sa_sigaction != on_fault)
    change_action(number, &present, NULL);
}

void watch_faults(void) {
  is_watching = 1;
  take_over(SIGSEGV);
  take_over(SIGBUS);
}

void watch_crashes(crash_observer* observer) {
  observe_crash = observer;
  take_over(SIGABRT);
  take_over(SIGILL);
  take_over(SIGFPE);
}

static const sigset_t* without_segv(int how, const sigset_t* set, sigset_t* copy) {
  if (set == NULL || how == SIG_UNBLOCK) return set;
  *copy = *set;
  sigdelset(copy, SIGSEGV);
  return copy;
}

EXPORTED int pthread_sigmask(int how, const sigset_t* set, sigset_t* earlier) {
  return real()->pthread_sigmask(how, without_segv(how, set, &(sigset_t){0}), earlier);
}

EXPORTED int sigprocmask(int how, const sigset_t* set, sigset_t* earlier) {
  return real()->sigprocmask(how, without_segv(how, set, &(sigset_t){0}), earlier);
}
