/* How a module declares its state, and how that state is written to and read from a checkpoint. It may be
 * one value that a swg_shape describes, or objects with the numbered fields below, or both. */
#ifndef SWAPGATE_SCHEMA_H
#define SWAPGATE_SCHEMA_H

#include <stddef.h>
#include <stdint.h>

#include "swapgate/detail/shape.h"
#include "swapgate/status.h"

typedef struct swg_value {
  union {
    int64_t integer;
    uint64_t natural;
    double real;
    uint64_t size;
  };
  const void* data;
} swg_value;

typedef struct swg_field {
  uint32_t id; /* Not 0, and stable: the name and the position may change. */
  swg_kind kind;
  const char* name;
  const swg_value* default_value; /* For checkpoints that lack the field; null if there is none. */
  uint32_t target;                /* SWG_REFERENCE: the type referred to. SWG_BYTES: any tag for their layout. */
  uint32_t enumerator_count;
  const swg_enumerator* enumerators;
} swg_field;

typedef struct swg_type {
  uint32_t id; /* Not 0, and stable. */
  uint32_t field_count;
  const char* name;
  const swg_field* fields;
} swg_type;

/* Consent to lose a field, or with field 0 a whole type. */
typedef struct swg_dropped {
  uint32_t type;
  uint32_t field;
} swg_dropped;

/* One object, as the version that is being migrated from had it. */
typedef struct swg_record {
  uint64_t id;
  uint32_t field_count;
  const uint32_t* field_ids;
  const swg_value* values;
  const swg_kind* kinds; /* From minor version 2. */
} swg_record;

/* Null if the record has no such field. */
static inline const swg_value* swg_record_field(const swg_record* record, uint32_t field) {
  for (uint32_t index = 0; index < record->field_count; ++index) {
    if (record->field_ids[index] == field) return &record->values[index];
  }
  return NULL;
}

/* Reads a number of any kind. Fails if the record has no such field, or if it is no number. */
static inline swg_status swg_record_number(const swg_record* record, uint32_t field, double* number) {
  const swg_value* value = swg_record_field(record, field);
  if (value == NULL) return SWG_NOT_FOUND;
  const swg_kind kind = record->kinds[value - record->values];
  if (kind > SWG_F64) return SWG_INVALID;
  *number = kind >= SWG_F32 ? value->real : kind >= SWG_U8 ? (double)value->natural : (double)value->integer;
  return SWG_OK;
}

/* Computes one field of version `from_version + 1`, for each object of a type. Every version step needs at least one
 * entry; one with a null `convert` says that the step changes no meaning. Bytes that `convert` returns are copied
 * before the next call. */
typedef struct swg_migration {
  uint32_t from_version;
  uint32_t type;
  uint32_t field;
  swg_kind kind; /* Of the result. */
  swg_status (*convert)(const swg_record* old, swg_value* result, swg_reason* reason);
} swg_migration;

typedef struct swg_schema {
  uint32_t version; /* Raise it with a migration. Adding, dropping, renaming and reordering need no new version. */
  uint32_t type_count;
  const swg_type* types;
  uint32_t dropped_count;
  const swg_dropped* dropped;
  uint32_t migration_count;
  const swg_migration* migrations;
} swg_schema;

/* Objects of a type that has no SWG_BYTES field, as an array of structs. `offsets` says where each struct has its
 * uint64_t id, and then each declared field, in the C type of its kind. An enum is an int32_t, and a reference or a
 * resource a uint64_t. It moves several times as fast as the same objects one by one. */
typedef struct swg_array {
  uint32_t type;
  uint64_t count;
  uint64_t stride;
  const uint64_t* offsets;
} swg_array;

/* Valid during save. `values` has one entry per declared field, in order, and is copied. `id` is not 0 and is unique
 * within its type. One failed write fails the checkpoint, whatever save returns. */
typedef struct swg_writer {
  void* self;
  swg_status (*write)(void* self, uint32_t type, uint64_t id, const swg_value* values);
  swg_status (*write_array)(void* self, const swg_array* array, const void* objects);
  /* From minor version 2. Writes the value that the module's shape describes, once. */
  swg_status (*write_value)(void* self, const void* value);
} swg_writer;

/* Valid during restore, as are the bytes that it returns. Objects arrive in the order written and in the module's own
 * schema, and every reference names an object that exists. A restore that leaves an object unread is refused. */
typedef struct swg_reader {
  void* self;
  uint64_t (*count)(void* self, uint32_t type);
  swg_status (*read)(void* self, uint32_t type, uint64_t index, uint64_t* id, swg_value* values);
  /* All objects of the type, however they were written; `array->count` must be their count. */
  swg_status (*read_array)(void* self, const swg_array* array, void* objects);
  /* From minor version 2. Reads the saved value over a fresh one, which must then stay where it is. After a failure
   * that value may only be destroyed. */
  swg_status (*read_value)(void* self, void* value);
} swg_reader;

#endif
