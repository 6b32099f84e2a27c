/* Which of three layouts this behaviour has, as an expression for the assembler. */
#ifndef SPECIMEN_SLOT_H
#define SPECIMEN_SLOT_H

#define SPECIMEN_TEXT_OF(value) #value
#define SPECIMEN_SLOT_OF(behaviour) "(" SPECIMEN_TEXT_OF(behaviour) " % 3)"
#define SPECIMEN_SLOT SPECIMEN_SLOT_OF(SPECIMEN_BEHAVIOUR)

#endif
