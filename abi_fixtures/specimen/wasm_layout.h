/* Gives each behaviour's literals other addresses, and its functions other slots in the table. Without this a pointer
 * that is kept across a reload would find the same thing there, and work. The writable statics and the heap begin where
 * they did, unless a scenario is about their moving. */
#ifndef SPECIMEN_WASM_LAYOUT_H
#define SPECIMEN_WASM_LAYOUT_H

#define SPECIMEN_WASM

enum { SPECIMEN_SLOT = SPECIMEN_BEHAVIOUR % 3, SPECIMEN_SLOT_BYTES = 512 };

/* Constants come first in memory, and initialised data after them. */
__attribute__((used)) static const char specimen_padding[(1 + SPECIMEN_SLOT) * SPECIMEN_SLOT_BYTES] = {1};
__attribute__((used)) static char specimen_evening[(3 - SPECIMEN_SLOT) * SPECIMEN_SLOT_BYTES] = {1};
#define SPECIMEN_EVEN_OUT _Static_assert(1, "it is evened out above")

#ifdef SPECIMEN_TRAIT_MORE_STATICS
__attribute__((used)) static const char specimen_more_statics[64 << 10] = {1};
#endif

static int specimen_decoy_0(void) { return 0; }
static int specimen_decoy_1(void) { return 1; }
static int specimen_decoy_2(void) { return 2; }

/* A function gets its slot where the linker first sees its address taken. */
__attribute__((used)) void specimen_take_slots(int (*volatile* slot)(void)) {
  *slot = specimen_decoy_0;
  if (SPECIMEN_SLOT > 0) *slot = specimen_decoy_1;
  if (SPECIMEN_SLOT > 1) *slot = specimen_decoy_2;
}

/* No host has it. */
__attribute__((import_module("env"), import_name("specimen_missing_function"))) void specimen_missing_function(void);

#endif
