/* A layer over module.h for C11, which includes it. The state is a struct, and the debug info describes it.
 * docs/one-process.md has the rules. */
#ifndef SWAPGATE_DETAIL_C_MODULE_H
#define SWAPGATE_DETAIL_C_MODULE_H

/* An engine's own table, or null. */
static inline const void* swg_find_table(const swg_services* services, const char* id, uint32_t size) {
  const void* table = NULL;
  services->extension(services->host, id, size, &table);
  return table;
}

/* Once at file scope, for the state's typedef and for each struct in it that has a pointer. SWG_FIELDS and SWG_CHANGES
 * may follow the type. Numbers, enums, and arrays, structs and unions of those cross without being listed. */
#define SWG_STRUCT(...) SWG_DETAIL_STRUCT(__VA_ARGS__, )
/* For a struct that is pointed to before its SWG_STRUCT. */
#define SWG_DECLARE_STRUCT(type) static const swg_shape swg_shape_of_##type

#define SWG_FIELDS(...) SWG_DETAIL_LIST(member_count, members, swg_member, __VA_ARGS__)
/* It does not cross, and keeps what `init` gave it. */
#define SWG_TRANSIENT_FIELD(type, field) SWG_DETAIL_FIELD(type, field, .kind = SWG_OMITTED, .name = "transient")
/* It is null, or points to a `to` in the state. That type needs a SWG_STRUCT, as do `inner` and `item` below. */
#define SWG_POINTER_FIELD(type, field, to)                 \
  SWG_DETAIL_FIELD(                                        \
      type, field, .kind = SWG_POINTER, .name = "pointer", \
      .target = _Generic(SWG_DETAIL_MEMBER(type, field), to *: &swg_shape_of_##to, const to*: &swg_shape_of_##to))
#define SWG_STRUCT_FIELD(type, field, inner) \
  {#field, _Generic(SWG_DETAIL_MEMBER(type, field), inner: &swg_shape_of_##inner), offsetof(type, field)}
#define SWG_ARRAY_FIELD(type, field, item)                                                             \
  SWG_DETAIL_FIELD(type, field, .kind = SWG_ARRAY, .name = "array",                                    \
                   .element = _Generic(SWG_DETAIL_MEMBER(type, field)[0], item: &swg_shape_of_##item), \
                   .count = sizeof(SWG_DETAIL_MEMBER(type, field)) / sizeof(item))

#define SWG_CHANGES(...) SWG_DETAIL_LIST(change_count, changes, swg_change, __VA_ARGS__)
#define SWG_RENAMED_FIELD(type, old_name, field) {SWG_RENAMED, old_name, offsetof(type, field), NULL}
#define SWG_DROPPED_FIELD(old_name) {SWG_DROPPED, old_name, 0, NULL}

/* Once at file scope, after SWG_STRUCT(type): the module's identity and its entry. Name the game's functions last:
 *   .frame = void (type*, const swg_services*, const swg_frame*)
 *   .init = void (type*)                                           optional; fills zeroed state, also before a restore
 *   .start = swg_status (type*, const swg_services*, swg_reason*)  optional; after that and after a restore
 *   .finish = void (type*, const swg_services*)                    optional; before the state goes, in rehearsals too
 */
#define SWG_MODULE(type, sdk_id, sdk_layout, ...)                                                                  \
  typedef struct swg_instance {                                                                                    \
    const swg_services* services;                                                                                  \
    type state;                                                                                                    \
  } swg_instance;                                                                                                  \
  _Static_assert(_Alignof(type) <= 16, "the host aligns the state to 16 bytes");                                   \
  static const struct {                                                                                            \
    void (*frame)(type*, const swg_services*, const swg_frame*);                                                   \
    void (*init)(type*);                                                                                           \
    swg_status (*start)(type*, const swg_services*, swg_reason*);                                                  \
    void (*finish)(type*, const swg_services*);                                                                    \
  } swg_game = {__VA_ARGS__};                                                                                      \
  static swg_status swg_restore(const swg_services* swg_host, const swg_reader* swg_from, void** swg_made,         \
                                swg_reason* swg_why) {                                                             \
    swg_instance* swg_self = swg_host->allocate(swg_host->host, sizeof(swg_instance));                             \
    if (swg_self == NULL) return swg_fail(swg_why, "out of memory");                                               \
    swg_self->services = swg_host;                                                                                 \
    *swg_made = swg_self;                                                                                          \
    if (swg_game.init != NULL) swg_game.init(&swg_self->state);                                                    \
    if (swg_from != NULL && swg_from->read_value(swg_from->self, &swg_self->state) != SWG_OK) return SWG_FAILED;   \
    return swg_game.start != NULL ? swg_game.start(&swg_self->state, swg_host, swg_why) : SWG_OK;                  \
  }                                                                                                                \
  static swg_status swg_create(const swg_services* swg_host, void** swg_made, swg_reason* swg_why) {               \
    return swg_restore(swg_host, NULL, swg_made, swg_why);                                                         \
  }                                                                                                                \
  static swg_status swg_run_frame(void* swg_self, const swg_frame* swg_time, swg_reason* swg_why) {                \
    (void)swg_why;                                                                                                 \
    swg_game.frame(&((swg_instance*)swg_self)->state, ((swg_instance*)swg_self)->services, swg_time);              \
    return SWG_OK;                                                                                                 \
  }                                                                                                                \
  static swg_status swg_save(void* swg_self, const swg_writer* swg_to, swg_reason* swg_why) {                      \
    (void)swg_why;                                                                                                 \
    return swg_to->write_value(swg_to->self, &((swg_instance*)swg_self)->state);                                   \
  }                                                                                                                \
  static swg_status swg_destroy(void* swg_self, swg_reason* swg_why) {                                             \
    (void)swg_why;                                                                                                 \
    const swg_services* swg_host = ((swg_instance*)swg_self)->services;                                            \
    if (swg_game.finish != NULL) swg_game.finish(&((swg_instance*)swg_self)->state, swg_host);                     \
    swg_host->release(swg_host->host, swg_self);                                                                   \
    return SWG_OK;                                                                                                 \
  }                                                                                                                \
  SWG_EXPORT swg_status swg_module_entry(swg_module* swg_table, swg_reason* swg_why) {                             \
    static const swg_schema swg_no_objects = {.version = 1};                                                       \
    const swg_module swg_own = {sizeof(swg_module),                                                                \
                                &swg_no_objects,                                                                   \
                                swg_create,                                                                        \
                                swg_restore,                                                                       \
                                swg_run_frame,                                                                     \
                                swg_save,                                                                          \
                                swg_destroy,                                                                       \
                                NULL,                                                                              \
                                NULL,                                                                              \
                                NULL,                                                                              \
                                &swg_shape_of_##type};                                                             \
    return swg_game.frame != NULL ? swg_fill(swg_table, &swg_own) : swg_fail(swg_why, "SWG_MODULE has no .frame"); \
  }                                                                                                                \
  SWG_IDENTITY(sdk_id, sdk_layout)

#define SWG_DETAIL_MEMBER(type, field) (((type*)0)->field)
#define SWG_DETAIL_LIST(count, list, item, ...) \
  .count = sizeof((const item[]){__VA_ARGS__}) / sizeof(item), .list = (const item[]) { __VA_ARGS__ }
#define SWG_DETAIL_FIELD(type, field, ...)                                                                         \
  {#field,                                                                                                         \
   &(const swg_shape){                                                                                             \
       .struct_size = sizeof(swg_shape), .size = sizeof(__typeof__(SWG_DETAIL_MEMBER(type, field))), __VA_ARGS__}, \
   offsetof(type, field)}
/* The anchor points to itself, so that no linker folds two into one. */
#define SWG_DETAIL_STRUCT(type, ...)                                                      \
  SWG_DECLARE_STRUCT(type);                                                               \
  static const struct {                                                                   \
    type* object;                                                                         \
    const void* self;                                                                     \
  } swg_debug_anchor_##type = {NULL, &swg_debug_anchor_##type};                           \
  static const swg_shape swg_shape_of_##type = {.struct_size = sizeof(swg_shape),         \
                                                .kind = SWG_RECORD,                       \
                                                .name = #type,                            \
                                                .size = sizeof(type),                     \
                                                .flags = SWG_PARTIAL,                     \
                                                .identity = &swg_shape_of_##type,         \
                                                .debug_anchor = &swg_debug_anchor_##type, \
                                                __VA_ARGS__}

#endif
