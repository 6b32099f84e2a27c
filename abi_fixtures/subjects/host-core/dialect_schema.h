/* The specimen's state as tagged fields. */
#ifndef DIALECT_SCHEMA_H
#define DIALECT_SCHEMA_H

#include "dialect_live.h"
#include "specimen.h"
#include "swapgate/module.h"

enum { TYPE_WORLD = 1, TYPE_ACTOR = 2, TYPE_ITEM = 3, FIELD_TARGET = 100 };
#define COUNT(array) ((uint32_t)(sizeof(array) / sizeof((array)[0])))

#define SWG_KIND_i8 SWG_I8
#define SWG_KIND_i16 SWG_I16
#define SWG_KIND_i32 SWG_I32
#define SWG_KIND_i64 SWG_I64
#define SWG_KIND_f32 SWG_F32
#define SWG_KIND_f64 SWG_F64
#define SWG_KIND_mood SWG_ENUM
#define SWG_KIND_reference SWG_REFERENCE

#define MEMBER_i8 integer
#define MEMBER_i16 integer
#define MEMBER_i32 integer
#define MEMBER_i64 integer
#define MEMBER_f32 real
#define MEMBER_f64 real
#define MEMBER_mood integer

#define NAME_MOODS(calm, angry, tired) \
  {"calm", calm}, {"angry", angry}, { "tired", tired }
#define EXPAND(macro, ...) macro(__VA_ARGS__)
static const swg_enumerator moods[] = {EXPAND(NAME_MOODS, SPECIMEN_MOODS)};

#define DEFINE_DEFAULT(id, name, kind, has_default, fallback) \
  static const swg_value default_##name = {.MEMBER_##kind = (fallback)};
SPECIMEN_FIELDS(DEFINE_DEFAULT)

#define DECLARE_FIELD(id, name, kind, has_default, fallback) \
  {id, SWG_KIND_##kind, #name, (has_default) ? &default_##name : NULL, 0, SWG_KIND_##kind == SWG_ENUM ? 3 : 0, moods},

static const swg_field world_fields[] = {{1, SWG_U64, "frame"},    {2, SWG_U64, "random"}, {3, SWG_RESOURCE, "texture"},
                                         {4, SWG_U64, "keepsake"}, {5, SWG_BYTES, "bulk"}, {6, SWG_BYTES, "tunables"}};
static const swg_field actor_fields[] = {{FIELD_TARGET, SWG_REFERENCE, "target", NULL, TYPE_ACTOR},
                                         SPECIMEN_FIELDS(DECLARE_FIELD)};
static const swg_field item_fields[] = {{1, SWG_I32, "charge"}};
static const swg_type types[] = {{TYPE_WORLD, COUNT(world_fields), "world", world_fields},
                                 {TYPE_ACTOR, COUNT(actor_fields), "actor", actor_fields},
                                 {TYPE_ITEM, COUNT(item_fields), "item", item_fields}};

/* A fault in a migration fires at the second actor, halfway through. */
__attribute__((unused)) static swg_status convert(const swg_record* old, uint32_t field, swg_kind was, swg_kind becomes,
                                                  int factor, swg_value* result, swg_reason* reason) {
  const char* fault = old->id == 2 ? specimen_reach("migrate") : NULL;
  const swg_value* value = swg_record_field(old, field);
  if (value == NULL || specimen_is(fault, "error")) return swg_fail(reason, "planted error");
  const double number = factor * (was == SWG_F32 || was == SWG_F64 ? value->real : (double)value->integer);
  if (becomes == SWG_F32 || becomes == SWG_F64) {
    result->real = number;
  } else {
    result->integer = becomes == SWG_ENUM ? moods[(int)number % 3].value : (int64_t)number;
  }
  if (specimen_commits(fault, "dangling-reference")) result->natural = 99;
  return SWG_OK;
}

#define DEFINE_MIGRATION(serial, from, field, was, becomes, factor)                                    \
  static swg_status migration_##serial(const swg_record* old, swg_value* result, swg_reason* reason) { \
    return convert(old, field, SWG_KIND_##was, SWG_KIND_##becomes, factor, result, reason);            \
  }
SPECIMEN_MIGRATIONS(DEFINE_MIGRATION)

#define DECLARE_MIGRATION(serial, from, field, was, becomes, factor) \
  {from, TYPE_ACTOR, field, SWG_KIND_##becomes, (field) != 0 ? migration_##serial : NULL},
#define DECLARE_DROP(type, field) {type, field},

/* C has no empty arrays, so each list ends with an entry that is not counted. */
static const swg_migration migrations[] = {SPECIMEN_MIGRATIONS(DECLARE_MIGRATION){0}};
static const swg_dropped dropped[] = {SPECIMEN_DROPPED(DECLARE_DROP){0}};
static const swg_schema schema = {SPECIMEN_VERSION, 2 + SPECIMEN_HAS_ITEMS, types,     COUNT(dropped) - 1,
                                  dropped,          COUNT(migrations) - 1,  migrations};

/* Two fields that are empty in most scenarios. */
typedef struct extras {
  uint64_t address;
  swg_value bulk;
} extras;

static void write_actor(const swg_writer* writer, const specimen_world* world, int index) {
  const specimen_actor* actor = &world->actors[index];
#define WRITE_FIELD(id, name, kind, has_default, fallback) {.MEMBER_##kind = actor->field_##name},
  const swg_value values[] = {{.integer = actor->target}, SPECIMEN_FIELDS(WRITE_FIELD)};
  writer->write(writer->self, TYPE_ACTOR, (uint64_t)index + 1, values);
}

static void write_world(const swg_writer* writer, const specimen_world* world, const tunables* tuned,
                        uint64_t resource_id, extras extra) {
  const swg_value values[] = {{.natural = world->frame},
                              {.natural = world->random},
                              {.natural = resource_id},
                              {.natural = extra.address},
                              extra.bulk,
                              {.size = sizeof *tuned, .data = tuned}};
  writer->write(writer->self, TYPE_WORLD, 1, values);
  for (int index = 0; index < SPECIMEN_ACTORS; ++index) write_actor(writer, world, index);
  const swg_value charge = {.integer = world->item_charge};
  if (SPECIMEN_HAS_ITEMS && world->has_item) writer->write(writer->self, TYPE_ITEM, 1, &charge);
}

static swg_status read_actor(const swg_reader* reader, specimen_world* world, uint64_t index) {
  uint64_t id = 0;
  swg_value values[COUNT(actor_fields)];
  if (reader->read(reader->self, TYPE_ACTOR, index, &id, values) != SWG_OK) return SWG_FAILED;
  if (id - 1 >= SPECIMEN_ACTORS) return SWG_FAILED;
  specimen_actor* actor = &world->actors[id - 1];
  const swg_value* next = values;
  actor->target = (int32_t)next->integer;
#define READ_FIELD(id, name, kind, has_default, fallback) \
  actor->field_##name = (specimen_##kind)(++next)->MEMBER_##kind;
  SPECIMEN_FIELDS(READ_FIELD)
  return SWG_OK;
}

static swg_status read_world(const swg_reader* reader, specimen_world* world, tunables* tuned, uint64_t* resource_id) {
  uint64_t id = 0;
  swg_value values[COUNT(world_fields)];
  if (reader->read(reader->self, TYPE_WORLD, 0, &id, values) != SWG_OK) return SWG_FAILED;
  world->frame = values[0].natural;
  world->random = values[1].natural;
  *resource_id = values[2].natural;
#if SPECIMEN_HAS_POINTER
  world->kept = (const void*)(uintptr_t)values[3].natural;
#endif
#if SPECIMEN_BULK_BYTES > 0
  if (values[4].size != sizeof world->bulk) return SWG_FAILED;
  memcpy(world->bulk, values[4].data, sizeof world->bulk);
#endif
  if (values[5].size != sizeof *tuned) return SWG_FAILED;
  memcpy(tuned, values[5].data, sizeof *tuned);
#ifndef SPECIMEN_TRAIT_FORGETFUL_RESTORE
  for (uint64_t index = 0; index < reader->count(reader->self, TYPE_ACTOR); ++index) {
    if (read_actor(reader, world, index) != SWG_OK) return SWG_FAILED;
  }
#endif
  world->has_item = reader->read(reader->self, TYPE_ITEM, 0, &id, values) == SWG_OK;
  if (world->has_item) world->item_charge = (int32_t)values[0].integer;
  return SWG_OK;
}

#endif
