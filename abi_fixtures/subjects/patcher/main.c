/* A code patcher for x86-64. It compiles each new source into a library, gives that the old statics' values, and
 * makes each old function jump to its successor. The program goes on calling the functions that it found first. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <link.h>
#include <stdint.h>
#include <sys/mman.h>

#include "swapgate_subject.h"

enum { PATCHES_LIMIT = 100000 };

/* A loaded library, with its file's symbols. */
struct patch {
  void* library;
  char* base;
  char* file;
  size_t file_size;
  const Elf64_Shdr* sections;
  const Elf64_Sym *symbols, *symbols_end;
  const char* names;
};

static void* libraries[PATCHES_LIMIT];
static int count;
static struct patch newest;
static int (*update)(void);

static const char* compile(const char* source, const char* library) {
  static char output[4000];
  setenv("SOURCE", source, 1);
  setenv("LIBRARY", library, 1);
  /* The room at each function's start is for the jump. */
  FILE* compiler = popen(
      "${CC:-cc} -w -shared -fPIC -Wl,-Bsymbolic -fpatchable-function-entry=14 -x c \"$SOURCE\" -o \"$LIBRARY\" 2>&1",
      "re");
  if (compiler == NULL) return "the compiler could not be started";
  output[fread(output, 1, sizeof output - 1, compiler)] = '\0';
  return pclose(compiler) == 0 ? NULL : output;
}

static const char* open_patch(const char* path, struct patch* patch) {
  struct link_map* map = NULL;
  patch->library = dlopen(path, RTLD_NOW);
  if (patch->library == NULL || dlinfo(patch->library, RTLD_DI_LINKMAP, (void*)&map) != 0) return dlerror();
  patch->base = (char*)map->l_addr;
  const int file = open(path, O_RDONLY | O_CLOEXEC);
  patch->file_size = (size_t)lseek(file, 0, SEEK_END);
  patch->file = mmap(NULL, patch->file_size, PROT_READ, MAP_PRIVATE, file, 0);
  close(file);
  if (patch->file == MAP_FAILED) return "its symbols cannot be read";
  const Elf64_Ehdr* header = (const void*)patch->file;
  patch->sections = (const void*)(patch->file + header->e_shoff);
  for (const Elf64_Shdr* table = patch->sections; table < patch->sections + header->e_shnum; ++table) {
    if (table->sh_type != SHT_SYMTAB) continue;
    patch->symbols = (const void*)(patch->file + table->sh_offset);
    patch->symbols_end = patch->symbols + (table->sh_size / sizeof *patch->symbols);
    patch->names = patch->file + patch->sections[table->sh_link].sh_offset;
  }
  return NULL;
}

/* The same symbol in the newest patch, or null. */
static const Elf64_Sym* predecessor_of(const struct patch* next, const Elf64_Sym* symbol) {
  if (symbol->st_size == 0 || symbol->st_shndx >= SHN_LORESERVE) return NULL;
  for (const Elf64_Sym* old = newest.symbols; old < newest.symbols_end; ++old) {
    if (strcmp(newest.names + old->st_name, next->names + symbol->st_name) == 0) return old;
  }
  return NULL;
}

static int is_static(const struct patch* patch, const Elf64_Sym* symbol) {
  return ELF64_ST_TYPE(symbol->st_info) == STT_OBJECT && patch->sections[symbol->st_shndx].sh_type == SHT_NOBITS;
}

static int statics_fit(const struct patch* next) {
  for (const Elf64_Sym* symbol = next->symbols; symbol < next->symbols_end; ++symbol) {
    const Elf64_Sym* old = predecessor_of(next, symbol);
    if (old != NULL && is_static(next, symbol) && old->st_size != symbol->st_size) return 0;
  }
  return 1;
}

static void redirect(char* from, const char* to) {
  static const unsigned char jump_through_next_word[] = {0xff, 0x25, 0, 0, 0, 0};
  char* page = from - ((uintptr_t)from % (uintptr_t)getpagesize());
  const size_t size = (size_t)(from - page) + sizeof jump_through_next_word + sizeof to;
  mprotect(page, size, PROT_READ | PROT_WRITE);
  memcpy(from, jump_through_next_word, sizeof jump_through_next_word);
  memcpy(from + sizeof jump_through_next_word, (const void*)&to, sizeof to);
  mprotect(page, size, PROT_READ | PROT_EXEC);
}

static void apply(const struct patch* next) {
  for (const Elf64_Sym* symbol = next->symbols; symbol < next->symbols_end; ++symbol) {
    const Elf64_Sym* old = predecessor_of(next, symbol);
    if (old == NULL) continue;
    char* successor = next->base + symbol->st_value;
    if (is_static(next, symbol)) memcpy(successor, newest.base + old->st_value, symbol->st_size);
    if (ELF64_ST_TYPE(symbol->st_info) == STT_FUNC) redirect(newest.base + old->st_value, successor);
  }
}

static void close_file(struct patch* patch) {
  if (patch->file != NULL && patch->file != MAP_FAILED) munmap(patch->file, patch->file_size);
  *patch = (struct patch){0};
}

static void call(const char* name) { ((void (*)(void))dlsym(libraries[0], name))(); }

static const char* load(const char* source) {
  static int serial;
  char path[32];
  snprintf(path, sizeof path, "./patch-%d.so", ++serial);
  struct patch next = {0};
  const char* failure = count < PATCHES_LIMIT ? compile(source, path) : "there are too many patches";
  if (failure == NULL) failure = open_patch(path, &next);
  unlink(path);
  if (failure == NULL && !statics_fit(&next)) {
    swg_refusal = "restart-required patch";
    failure = "a static has changed its size";
  }
  if (failure != NULL) {
    close_file(&next);
    return failure;
  }
  apply(&next);
  close_file(&newest);
  newest = next;
  libraries[count++] = next.library;
  if (count > 1) return NULL;
  update = (int (*)(void))dlsym(libraries[0], "game_update");
  call("game_start");
  return NULL;
}

static const char* step(void) { return count > 0 && update() == 0 ? NULL : "no frame could run"; }

/* The oldest goes first, since its destructors jump into the newer ones. */
static void stop(void) {
  if (count > 0) call("game_stop");
  for (int index = 0; index < count; ++index) dlclose(libraries[index]);
  close_file(&newest);
  count = 0;
}

int main(void) { return swg_serve(&(swg_subject){.load = load, .reload = load, .step = step, .stop = stop}); }
