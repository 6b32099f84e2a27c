/* Two extension tables for live editing: properties and images. A host has them if it uses LiveEditing. Their functions
 * may be called from any thread and in any phase before the instance's end, also in a rehearsal. */
#ifndef SWAPGATE_LIVE_H
#define SWAPGATE_LIVE_H

#include "swapgate/schema.h"

#define SWG_PROPERTIES_ID "swapgate.properties"
#define SWG_IMAGES_ID "swapgate.images"

/* A value in the instance that an editor may read and write: between frames, while no job runs. The module may change
 * it too. It crosses a swap only if the module saves it.
 *
 *   SWG_BOOL   one byte               SWG_ENUM   int32_t, one of up to 64 enumerators
 *   SWG_I32    int32_t, in the range  SWG_BYTES  text of up to `maximum` bytes (at most 1,000), and a NUL
 *   SWG_F32    float, in the range */
typedef struct swg_property {
  uint32_t id; /* Not 0, and stable: a tuning document goes by it. */
  swg_kind kind;
  const char* name; /* Up to 40 letters, digits, '_' and '-'. It is copied, as the enumerators are. */
  void* value;      /* Valid until the instance is destroyed. */
  double minimum, maximum;
  uint32_t enumerator_count;
  const swg_enumerator* enumerators;
} swg_property;

typedef struct swg_properties {
  /* Up to 4,096 for an instance. Staging: held until the commit. Retirement: forgotten. */
  swg_status (*declare)(void* host, const swg_property* property);
} swg_properties;

typedef struct swg_image {
  uint64_t handle; /* Of this version of the image. */
  uint32_t width, height;
  const uint8_t* pixels; /* Rows of red, green, blue and alpha, from the top. */
} swg_image;

typedef struct swg_images {
  /* The present version, which changes only between frames. It stays valid until it is released, or the instance
   * ends. A new host has the newest version from its start. */
  swg_status (*acquire)(void* host, const char* name, swg_image* image);
  swg_status (*release)(void* host, uint64_t handle);
} swg_images;

#endif
