/* Gives each behaviour's code and data another place in an image of the same size. The next image mostly lands on the
 * old one's address, and without this a pointer kept across a reload would find the same thing there, and work. */
#ifndef SPECIMEN_LAYOUT_H
#define SPECIMEN_LAYOUT_H

#include "slot.h"

#define SPECIMEN_FILL(section, count, bytes, filler) \
  __asm__(".pushsection " section "\n.fill " count " * " bytes ", 1, " filler "\n.popsection")

/* Each moves all that follows it. Linkers differ in which comes first. 0xcc is a breakpoint instruction. */
#ifdef SPECIMEN_PART_HEAD
SPECIMEN_FILL(".text.unlikely, \"ax\"", SPECIMEN_SLOT, "4096", "0xcc");
SPECIMEN_FILL(".text", SPECIMEN_SLOT, "16384", "0xcc");
SPECIMEN_FILL(".rodata", SPECIMEN_SLOT, "4096", "0xa5");
#endif

/* Comes last, and evens out the size as a table of initialised data would. Flag R keeps it from being collected.
 * The zeroed statics keep their size, since a loader may copy them. */
#define SPECIMEN_EVEN_OUT SPECIMEN_FILL(".data.specimen_table, \"awR\"", "(3 - " SPECIMEN_SLOT ")", "24576", "0xa5")

#endif
