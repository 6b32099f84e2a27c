/* Lets a preloaded agent see each dlopen and each fault before the program does. */
#ifndef SWAPGATE_AGENT_HOOKS_H
#define SWAPGATE_AGENT_HOOKS_H

#include <signal.h>

#define EXPORTED __attribute__((visibility("default")))

enum fault_answer { FAULT_IS_THE_PROGRAMS, FAULT_IS_MENDED, FAULT_ENDS_PROCESS };

/* The agent defines these two. */
void note_dlopen(const char* path, int flags);
enum fault_answer take_fault(const siginfo_t* info, const ucontext_t* context);

/* Puts the agent before whatever handles SIGSEGV and SIGBUS now. */
void watch_faults(void);
/* Calls dlsym, which frees the message that dlerror has yet to give. So an agent does it before the program runs. */
void find_hooked_functions(void);

#endif
