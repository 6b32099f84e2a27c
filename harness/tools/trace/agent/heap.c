/* Preloaded. It ends each block of glibc's heap with who allocated it, so that the monitor needs no table of blocks.
 * Any other allocator is left alone. */
#include <malloc.h>
#include <stdlib.h>
#include <string.h>

#include "preload.h"
#include "protocol.h"

enum { WIPED_BYTES = 256, CLEARED_BYTES = 4200, FRAME_WORDS = 16 };

/* Where operator new calls malloc, and how many words further up the stack its own return address is. */
static uint64_t site_in_new;
static int words_to_caller;
__attribute__((used)) static volatile uint64_t sought_caller;
/* An allocator that is linked into the program comes before this one, and its blocks have other headers. */
static int serves_the_c_library;
static void* volatile last_probe;

static int is_glibc(void) { return next()->is_glibc_heap; }

/* The word before a block holds its chunk's size, and flag 2 says that it has a mapping of its own. */
static trace_trailer* trailer_of(void* block) {
  __asm__("" : "+r"(block)); /* Or the compiler takes the word for out of bounds. */
  const size_t header = ((const size_t*)block)[-1];
  return (trace_trailer*)((char*)block + (header & ~(size_t)7) - ((header & 2) != 0 ? 16 : 8)) - 1;
}

static size_t padded(size_t size) { return size + sizeof(trace_trailer) < size ? size : size + sizeof(trace_trailer); }

static void* marked(void* block, const void* site) {
  if (block != NULL) *trailer_of(block) = (trace_trailer){(uint64_t)site ^ TRACE_MASK, (uint64_t)block ^ TRACE_MASK};
  return block;
}

/* What a small block has from its last owner would seem to be the program's pointers. */
static void* cleared(void* block, size_t kept_bytes) {
  const size_t size = block != NULL ? (size_t)((char*)trailer_of(block) - (char*)block) : 0;
  if (size > kept_bytes && size - kept_bytes <= CLEARED_BYTES) memset((char*)block + kept_bytes, 0, size - kept_bytes);
  return block;
}

static int is_marked(void* block) {
  return block != NULL && is_glibc() && trailer_of(block)->masked_start == ((uint64_t)block ^ TRACE_MASK);
}

EXPORTED void* malloc(size_t size) {
  if (!is_glibc()) return next()->malloc(size);
  void* const* return_addresses = (void* const*)__builtin_frame_address(0) + 1;
  for (int word = 1; __builtin_expect(sought_caller != 0, 0) && word < FRAME_WORDS && words_to_caller == 0; ++word) {
    if ((uint64_t)return_addresses[word] != sought_caller) continue;
    site_in_new = (uint64_t)*return_addresses;
    words_to_caller = word;
  }
  void* block = originals.malloc(padded(size));
  if (__builtin_expect(sought_caller != 0, 0)) last_probe = block;
  return marked(cleared(block, 0), return_addresses[(uint64_t)*return_addresses == site_in_new ? words_to_caller : 0]);
}

/* Old pointers in a freed block would seem to be held by its next owner. */
EXPORTED void free(void* block) {
  if (is_in_dlclose && block == closing_handle) block = retire_handle(block);
  if (is_marked(block)) {
    trace_trailer* trailer = trailer_of(block);
    const size_t size = (size_t)((char*)trailer - (char*)block);
    if (size <= WIPED_BYTES || is_in_dlclose) explicit_bzero(block, size);
    *(volatile uint64_t*)&trailer->masked_start = 0;
  }
  next()->free(block);
}

/* If any auditor watches bindings, the loader makes one block before the C library is ready, and never frees it. After
 * a malloc at that time, glibc would keep its heap in mappings that look like the program's own. */
static void* block_before_the_start(size_t count, size_t size) {
  static uint64_t words[128];
  static int is_taken;
  if (environ != NULL || is_taken || count > sizeof words || size > sizeof words || count * size > sizeof words)
    return NULL;
  is_taken = 1;
  return words;
}

EXPORTED void* calloc(size_t count, size_t size) {
  void* early_block = originals.are_found ? NULL : block_before_the_start(count, size);
  if (early_block != NULL) return early_block;
  size_t total = 0;
  if (!is_glibc() || __builtin_mul_overflow(count, size, &total)) return next()->calloc(count, size);
  return marked(next()->calloc(1, padded(total)), __builtin_return_address(0));
}

EXPORTED void* realloc(void* block, size_t size) {
  if (!is_glibc()) return next()->realloc(block, size);
  size_t kept_bytes = block != NULL ? SIZE_MAX : 0;
  if (is_marked(block)) {
    kept_bytes = (size_t)((char*)trailer_of(block) - (char*)block);
    trailer_of(block)->masked_start = 0;
  }
  void* moved = next()->realloc(block, size == 0 && block != NULL ? 0 : padded(size));
  return marked(cleared(moved, kept_bytes), __builtin_return_address(0));
}

EXPORTED void* aligned_alloc(size_t alignment, size_t size) {
  return is_glibc() ? marked(next()->aligned_alloc(alignment, padded(size)), __builtin_return_address(0))
                    : next()->aligned_alloc(alignment, size);
}

EXPORTED void* memalign(size_t alignment, size_t size) {
  return is_glibc() ? marked(next()->memalign(alignment, padded(size)), __builtin_return_address(0))
                    : next()->memalign(alignment, size);
}

/* So that the block is put down to the caller, and not to the C library. */
EXPORTED char* strdup(const char* text) {
  char* copy = next()->strdup(text);
  return serves_the_c_library && is_marked(copy) ? marked(copy, __builtin_return_address(0)) : copy;
}

EXPORTED int posix_memalign(void** block, size_t alignment, size_t size) {
  const int error = next()->posix_memalign(block, alignment, is_glibc() ? padded(size) : size);
  if (error == 0 && is_glibc()) marked(*block, __builtin_return_address(0));
  return error;
}

EXPORTED size_t malloc_usable_size(void* block) {
  return is_marked(block) ? (size_t)((char*)trailer_of(block) - (char*)block) : next()->malloc_usable_size(block);
}

/* It ends in a jump, so that operator new's return address is its own. */
__asm__(".pushsection .text\ncall_as_sought:\nmov (%rsp), %rax\nmov %rax, sought_caller(%rip)\njmp *%rsi\n.popsection");
__attribute__((visibility("hidden"))) void* call_as_sought(size_t size, void* operator_new);

__attribute__((constructor)) static void learn_whom_it_serves(void) {
  if (!is_glibc()) return;
  sought_caller = UINT64_MAX;
  static char* volatile probe; /* It stays, and LeakSanitizer finds it here. */
  probe = next()->strdup("");
  sought_caller = 0;
  serves_the_c_library = probe == last_probe;
}

__attribute__((constructor)) static void learn_the_frame_of_new(void) {
  void* operator_new = dlsym(RTLD_NEXT, "_Znwm");
  void (*operator_delete)(void*) = NULL;
  *(void**)&operator_delete = dlsym(RTLD_NEXT, "_ZdlPv");
  dlerror();
  if (operator_new == NULL || operator_delete == NULL || !is_glibc()) return;
  operator_delete(call_as_sought(1, operator_new));
  sought_caller = 0;
}
