/* Lets a preloaded agent see each dlopen and each fault before the program does. */
#ifndef SWAPGATE_AGENT_HOOKS_H
#define SWAPGATE_AGENT_HOOKS_H

#include <signal.h>

#define EXPORTED __attribute__((visibility("default")))

/* Defines a function of two arguments that gives them to `before`, and then jumps to what that returns. So the real
 * function sees its caller's own return address. */
/* clang-format off */
#define JUMPING_WRAPPER(name, before)                                                                      \
  __asm__(".pushsection .text\n.globl " #name "\n.type " #name ", @function\n" #name ": .cfi_startproc\n"  \
          "endbr64\npush %rdi; push %rsi; push %rsi\n.cfi_adjust_cfa_offset 24\ncall " #before "\n"        \
          "pop %rsi; pop %rsi; pop %rdi\n.cfi_adjust_cfa_offset -24\njmp *%rax\n"                          \
          ".cfi_endproc\n.size " #name ", . - " #name "\n.popsection")
/* clang-format on */

enum fault_answer { FAULT_IS_THE_PROGRAMS, FAULT_IS_MENDED, FAULT_ENDS_PROCESS };

/* The agent defines these two. */
void note_dlopen(const char* path, int flags);
enum fault_answer take_fault(const siginfo_t* info, const ucontext_t* context);

/* Puts the agent before whatever handles SIGSEGV and SIGBUS now. */
void watch_faults(void);
/* The same for the other signals of a crash. The observer hears of each that the process has brought on itself. */
typedef void crash_observer(int number, const ucontext_t* context, int is_fatal);
void watch_crashes(crash_observer* observer);
/* Calls dlsym, which frees the message that dlerror has yet to give. So an agent does it before the program runs. */
void find_hooked_functions(void);

#endif
