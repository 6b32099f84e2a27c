/* The words that say which generation this is, and what it is to do wrong. faults.c reads them. */
#include "platform.h"

static const char stamp_words[SPECIMEN_STAMP_BYTES / SPECIMEN_STAMP_WORD_BYTES][SPECIMEN_STAMP_WORD_BYTES] = {
    "SPECIMEN-STAMP:", SPECIMEN_STAMP};

const void* specimen_image(void) { return stamp_words; }
