/* What tells one generation from another. A generated module.c defines these first; the defaults are a plain one. */
#ifndef SPECIMEN_GENERATION_H
#define SPECIMEN_GENERATION_H

#ifndef SPECIMEN_STAMP
/* Generation number; fault kind, place, trigger, once, first frame; gate name, place, trigger. The harness rewrites
 * these words in copies of a compiled module, so that one compilation serves many faults. */
#define SPECIMEN_STAMP "0", "-", "-", "-", "0", "0", "-", "-", "-"
#define SPECIMEN_BEHAVIOUR 1
#define SPECIMEN_VERSION 1
/* id, name, kind, has a default, default */
#define SPECIMEN_FIELDS(FIELD) FIELD(1, health, i32, 0, 0) FIELD(4, mood, mood, 0, 0)
/* The numbers of calm, angry and tired. */
#define SPECIMEN_MOODS 0, 1, 2
#define SPECIMEN_HAS_ITEMS 0
/* The size of an array that stands for the rest of a game's state. */
#define SPECIMEN_BULK_BYTES 64
/* What the state keeps a pointer to: none, literal, function or vtable. */
#define SPECIMEN_POINTER function
#define SPECIMEN_HAS_POINTER 1
/* type, field */
#define SPECIMEN_DROPPED(DROP) DROP(2, 9)
/* serial, from version, field, old kind, new kind, factor. Field 0 is a step that changes nothing. */
#define SPECIMEN_MIGRATIONS(MIGRATION) MIGRATION(0, 0, 1, i32, i32, 1)
#endif

#endif
