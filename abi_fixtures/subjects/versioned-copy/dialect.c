/* The specimen as scripts whose exported fields are saved and restored. */
#include <stdlib.h>

#include "script_api.h"
#include "specimen.h"

struct visitor {
  void (*visit)(void* user, const struct exported_field* field);
  void* user;
};

static void* create(void) {
  specimen_world* world = specimen_reach("create") == NULL ? malloc(sizeof *world) : NULL;
  if (world != NULL) specimen_reset(world);
  return world;
}

static void export_field(void* user, const specimen_field* field) {
  const struct visitor* visitor = user;
  visitor->visit(visitor->user,
                 &(struct exported_field){field->object, field->name, field->kind, field->address, field->size});
}

static void each_field(void* world, void (*visit)(void*, const struct exported_field*), void* user) {
  specimen_visit(world, export_field, &(struct visitor){visit, user});
}

static int before_save(void* world) { return (void)world, specimen_reach("checkpoint") != NULL; }

static int start(void* world) { return specimen_reach("restore") != NULL ? -1 : (specimen_attach(world), 0); }

static int update(void* world) { return specimen_begin_frame(world) != NULL ? -1 : (specimen_run_frame(world, ""), 0); }

static void destroy(void* world, int was_started) {
  if (was_started) specimen_detach(world);
  specimen_reach("destroy");
  free(world);
}

const struct script_api SCRIPT_API = {create, each_field, before_save, start, update, destroy};
