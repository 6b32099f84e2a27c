/* The loader tells this of every image that comes and goes. It passes on those that are generations. */
#include <link.h>

#include "agent.h"

static char** program_arguments;
static char** program_environment;
static char board_file[4096]; /* A copy, since servers write their title over their environment. */

/* The loader's lock guards these. */
static int has_seen_the_program; /* Other auditors are loaded before it. */
static int has_started;
static __typeof__(&take_loader_news) listener;

__attribute__((constructor)) static void begin(int count, char** arguments, char** environment) {
  (void)count;
  program_arguments = arguments;
  program_environment = environment;
  const char* file = variable_in(environment, BOARD_VARIABLE "=");
  for (unsigned size = 0; file[size] != '\0' && size + 1 < sizeof board_file; ++size) board_file[size] = file[size];
}

static int is_agent(const char* file) {
  for (; *file != '\0'; ++file) {
    if (after(file, AGENT_LIBRARY) != 0) return 1;
  }
  return 0;
}

static uint64_t entry_point_of(const struct link_map* image) {
  return has_elf_header(image->l_addr) ? ((const Elf64_Ehdr*)image->l_addr)->e_entry : 0;
}

/* A generation's cookie is its link map, and any other's is 0. */
static void tell(enum board_kind kind, uintptr_t cookie) {
  if (cookie == 0) return;
  const struct link_map* image = (const struct link_map*)cookie;
  listener(&(struct loader_news){.kind = kind, .base = image->l_addr, .file = image->l_name, .board_file = board_file});
}

unsigned la_version(unsigned version) { return version < LAV_CURRENT ? version : LAV_CURRENT; }

unsigned la_objopen(struct link_map* image, Lmid_t name_space, uintptr_t* cookie) {
  *cookie = 0;
  if (name_space == LM_ID_BASE) has_seen_the_program = 1;
  if (!has_started) {
    if (*image->l_name != '\0') make_room_for_tls(image->l_addr, program_arguments, program_environment);
    /* NOLINTNEXTLINE(readability-redundant-parentheses): they belong to __typeof__. */
    if (is_agent(image->l_name)) listener = (__typeof__(listener))(image->l_addr + entry_point_of(image));
    return 0;
  }
  if (listener == 0 || entry_point_of(image) >> STAMP_SIGN_SHIFT != STAMP_SIGN) return 0;

  *cookie = (uintptr_t)image;
  tell(BOARD_LOADED, *cookie);
  return LA_FLG_BINDTO;
}

/* NOLINTNEXTLINE(readability-non-const-parameter) */
uintptr_t la_symbind64(Elf64_Sym* symbol, unsigned index, uintptr_t* user, uintptr_t* owner, unsigned* flags,
                       const char* name) {
  (void)index;
  (void)user;
  (void)name;
  if ((*flags & LA_SYMB_DLSYM) != 0) tell(BOARD_LOOKED_UP, *owner);
  return symbol->st_value;
}

unsigned la_objclose(uintptr_t* cookie) { /* NOLINT(readability-non-const-parameter) */
  tell(BOARD_UNLOADED, *cookie);
  return 0;
}

void la_activity(uintptr_t* cookie, unsigned flag) { /* NOLINT(readability-non-const-parameter) */
  (void)cookie;
  if (flag == LA_ACT_CONSISTENT) has_started = has_seen_the_program;
}
