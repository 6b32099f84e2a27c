#include "bare_calls.h"

#include <elf.h>

long system_call(long number, long first, long second, long third, long fourth, long fifth) {
  register long r10 __asm__("r10") = fourth;
  register long r8 __asm__("r8") = fifth;
  register long r9 __asm__("r9") = 0;
  long result = -EINTR;
  do { /* NOLINT(bugprone-infinite-loop) */
    __asm__ volatile("syscall"
                     : "=a"(result)
                     : "a"(number), "D"(first), "S"(second), "d"(third), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
  } while (result == -EINTR && number != SYS_close);
  return result;
}

const char* after(const char* text, const char* prefix) {
  for (; *prefix != '\0'; ++text, ++prefix) {
    if (*text != *prefix) return 0;
  }
  return text;
}

const char* variable_in(char** environment, const char* prefix) {
  for (; environment != 0 && *environment != 0; ++environment) {
    const char* value = after(*environment, prefix);
    if (value != 0) return value;
  }
  return "";
}

int has_elf_header(uint64_t base) {
  unsigned char is_resident = 0;
  return system_call(SYS_mincore, (long)base, 1, (long)&is_resident, 0, 0) == 0 &&
         after((const char*)base, ELFMAG) != 0;
}
