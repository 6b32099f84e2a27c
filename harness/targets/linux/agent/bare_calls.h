/* What an agent can do with no C library: the loader, a signal handler and a forked child all call it. */
#ifndef SWAPGATE_AGENT_BARE_CALLS_H
#define SWAPGATE_AGENT_BARE_CALLS_H

#include <errno.h>
#include <stdint.h>
#include <sys/syscall.h>

/* A thread of this name is left out of what a process is seen to be doing. */
#define AGENT_THREAD_NAME "swapgate-agent"

#pragma GCC visibility push(hidden)

/* Returns the negated error number on failure, and leaves errno alone. */
long system_call(long number, long first, long second, long third, long fourth, long fifth);
/* What follows `prefix` in the text, or null if it starts otherwise. */
const char* after(const char* text, const char* prefix);
/* The value of the variable whose entry starts with `prefix`, or an empty text. */
const char* variable_in(char** environment, const char* prefix);
/* Whether an ELF header is mapped at an image's base, as it is unless the image was linked for another address. */
int has_elf_header(uint64_t base);
/* Starts the program again if its libraries need more static TLS than the loader has left them. For an auditor. */
void make_room_for_tls(uint64_t base, char** arguments, char** environment);

#pragma GCC visibility pop

#endif
