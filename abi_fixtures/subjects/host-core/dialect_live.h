/* The specimen's properties and its image, which each frame witnesses. */
#ifndef DIALECT_LIVE_H
#define DIALECT_LIVE_H

#include <stdio.h>

#include "specimen.h"
#include "swapgate/live.h"
#include "swapgate/module.h"

typedef struct tunables {
  int32_t lives, mode;
  float speed;
  uint8_t god;
  char title[8];
} tunables;

typedef struct live {
  tunables values;
  const swg_images* images;
  swg_image kept; /* The last frame's, which must outlast a replacement. */
  uint32_t kept_colour;
} live;

/* For an engine that has no tables for live editing. */
#ifdef DIALECT_WITHOUT_EDITOR
static const int has_editor = 0;
#else
static const int has_editor = 1;
#endif

static const tunables first_tunables = {3, 0, 1.5F, 0, "hero"};
static const swg_enumerator modes[] = {{"calm", 0}, {"angry", 7}};

static swg_status go_live(live* self, const swg_services* services) {
  if (!has_editor) return SWG_OK;
  tunables* values = &self->values;
  const swg_property all[] = {{1, SWG_BOOL, "god", &values->god},
                              {2, SWG_I32, "lives", &values->lives, 0, 1000000},
                              {3, SWG_F32, "speed", &values->speed, 0, 10},
                              {4, SWG_ENUM, "mode", &values->mode, 0, 0, 2, modes},
                              {5, SWG_BYTES, "title", values->title, 0, sizeof values->title - 1}};
  const void* properties = NULL;
  const void* images = NULL;
  swg_status status = services->extension(services->host, SWG_PROPERTIES_ID, sizeof(swg_properties), &properties);
  if (status == SWG_OK) status = services->extension(services->host, SWG_IMAGES_ID, sizeof(swg_images), &images);
  for (size_t index = 0; index < sizeof all / sizeof *all && status == SWG_OK; ++index) {
    status = ((const swg_properties*)properties)->declare(services->host, &all[index]);
  }
  self->images = images;
  return status;
}

static uint32_t colour_of(const swg_image* image) {
  const uint8_t* last = image->pixels + ((size_t)4 * image->width * image->height) - 4;
  return (uint32_t)(last[0] << 16 | last[1] << 8 | last[2]);
}

static void play_live(live* self, void* host, uint64_t instance, char* holdings, size_t room) {
  if (!has_editor) return;
  char look[40] = "none";
  if (self->kept.pixels != NULL) {
    if (colour_of(&self->kept) != self->kept_colour)
      specimen_breach(instance, "asset-swap", "an image that it held has changed");
    self->images->release(host, self->kept.handle);
  }
  if (self->images->acquire(host, "emblem", &self->kept) == SWG_OK) {
    self->kept_colour = colour_of(&self->kept);
    snprintf(look, sizeof look, "%ux%u:%06x", self->kept.width, self->kept.height, self->kept_colour);
  }
  tunables* values = &self->values;
  snprintf(holdings, room, " image=%s god=%s lives=%d speed=%g mode=%s title=%s", look, values->god ? "true" : "false",
           values->lives++, (double)values->speed, values->mode == 7 ? "angry" : "calm", values->title);
}

#endif
