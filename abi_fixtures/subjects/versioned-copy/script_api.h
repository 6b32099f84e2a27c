/* The contract between this editor and its script library. */
#ifndef SCRIPT_API_H
#define SCRIPT_API_H

#include <stddef.h>

struct exported_field {
  int object; /* An id. */
  const char* name;
  const char* type; /* "reference" holds an object's id. */
  void* address;
  size_t size;
};

/* Each int is 0 on success. */
struct script_api {
  void* (*create)(void);
  void (*each_field)(void* scripts, void (*visit)(void* user, const struct exported_field* field), void* user);
  int (*before_save)(void* scripts);
  int (*start)(void* scripts); /* Once the fields are set. */
  int (*update)(void* scripts);
  void (*destroy)(void* scripts, int was_started);
};

#endif
