/* Describes a module's state as a value of nested types, which the host saves and restores. Included by schema.h.
 * The C++ layer writes these tables by itself. They stay valid while the module is loaded, and may form cycles. */
#ifndef SWAPGATE_DETAIL_SHAPE_H
#define SWAPGATE_DETAIL_SHAPE_H

#include <stdint.h>

typedef uint32_t swg_kind;
enum {
  /* The word beside each is the member of swg_value that a numbered field has it in. */
  SWG_BOOL = 1, /* integer */
  SWG_I8,
  SWG_I16,
  SWG_I32,
  SWG_I64,
  SWG_U8, /* natural */
  SWG_U16,
  SWG_U32,
  SWG_U64,
  SWG_F32, /* real */
  SWG_F64,
  SWG_ENUM,      /* integer: one of the field's enumerators. As a shape, `element` is its integer type. */
  SWG_REFERENCE, /* natural: the id of an object of the field's target type, or 0. No shape has this kind. */
  SWG_RESOURCE,  /* natural: the stable id of a resource, or 0. No shape has this kind. */
  SWG_BYTES,     /* size and data. As a shape, `count` bytes whose meaning its name fixes. */

  /* The rest are kinds of shapes only. In brackets are the functions of swg_access that each needs. */
  SWG_RECORD,   /* `members` at their offsets. */
  SWG_ARRAY,    /* `count` times `element`. */
  SWG_SEQUENCE, /* Any number of `element`. [view, make; list if they do not follow each other in memory] */
  SWG_KEYED,    /* Entries with a key, and perhaps a value: one or two `members`. [view, list, stage, commit] */
  SWG_CHOICE,   /* One of `members` or none, in place. [view, make] */
  SWG_OWNER,    /* One of `members` or none, on the heap. Their offsets are those of `target` in them. [view, make] */
  SWG_SHARED,   /* The same, with other owners. [view, make, lend, borrow] */
  SWG_WEAK,     /* Watches a `target` that has shared owners. [view, make, borrow] */
  SWG_POINTER,  /* A plain pointer to a `target`, which owns nothing. */
  SWG_CODED,    /* Crosses as a copy of the type `element`. [stage, commit] */
  SWG_HANDLE,   /* A swg_handle. It comes back as zeros. */
  SWG_OMITTED   /* Does not cross as a part of the value. */
};

typedef struct swg_enumerator {
  const char* name;
  int64_t value;
} swg_enumerator;

typedef struct swg_shape swg_shape;

typedef struct swg_member {
  /* What comes before "::" counts only where the rest is not unique. If it is empty, the position names the member,
   * and if it is null, the debug info does. */
  const char* name;
  const swg_shape* shape;
  uint64_t offset;
} swg_member;

/* Says that a pointer to the type `identity` may point into a record, at that offset. */
typedef struct swg_base {
  const void* identity;
  uint64_t offset;
} swg_base;

enum { SWG_RENAMED = 1, SWG_DROPPED, SWG_MIGRATED, SWG_WAS_NAMED };

/* What became of an earlier member of a record, or of its name. It does nothing where it does not apply. */
typedef struct swg_change {
  uint32_t what;
  const char* old_name;
  uint64_t offset;        /* SWG_RENAMED and SWG_MIGRATED: of the member that takes over. */
  const swg_shape* coder; /* SWG_MIGRATED: coded, with the earlier type as its element. */
} swg_change;

typedef struct swg_view {
  const void* data; /* The first element, or the whole object that is held or watched. */
  uint64_t count;   /* Of elements; or the position of the member that is held, from 1; or SWG_UNLISTED. */
  union {
    uint64_t capacity;         /* Of a vector, or the buckets of a hash table. */
    const void* owners;        /* The same for all who share or watch one object. */
    const char* unlisted_type; /* With SWG_UNLISTED: its mangled name, or null. */
  };
} swg_view;

#define SWG_UNLISTED UINT64_MAX

/* How the host gets at a value that is more than its bytes. It calls these during save, restore and destroy. */
typedef struct swg_access {
  void (*view)(const void* value, swg_view* view);
  /* Gives the address of each element, or of each key and then its value. */
  void (*list)(const void* value, const void** addresses);
  /* Replaces the content with fresh elements, as a view would count them, and returns its data. */
  void* (*make)(void* value, uint64_t count, uint64_t capacity);
  /* Makes fresh entries outside any value, or one copy of `source` if that is not null, and lists their addresses. */
  void* (*stage)(const void* source, uint64_t count, const void** addresses);
  /* Moves what was staged into the value, unless that is null, and frees the rest. Returns 0 if an entry was lost. */
  int (*commit)(void* value, void* staged, uint64_t capacity);
  /* One puts a further owner into two words, and the other takes it from there and points at `target`. */
  void (*lend)(const void* value, void* words);
  void (*borrow)(void* value, void* words, void* target);
} swg_access;

enum {
  SWG_PARTIAL = 1,  /* It may have more members or enumerators than it lists. The debug info completes it. */
  SWG_OPAQUE = 2,   /* A partial record whose members belong together, so that none may be a pointer. */
  SWG_NUMBERED = 4, /* A record or a sequence whose objects are also written with ids, which then count, not names. */
  SWG_VIRTUAL = 8   /* A record that starts with a pointer to its virtual functions. */
};

struct swg_shape {
  uint32_t struct_size; /* sizeof(swg_shape), which also fixes the structs that it points to. */
  swg_kind kind;
  const char* name; /* A record or a container of another name is another type. */
  uint64_t size;    /* Of one value in memory. */
  uint32_t flags;
  uint32_t member_count;
  const swg_member* members;
  const swg_shape* element;
  uint64_t count;
  const void* identity; /* Any address that stands for this type; null if nothing points at it. */
  const void* target;   /* The identity of what it points at. */
  const swg_access* access;
  uint32_t enumerator_count;
  uint32_t base_count;
  uint32_t change_count;
  const swg_enumerator* enumerators;
  const swg_base* bases;
  const swg_change* changes;
  const void* debug_anchor; /* Of a partial shape: a variable by which the debug info finds the type. */
};

#endif
