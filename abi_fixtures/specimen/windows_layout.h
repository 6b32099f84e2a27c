/* Moves each behaviour's code and data, as linux_layout.h does and for the same reason. */
#ifndef SPECIMEN_LAYOUT_H
#define SPECIMEN_LAYOUT_H

#include "slot.h"

/* COFF has no stack of sections. A section whose name goes on after a dollar sign comes after the plain one. */
#define SPECIMEN_FILL(section, count, bytes, filler) \
  __asm__(".section " section "\n.fill " count " * " bytes ", 1, " filler "\n.text")

SPECIMEN_FILL(".text", SPECIMEN_SLOT, "16384", "0xcc");
SPECIMEN_FILL(".rdata, \"dr\"", SPECIMEN_SLOT, "4096", "0xa5");

#define SPECIMEN_EVEN_OUT SPECIMEN_FILL(".rdata$specimen_table, \"dr\"", "(3 - " SPECIMEN_SLOT ")", "20480", "0xa5")

#endif
