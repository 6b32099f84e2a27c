/* The rules of the game. The oracle has its own model of them, written apart. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "platform.h"

enum kind { KIND_i8, KIND_i16, KIND_i32, KIND_i64, KIND_f32, KIND_f64, KIND_mood };
enum { MOODS = 3 };
static const int mood_numbers[MOODS] = {SPECIMEN_MOODS};

/* Moods are witnessed by meaning, 0 for calm and so on, whatever their numbers. */
static double meaning_of(enum kind kind, double value) {
  if (kind != KIND_mood) return value;
  for (int mood = 0; mood < MOODS; ++mood) {
    if (mood_numbers[mood] == value) return mood;
  }
  return -1;
}

/* Misread state may hold anything, and must not make the arithmetic undefined. */
static double wrap(enum kind kind, double value) {
  if (!(value >= 0 && value < 1e9)) return 0;
  const int limit = kind == KIND_mood ? MOODS : kind == KIND_i8 ? 100 : 1000;
  const int laps = (int)value / limit;
  value -= (double)laps * limit;
  return kind == KIND_mood ? mood_numbers[(int)value] : value;
}

static double advance(enum kind kind, double value, int growth) {
  if (kind == KIND_mood) return wrap(kind, meaning_of(kind, value) + 1);
  return wrap(kind, value + growth + (kind == KIND_f32 || kind == KIND_f64 ? 0.5 : 0));
}

void specimen_reset(specimen_world* world) {
  memset(world, 0, sizeof *world);
  world->random = 88172645463325252U;
  for (int index = 0; index < SPECIMEN_ACTORS; ++index) {
    specimen_actor* actor = &world->actors[index];
    actor->target = ((index + 1) % SPECIMEN_ACTORS) + 1;
#define RESET_FIELD(id, name, kind, has_default, fallback) \
  actor->field_##name = (specimen_##kind)((has_default) ? (fallback) : wrap(KIND_##kind, (200 * (id)) + index));
    SPECIMEN_FIELDS(RESET_FIELD)
  }
  specimen_fill_bulk(world);
}

#define VISIT(object, name, kind, member) \
  visit(user, &(specimen_field){object, name, kind, (void*)&(member), sizeof(member)});

void specimen_visit(specimen_world* world, void (*visit)(void* user, const specimen_field* field), void* user) {
  VISIT(0, "frame", "u64", world->frame)
  VISIT(0, "random", "u64", world->random)
  if (SPECIMEN_HAS_ITEMS) {
    VISIT(0, "has_item", "i32", world->has_item)
    VISIT(0, "item_charge", "i32", world->item_charge)
  }
#if SPECIMEN_HAS_POINTER
  VISIT(0, "kept", "pointer", world->kept)
#endif
#if SPECIMEN_BULK_BYTES > 0
  VISIT(0, "bulk", "bytes", world->bulk)
#endif
  for (int index = 0; index < SPECIMEN_ACTORS; ++index) {
    specimen_actor* actor = &world->actors[index];
    VISIT(index + 1, "target", "reference", actor->target)
#define VISIT_FIELD(id, name, kind, has_default, fallback) VISIT(index + 1, #name, #kind, actor->field_##name)
    SPECIMEN_FIELDS(VISIT_FIELD)
  }
}

void specimen_attach(specimen_world* world) {
  world->instance = specimen_unique_id();
  specimen_witness(world->instance, "created", "%s", "");
}

void specimen_detach(specimen_world* world) { specimen_witness(world->instance, "destroyed", "%s", ""); }

typedef struct description {
  char text[3000];
} description;

#define ADD(...) size += (size_t)snprintf(out.text + size, sizeof out.text - size, __VA_ARGS__)

/* A schema has at most 16 fields, so the text always fits. */
static description describe(const specimen_world* world) {
  description out;
  size_t size = 0;
  ADD("frame=%" PRIu64 " random=%" PRIu64, world->frame, world->random);
  for (int index = 0; index < SPECIMEN_ACTORS; ++index) {
    const specimen_actor* actor = &world->actors[index];
    ADD(" actor%d.target=%d", index + 1, actor->target);
#define DESCRIBE_FIELD(id, name, kind, has_default, fallback) \
  ADD(" actor%d." #name "=%.12g", index + 1, meaning_of(KIND_##kind, (double)actor->field_##name));
    SPECIMEN_FIELDS(DESCRIBE_FIELD)
  }
  if (SPECIMEN_HAS_ITEMS && world->has_item) ADD(" item.charge=%d", world->item_charge);
  if (SPECIMEN_BULK_BYTES > 0) ADD(" bulk.intact_bytes=%zu", specimen_intact_bulk(world));
  return out;
}

static void play(specimen_world* world) {
  ++world->frame;
  world->random ^= world->random << 13U;
  world->random ^= world->random >> 7U;
  world->random ^= world->random << 17U;
  for (int index = 0; index < SPECIMEN_ACTORS; ++index) {
    specimen_actor* actor = &world->actors[index];
    const int luck = (int)((world->random >> (8U * (unsigned)index)) % 3) + (actor->target % 1000);
#define PLAY_FIELD(id, name, kind, has_default, fallback) \
  actor->field_##name = (specimen_##kind)advance(KIND_##kind, (double)actor->field_##name, specimen_growth(id) + luck);
    SPECIMEN_FIELDS(PLAY_FIELD)
  }
  if (SPECIMEN_HAS_ITEMS) {
    world->item_charge = world->has_item ? (int32_t)advance(KIND_i32, world->item_charge, 1) : 1;
    world->has_item = 1;
  }
  specimen_fill_bulk(world);
}

const char* specimen_begin_frame(const specimen_world* world) {
  specimen_mark_live(world->frame + 1);
  return specimen_reach("frame");
}

void specimen_run_frame(specimen_world* world, const char* holdings) {
  char pointer[80];
  specimen_try_stdio();
  specimen_exercise_traits();
  specimen_use_heap(world);
  specimen_use_pointer(world, pointer, sizeof pointer);
  const description before = describe(world);
  play(world);
  char handles[32] = "";
#ifdef _WIN32
  snprintf(handles, sizeof handles, " handles=%d", specimen_handles());
#endif
  specimen_witness(world->instance, "frame", "heap=%zu keys=%d%s%s %s|%s|%s", specimen_heap_bytes(),
                   specimen_thread_keys(), handles, pointer, holdings, before.text, describe(world).text);
}
