/* A module whose state is one array of BENCH_BYTES bytes. With LARGE it has 10 MB of code and 40,000 relocations.
 * BENCH_RESOURCE_BYTES gives it a resource, all written. BENCH_DELAY_NS plants a slowdown in its restore. */
#define _GNU_SOURCE
#include <stdlib.h>
#include <time.h>

#include "plain_api.h"
#include "swapgate/module.h"

#ifdef LARGE
__asm__(
    ".pushsection .text\nballast:\n.rept 2560\nret\n.fill 4095, 1, 0xcc\n.endr\n.popsection\n"
    ".pushsection .data.rel.ro, \"aw\"\n.balign 8\nballast_table:\n.rept 40000\n.quad ballast\n.endr\n.popsection");
__attribute__((visibility("hidden"))) void ballast(void);
#endif

typedef struct game {
  const swg_services* services;
  swg_handle resource;
  size_t size;
  uint64_t* words; /* The first counts frames; each other holds its index. */
} game;

static size_t resource_bytes, delay_ns;

/* Only an engine that times its reloads itself has this. */
__attribute__((weak, visibility("default"))) extern uintptr_t bench_frame_code;

static size_t setting(const char* name) {
  const char* value = getenv(name);
  return value != NULL ? strtoull(value, NULL, 10) : 0;
}

static size_t now_ns(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return ((size_t)time.tv_sec * 1000000000) + (size_t)time.tv_nsec;
}

/* A frame of the large one runs code on 20 pages across its image. */
static void play(uint64_t* words) {
  ++*words;
#ifdef LARGE
  for (uintptr_t page = 0; page < 2560; page += 128) ((void (*)(void))((uintptr_t)ballast + (4096 * page)))();
#endif
}

static game* make(const swg_services* services, size_t size) {
  game* self = services->allocate(services->host, sizeof *self);
  *self = (game){services, {0}, size, services->allocate(services->host, size)};
  return self;
}

static swg_status create(const swg_services* services, void** made, swg_reason* reason) {
  static const char block[1 << 16] = {1};
  game* self = *made = make(services, setting("BENCH_BYTES"));
  for (size_t index = 0; index < self->size / 8; ++index) self->words[index] = index;
  if (resource_bytes == 0) return SWG_OK;
  swg_status status = services->resource_create(services->host, 1, resource_bytes, NULL, 0, &self->resource);
  for (size_t at = 0; at < resource_bytes && status == SWG_OK; at += sizeof block) {
    status = services->resource_write(services->host, self->resource, at, block, sizeof block);
  }
  return status == SWG_OK ? SWG_OK : swg_fail(reason, "no resource");
}

static swg_status restore(const swg_services* services, const swg_reader* reader, void** made, swg_reason* reason) {
  uint64_t id = 0;
  swg_value array;
  if (reader->read(reader->self, 1, 0, &id, &array) != SWG_OK) return swg_fail(reason, "no state");
  game* self = *made = make(services, array.size);
  memcpy(self->words, array.data, array.size);
  for (const size_t end = delay_ns != 0 ? now_ns() + delay_ns : 0; end != 0 && now_ns() < end;) continue;
  return resource_bytes != 0 ? services->resource_acquire(services->host, 1, &self->resource) : SWG_OK;
}

static swg_status frame(void* state, const swg_frame* time, swg_reason* reason) {
  (void)time, (void)reason;
  play(((game*)state)->words);
  if (&bench_frame_code != NULL) bench_frame_code = (uintptr_t)frame;
  return SWG_OK;
}

static swg_status save(void* state, const swg_writer* writer, swg_reason* reason) {
  const game* self = state;
  (void)reason;
  return writer->write(writer->self, 1, 1, &(swg_value){.size = self->size, .data = self->words});
}

static swg_status destroy(void* state, swg_reason* reason) {
  game* self = state;
  const swg_services* services = self->services;
  (void)reason;
  if (resource_bytes != 0) services->resource_release(services->host, self->resource);
  services->release(services->host, self->words);
  services->release(services->host, self);
  return SWG_OK;
}

SWG_IDENTITY("bench", 0);

swg_status swg_module_entry(swg_module* table, swg_reason* reason) {
  static const swg_field field = {1, SWG_BYTES, "words"};
  static const swg_type type = {1, 1, "game", &field};
  static const swg_schema schema = {1, 1, &type};
  (void)reason;
  resource_bytes = setting("BENCH_RESOURCE_BYTES");
  delay_ns = setting("BENCH_DELAY_NS");
  return swg_fill(table, &(swg_module){sizeof(swg_module), &schema, create, restore, frame, save, destroy});
}

static void copy(void* to, const void* from, size_t size) { memcpy(to, from, size); }

const plain_api bench_plain_api = {copy, copy, play};
