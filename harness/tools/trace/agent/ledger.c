/* Preloaded. It writes down what the program maps, and the addresses that the kernel or the C library keep for it where
 * the monitor cannot look. It takes no lock, since an allocator or a signal handler may call it. */
#include <link.h>
#include <stdarg.h>

#include "events.h"
#include "preload.h"

trace_ledger ledger;

static uint64_t entry_count(void) { return __atomic_load_n(&ledger.entry_count, __ATOMIC_ACQUIRE); }
static uint64_t kind_of(const trace_entry* entry) { return __atomic_load_n(&entry->kind, __ATOMIC_ACQUIRE); }
static void release(trace_entry* entry) { __atomic_store_n(&entry->kind, TRACE_ENTRY_FREE, __ATOMIC_RELEASE); }

/* Mappings may be countless, and only serve to name things, so they leave room for the rest. */
static void add(enum trace_entry_kind kind, uint64_t key, const void* address, uint64_t size, const void* site) {
  const uint64_t limit = kind == TRACE_ENTRY_MAPPING ? TRACE_MAPPINGS : TRACE_ENTRIES;
  for (uint64_t index = 0; index < limit; ++index) {
    trace_entry* entry = &ledger.entries[index];
    if (kind_of(entry) != TRACE_ENTRY_FREE) continue;
    if (!__sync_bool_compare_and_swap(&entry->kind, TRACE_ENTRY_FREE, TRACE_ENTRY_CLAIMED)) continue;
    entry->key = key;
    entry->masked_address = (uint64_t)address ^ TRACE_MASK;
    entry->size = size;
    entry->masked_site = (uint64_t)site ^ TRACE_MASK;
    __atomic_store_n(&entry->kind, kind, __ATOMIC_RELEASE);
    for (uint64_t count = entry_count(); count <= index; count = entry_count())
      __sync_bool_compare_and_swap(&ledger.entry_count, count, index + 1);
    return;
  }
  if (kind != TRACE_ENTRY_MAPPING) ledger.has_overflowed = 1;
}

void write_down(enum trace_entry_kind kind, uint64_t key, const void* address) {
  for (uint64_t index = 0; index < entry_count(); ++index) {
    const trace_entry* entry = &ledger.entries[index];
    if (kind_of(entry) == kind && entry->key == key && entry->masked_address == ((uint64_t)address ^ TRACE_MASK))
      return;
  }
  add(kind, key, address, 0, address);
}

uint64_t strike(enum trace_entry_kind kind, uint64_t key) {
  for (uint64_t index = 0; index < entry_count(); ++index) {
    trace_entry* entry = &ledger.entries[index];
    if (kind_of(entry) != kind || entry->key != key) continue;
    const uint64_t site = entry->masked_site ^ TRACE_MASK;
    release(entry);
    return site;
  }
  return 0;
}

static uint64_t in_whole_pages(size_t size) { return (size + 4095) & ~(uint64_t)4095; }

static void strike_mappings(const void* address, size_t size) {
  const uint64_t begin = (uint64_t)address;
  const uint64_t end = begin + in_whole_pages(size);
  for (uint64_t index = 0; index < entry_count(); ++index) {
    trace_entry* entry = &ledger.entries[index];
    if (kind_of(entry) != TRACE_ENTRY_MAPPING) continue;
    const uint64_t its_begin = entry->masked_address ^ TRACE_MASK;
    const uint64_t its_end = its_begin + entry->size;
    if (its_end <= begin || its_begin >= end) continue;
    const void* site = (const void*)(entry->masked_site ^ TRACE_MASK);
    release(entry);
    if (its_begin < begin) add(TRACE_ENTRY_MAPPING, 0, (const void*)its_begin, begin - its_begin, site);
    if (its_end > end) add(TRACE_ENTRY_MAPPING, 0, (const void*)end, its_end - end, site);
  }
}

static void* noted_mapping(void* address, size_t size, const void* site) {
  if (address == MAP_FAILED) return address;
  strike_mappings(address, size);
  add(TRACE_ENTRY_MAPPING, 0, address, in_whole_pages(size), site);
  return address;
}

EXPORTED void* mmap(void* address, size_t size, int protection, int flags, int file, off_t offset) {
  return noted_mapping(next()->mmap(address, size, protection, flags, file, offset), size, __builtin_return_address(0));
}

/* NOLINTNEXTLINE(readability-redundant-parentheses): they belong to __typeof__. */
EXPORTED __typeof__(mmap64) mmap64 __attribute__((alias("mmap")));

EXPORTED int munmap(void* address, size_t size) {
  strike_mappings(address, size); /* Afterwards another thread may have the range. */
  return next()->munmap(address, size);
}

EXPORTED void* mremap(void* address, size_t size, size_t new_size, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  void* wanted = (flags & MREMAP_FIXED) != 0 ? va_arg(rest, void*) : NULL;
  va_end(rest);
  strike_mappings(address, size);
  return noted_mapping(next()->mremap(address, size, new_size, flags, wanted), new_size, __builtin_return_address(0));
}

void note_signal_stack(void) {
  const uint64_t thread = (uint64_t)gettid();
  stack_t stack = {.ss_flags = SS_DISABLE};
  system_call(SYS_sigaltstack, 0, (long)&stack, 0, 0, 0);
  strike(TRACE_ENTRY_SIGNAL_STACK, thread);
  if ((stack.ss_flags & SS_DISABLE) == 0) add(TRACE_ENTRY_SIGNAL_STACK, thread, stack.ss_sp, stack.ss_size, NULL);
}

EXPORTED int sigaltstack(const stack_t* stack, stack_t* earlier) {
  const int result = next()->sigaltstack(stack, earlier);
  if (stack != NULL) note_signal_stack();
  return result;
}

/* glibc keeps the pointer, and keeps the earlier one if it is given null. */
EXPORTED void openlog(const char* name, int options, int facility) {
  next()->openlog(name, options, facility);
  if (name == NULL) return;
  strike(TRACE_ENTRY_LOG_NAME, 0);
  add(TRACE_ENTRY_LOG_NAME, 0, name, 0, NULL);
}

EXPORTED void closelog(void) {
  next()->closelog();
  strike(TRACE_ENTRY_LOG_NAME, 0);
}

EXPORTED int timer_create(clockid_t clock, struct sigevent* event, timer_t* timer) {
  const int result = next()->timer_create(clock, event, timer);
  if (result == 0 && event != NULL && event->sigev_notify == SIGEV_THREAD)
    add(TRACE_ENTRY_TIMER, (uint64_t)*timer, (const void*)event->sigev_notify_function, 0, NULL);
  return result;
}

EXPORTED int timer_delete(timer_t timer) {
  strike(TRACE_ENTRY_TIMER, (uint64_t)timer);
  return next()->timer_delete(timer);
}

static int has_made_streams;

EXPORTED FILE* fopencookie(void* cookie, const char* mode, cookie_io_functions_t functions) {
  FILE* stream = next()->fopencookie(cookie, mode, functions);
  const void* each[] = {(void*)functions.read, (void*)functions.write, (void*)functions.seek, (void*)functions.close};
  for (unsigned index = 0; stream != NULL && index < sizeof each / sizeof *each; ++index) {
    if (each[index] != NULL) write_down(TRACE_ENTRY_STREAM, (uint64_t)stream, each[index]);
  }
  has_made_streams = 1;
  return stream;
}

EXPORTED int fclose(FILE* stream) {
  while (has_made_streams && strike(TRACE_ENTRY_STREAM, (uint64_t)stream) != 0) continue;
  return next()->fclose(stream);
}

EXPORTED int pthread_key_create(pthread_key_t* key, void (*destructor)(void*)) {
  const int error = next()->pthread_key_create(key, destructor);
  if (error != 0) return error;
  strike(TRACE_ENTRY_KEY, *key);
  add(TRACE_ENTRY_KEY, *key, NULL, 0, __builtin_return_address(0));
  return 0;
}

EXPORTED int pthread_key_delete(pthread_key_t key) {
  const uint64_t creator = strike(TRACE_ENTRY_KEY, key);
  if (is_in_dlclose && creator != 0) tell(TRACE_KEY_DELETED, creator, (uint64_t)__builtin_return_address(0), 0);
  return next()->pthread_key_delete(key);
}

static int note_tls_block(struct dl_phdr_info* image, size_t size, void* is_at_start) {
  (void)size;
  static unsigned count;
  static size_t last_number;
  for (unsigned index = 0; index < image->dlpi_phnum && count < TRACE_TLS_BLOCKS; ++index) {
    if (image->dlpi_phdr[index].p_type != PT_TLS || image->dlpi_tls_modid <= last_number) continue;
    last_number = image->dlpi_tls_modid;
    trace_tls_block* block = &ledger.tls_blocks[count++];
    *block = (trace_tls_block){.image = (uint64_t)image->dlpi_phdr, .size = image->dlpi_phdr[index].p_memsz};
    if (*(const int*)is_at_start && image->dlpi_tls_data != NULL) {
      block->below_thread_pointer = (uint64_t)__builtin_thread_pointer() - (uint64_t)image->dlpi_tls_data;
    } else {
      block->number = image->dlpi_tls_modid;
    }
  }
  return 0;
}

/* After an unload the numbers are used again, while a thread's table may still have the earlier image's block. */
void note_thread_variables(void) {
  static int is_done;
  if (!__atomic_exchange_n(&is_done, 1, __ATOMIC_RELAXED)) dl_iterate_phdr(note_tls_block, &(int){0});
}

void start_ledger(void) {
  ledger.thread_keys = (uint64_t)dlsym(RTLD_NEXT, "__pthread_keys"); /* glibc exports its table for debuggers. */
  uint64_t list = 0;
  uint64_t size = 0;
  if (system_call(SYS_get_robust_list, 0, (long)&list, (long)&size, 0, 0) == 0 && list != 0)
    ledger.robust_list_offset = list - (uint64_t)__builtin_thread_pointer();
  dl_iterate_phdr(note_tls_block, &(int){1});
}
