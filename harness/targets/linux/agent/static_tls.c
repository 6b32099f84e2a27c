/* With an auditor, the loader sizes static TLS before it has seen the program's libraries, and one that needs much, as
 * libtsan does, cannot load. A tunable adds room. It is raised only as far as needed: each thread's stack pays for it.
 */
#include <elf.h>
#include <linux/limits.h>

#include "bare_calls.h"

#define VARIABLE "GLIBC_TUNABLES="
#define TUNABLE "glibc.rtld.optional_static_tls="

static uint64_t tls_bytes_of(uint64_t base) {
  if (!has_elf_header(base)) return 0;
  const Elf64_Ehdr* header = (const Elf64_Ehdr*)base;
  const Elf64_Phdr* segments = (const Elf64_Phdr*)(base + header->e_phoff);
  for (unsigned index = 0; index < header->e_phnum; ++index) {
    if (segments[index].p_type == PT_TLS) return segments[index].p_memsz + segments[index].p_align;
  }
  return 0;
}

static uint64_t room_in(const char* tunables) {
  uint64_t room = 512;
  for (; *tunables != '\0'; ++tunables) {
    const char* digit = after(tunables, TUNABLE);
    if (digit != 0) room = 0;
    for (; digit != 0 && *digit >= '0' && *digit <= '9'; ++digit) room = (room * 10) + (uint64_t)(*digit - '0');
  }
  return room;
}

static char* append(char* end, const char* text, unsigned limit) {
  for (; *text != '\0' && limit > 0; --limit) *end++ = *text++;
  return end;
}

void make_room_for_tls(uint64_t base, char** arguments, char** environment) {
  static uint64_t needed;
  static char variable[PATH_MAX], program[PATH_MAX];
  const char* tunables = "";
  unsigned count = 0;
  for (; environment[count] != 0; ++count) tunables = after(environment[count], VARIABLE) ?: tunables;
  needed += tls_bytes_of(base);
  if (needed <= room_in(tunables)) return;

  char* end = append(variable, VARIABLE, 99);
  end = append(append(append(end, tunables, PATH_MAX - 200), *tunables != '\0' ? ":" : "", 1), TUNABLE, 99);
  const uint64_t room = needed + room_in(tunables) + 512;
  uint64_t power = 1;
  while (power * 10 <= room) power *= 10;
  for (; power > 0; power /= 10) *end++ = (char)('0' + (room / power % 10));
  char* changed[count + 2];
  char** next = changed;
  for (unsigned index = 0; index < count; ++index) {
    if (after(environment[index], VARIABLE) == 0) *next++ = environment[index];
  }
  next[0] = variable;
  next[1] = 0;
  system_call(SYS_readlink, (long)"/proc/self/exe", (long)program, sizeof program - 1, 0, 0);
  system_call(SYS_execve, (long)program, (long)arguments, (long)changed, 0, 0);
}
