/* What a generation is built with, as opposed to what it does at one place. Each trait has its macro. */
#include <stdio.h>

#include "platform.h"

#ifdef SPECIMEN_TRAITS
enum { HAS_TRAITS = 1 };
#else
enum { HAS_TRAITS = 0 };
#endif

#ifdef SPECIMEN_TRAIT_LARGE
#define TIMES_10(x) x, x, x, x, x, x, x, x, x, x
#define TIMES_10000(x) TIMES_10(TIMES_10(TIMES_10(TIMES_10(x))))
__attribute__((used)) static const char large_data[10 << 20] = {1};
__attribute__((used)) static const char* const relocations[] = {TIMES_10000(large_data), TIMES_10000(large_data),
                                                                TIMES_10000(large_data), TIMES_10000(large_data)};
#endif

#ifdef SPECIMEN_TRAIT_EXECUTABLE
int main(void) { return 0; }
#endif

void specimen_missing_function(void);

/* It exists from this image's first frame until another is loaded in its place. */
static specimen_path first_frame_marker(void) {
  char name[48];
  snprintf(name, sizeof name, "exercised.%p", specimen_image());
  return specimen_process_file(name);
}

void specimen_prepare_traits(void) {
  if (HAS_TRAITS) specimen_os_unmark(first_frame_marker());
}

void specimen_exercise_traits(void) {
#ifdef SPECIMEN_CPP
  specimen_use_cpp();
#endif
#if defined SPECIMEN_TRAIT_UNRESOLVED_IMPORT || defined SPECIMEN_TRAIT_MISSING_LIBRARY
  specimen_missing_function();
#endif
  if (HAS_TRAITS && specimen_mark(first_frame_marker())) specimen_os_exercise_traits();
}

int specimen_growth(int field) {
#ifdef SPECIMEN_TRAIT_RUST
  return specimen_rust_growth(field, SPECIMEN_BEHAVIOUR);
#else
  return field * SPECIMEN_BEHAVIOUR;
#endif
}
