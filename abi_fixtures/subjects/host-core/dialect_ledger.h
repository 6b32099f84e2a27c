/* A value of nested types, described in C, which the generations with the trait `ledger` keep beside the world. It
 * follows from the frame's number, so each frame can tell whether it has crossed whole. The other traits edit its
 * types. */
#ifndef DIALECT_LEDGER_H
#define DIALECT_LEDGER_H

#include <stdlib.h>

#include "specimen.h"
#include "swapgate/module.h"

#define SHAPE(type, shape_kind, ...) \
  {.struct_size = sizeof(swg_shape), .kind = (shape_kind), .name = #type, .size = sizeof(type), __VA_ARGS__}

#ifndef SPECIMEN_TRAIT_LEDGER
typedef char ledger;
static const swg_shape ledger_shape = SHAPE(ledger, SWG_RECORD);
#else

#if defined SPECIMEN_TRAIT_LEDGER_WIDENED
typedef double gold_number;
#define GOLD_KIND SWG_F64
#elif defined SPECIMEN_TRAIT_LEDGER_NARROWED
typedef int16_t gold_number;
#define GOLD_KIND SWG_I16
#else
typedef int32_t gold_number;
#define GOLD_KIND SWG_I32
#endif

#if defined SPECIMEN_TRAIT_LEDGER_RENAMED || defined SPECIMEN_TRAIT_LEDGER_RENAME_DECLARED
#define GOLD_NAME "wealth"
#else
#define GOLD_NAME "gold"
#endif

#ifdef SPECIMEN_TRAIT_LEDGER_LOST_ENUMERATOR
#define WINTER_NAME "frost"
#else
#define WINTER_NAME "winter"
#endif

#ifdef SPECIMEN_TRAIT_LEDGER_REORDERED
#define IN_ORDER(first, second) second, first
enum { SPRING, WINTER, SUMMER };
enum { FLEEING = 1, WAITING };
#else
#define IN_ORDER(first, second) first, second
enum { SUMMER, WINTER };
enum { WAITING = 1, FLEEING };
#endif

enum { ROOM = 4, FIRST_BONUS = 50 };
typedef int32_t season;

typedef struct entry {
  int32_t IN_ORDER(debit, credit);
  const struct entry* next;
  int32_t stamp; /* The edited one drops it. */
} entry;

/* Stands for a sequence, a map, a variant and an owner: it holds `count` entries, or the alternative of that number. */
typedef struct holder {
  uint64_t count;
  entry items[ROOM];
  int32_t keys[ROOM];
} holder;

typedef struct ledger {
  gold_number gold;
  season seasons[2];
  holder list, by_key, mind, owned;
  int32_t cents; /* It crosses as a copy, which is negated. */
  const int32_t* watched;
  const char* banner;
  int32_t bonus; /* Only the edited one has it. */
} ledger;

static void view_holder(const void* value, swg_view* view) {
  view->data = ((const holder*)value)->items;
  view->count = ((const holder*)value)->count;
}

static void* make_holder(void* value, uint64_t count, uint64_t capacity) {
  (void)capacity;
  if (count > ROOM) abort();
  *(holder*)value = (holder){.count = count};
  return ((holder*)value)->items;
}

/* Its entries are only keys. */
static void list_keys(const void* value, const void** addresses) {
  for (uint64_t index = 0; index < ((const holder*)value)->count; ++index)
    addresses[index] = &((const holder*)value)->keys[index];
}

static void* stage_keys(const void* source, uint64_t count, const void** addresses) {
  (void)source;
  holder* staged = malloc(sizeof *staged);
  make_holder(staged, count, 0);
  list_keys(staged, addresses);
  return staged;
}

static int commit_keys(void* value, void* staged, uint64_t capacity) {
  (void)capacity;
  if (value != NULL) *(holder*)value = *(holder*)staged;
  free(staged);
  return 1;
}

static void* stage_cents(const void* source, uint64_t count, const void** addresses) {
  (void)count;
  int32_t* copy = malloc(sizeof *copy);
  *copy = source != NULL ? -*(const int32_t*)source : 0;
  *addresses = copy;
  return copy;
}

static int commit_cents(void* value, void* staged, uint64_t capacity) {
  (void)capacity;
  if (value != NULL) *(int32_t*)value = -*(int32_t*)staged;
  free(staged);
  return 1;
}

#define LIST(count, list, type, ...) \
  .count = sizeof((const type[]){__VA_ARGS__}) / sizeof(type), .list = (const type[]) { __VA_ARGS__ }
#define MEMBERS(...) LIST(member_count, members, swg_member, __VA_ARGS__)
#define MEMBER(type, name, shape) {#name, &(shape), offsetof(type, name)}

static const swg_access holder_access = {.view = view_holder, .make = make_holder};
static const swg_access keys_access = {
    .view = view_holder, .list = list_keys, .stage = stage_keys, .commit = commit_keys};
static const swg_access cents_access = {.stage = stage_cents, .commit = commit_cents};

static const swg_shape entry_shape;
static const swg_shape number_shape = SHAPE(int32_t, SWG_I32, .identity = &number_shape);
static const swg_shape gold_shape = SHAPE(gold_number, GOLD_KIND);
static const swg_shape season_shape =
    SHAPE(season, SWG_ENUM, .element = &number_shape,
          LIST(enumerator_count, enumerators, swg_enumerator, {"summer", SUMMER}, {WINTER_NAME, WINTER}));
static const swg_shape seasons_shape = SHAPE(season[2], SWG_ARRAY, .element = &season_shape, .count = 2);
static const swg_shape next_shape = SHAPE(entry*, SWG_POINTER, .target = &entry_shape);
static const swg_shape watched_shape = SHAPE(int32_t*, SWG_POINTER, .target = &number_shape);
static const swg_shape banner_shape = SHAPE(char*, SWG_POINTER);
static const swg_member entry_members[] = {
    IN_ORDER(MEMBER(entry, debit, number_shape), MEMBER(entry, credit, number_shape)),
    MEMBER(entry, next, next_shape),
#ifndef SPECIMEN_TRAIT_LEDGER_EDITED
    MEMBER(entry, stamp, number_shape),
#endif
};
static const swg_shape entry_shape =
    SHAPE(entry, SWG_RECORD, .identity = &entry_shape, .member_count = sizeof entry_members / sizeof(swg_member),
          .members = entry_members);
static const swg_shape list_shape = SHAPE(holder, SWG_SEQUENCE, .element = &entry_shape, .access = &holder_access);
static const swg_shape by_key_shape = SHAPE(holder, SWG_KEYED, MEMBERS({"key", &number_shape}), .access = &keys_access);
static const swg_member mind_members[] = {[WAITING - 1] = {"waiting", &entry_shape},
                                          [FLEEING - 1] = {"fleeing", &entry_shape}};
static const swg_shape mind_shape =
    SHAPE(holder, SWG_CHOICE, .member_count = 2, .members = mind_members, .access = &holder_access);
static const swg_shape owned_shape =
    SHAPE(holder, SWG_OWNER, MEMBERS({"value", &entry_shape}), .access = &holder_access);
static const swg_shape cents_shape = SHAPE(int32_t, SWG_CODED, .element = &number_shape, .access = &cents_access);

static const swg_member ledger_members[] = {
    {GOLD_NAME, &gold_shape, offsetof(ledger, gold)},
    MEMBER(ledger, seasons, seasons_shape),
    IN_ORDER(MEMBER(ledger, list, list_shape), MEMBER(ledger, owned, owned_shape)),
    MEMBER(ledger, by_key, by_key_shape),
    MEMBER(ledger, mind, mind_shape),
    MEMBER(ledger, cents, cents_shape),
    MEMBER(ledger, watched, watched_shape),
    MEMBER(ledger, banner, banner_shape),
#ifdef SPECIMEN_TRAIT_LEDGER_EDITED
    MEMBER(ledger, bonus, number_shape),
#endif
};

#ifdef SPECIMEN_TRAIT_LEDGER_RENAME_DECLARED
#define LEDGER_CHANGES LIST(change_count, changes, swg_change, {SWG_RENAMED, "gold", offsetof(ledger, gold)})
#else
#define LEDGER_CHANGES .change_count = 0
#endif
static const swg_shape ledger_shape =
    SHAPE(ledger, SWG_RECORD, .member_count = sizeof ledger_members / sizeof(swg_member), .members = ledger_members,
          LEDGER_CHANGES);

static void start_ledger(ledger* self) {
#ifndef SPECIMEN_TRAIT_LEDGER_UNSET_POINTER
  self->banner = "open";
#endif
  (void)self;
}

static void fill_ledger(ledger* self, uint64_t frame) {
  const int32_t number = (int32_t)(frame % 1000);
  *self = (ledger){
      .gold = (gold_number)(100000 + number), .seasons = {WINTER, SUMMER}, .cents = 7 + number, .bonus = FIRST_BONUS};
  self->list.count = 2 + (frame % 3);
  self->by_key.count = 3;
  self->mind.count = frame % 2 == 0 ? WAITING : FLEEING;
  self->owned.count = 1;
  for (int32_t index = 0; index < ROOM; ++index) {
    self->list.items[index] =
        (entry){.debit = number + index, .credit = -index - 1, .next = &self->list.items[index == 1 ? 0 : 1]};
    self->by_key.keys[index] = number * index;
  }
  self->mind.items[0] = (entry){.debit = number, .credit = 5, .next = self->owned.items};
  self->owned.items[0] = (entry){.debit = 6, .credit = number, .next = self->mind.items};
  self->watched = &self->list.items[1].credit;
  start_ledger(self);
}

static int is_same_place(const ledger* one, const void* in_one, const ledger* other, const void* in_other) {
  return (uintptr_t)in_one - (uintptr_t)one == (uintptr_t)in_other - (uintptr_t)other;
}

static int is_same_entry(const ledger* one, const entry* in_one, const ledger* other, const entry* in_other) {
  return in_one->debit == in_other->debit && in_one->credit == in_other->credit &&
         is_same_place(one, in_one->next, other, in_other->next);
}

/* Null if it is whole. */
static const char* wrong_in_ledger(const ledger* self, uint64_t frame) {
  ledger right;
  fill_ledger(&right, frame);
  if ((double)self->gold != (double)(100000 + (frame % 1000))) return "the ledger's gold is wrong";
  if (memcmp(self->seasons, right.seasons, sizeof right.seasons) != 0) return "the ledger's seasons are wrong";
  if (self->list.count != right.list.count) return "the ledger's list has another length";
  for (uint64_t index = 0; index < right.list.count; ++index) {
    if (!is_same_entry(self, &self->list.items[index], &right, &right.list.items[index]))
      return "the ledger's list is wrong";
  }
  if (self->by_key.count != 3 || memcmp(self->by_key.keys, right.by_key.keys, 3 * sizeof(int32_t)) != 0)
    return "the ledger's keys are wrong";
  if (self->mind.count != right.mind.count || !is_same_entry(self, self->mind.items, &right, right.mind.items))
    return "the ledger's alternative is wrong";
  if (self->owned.count != 1 || !is_same_entry(self, self->owned.items, &right, right.owned.items))
    return "the ledger's own entry is wrong";
  if (self->cents != right.cents || self->bonus != FIRST_BONUS) return "the ledger's cents or bonus are wrong";
  return is_same_place(self, self->watched, &right, right.watched) && self->banner != NULL
             ? NULL
             : "a pointer of the ledger is wrong";
}
#endif

/* A generation with no ledger still reads one, and so drops it. */
static swg_status restore_ledger(const swg_reader* reader, ledger* self) {
#ifdef SPECIMEN_TRAIT_LEDGER
  self->bonus = FIRST_BONUS;
  const swg_status status = reader->read_value(reader->self, self);
  start_ledger(self);
  return status;
#elif defined SPECIMEN_TRAIT_OLDER_MINOR
  (void)reader, (void)self;
  return SWG_OK;
#else
  return reader->read_value(reader->self, self);
#endif
}

#endif
