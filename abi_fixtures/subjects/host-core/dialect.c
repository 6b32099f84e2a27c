/* The specimen under the host core's module ABI, with a resource, a callback and a job. */
#include <inttypes.h>
#include <stdio.h>

#include "dialect_identity.h"
#include "dialect_misdeeds.h"
#include "dialect_schema.h"

static const uint64_t resource_recipe = 7777;

static void on_callback(void* state) {
  specimen_witness(((game*)state)->world.instance, "callback", "%s", "");
  specimen_reach("callback");
}

static void on_job(void* state) {
  const uint64_t instance = ((game*)state)->world.instance;
  specimen_witness(instance, "job", "%s", "");
  specimen_reach("job");
  specimen_witness(instance, "job-end", "%s", "");
}

/* After a failure the host takes back the memory and the handles. */
static swg_status finish_staging(game* self, const char* place, void** made, swg_reason* reason) {
  const swg_services* services = self->services;
  if (services->callback_register(services->host, on_callback, self, 1, &self->callback) != SWG_OK) {
    return swg_fail(reason, "no callback");
  }
  if (go_live(&self->editable, services) != SWG_OK) return swg_fail(reason, "no live editing");
  if (misbehave_in_staging(self, specimen_reach(place))) return swg_fail(reason, "planted error");
  specimen_attach(&self->world);
  *made = self;
  return SWG_OK;
}

static game* allocate_game(const swg_services* services) {
  game* self = services->allocate(services->host, sizeof *self);
  if (self != NULL) self->services = services;
  return self;
}

static swg_status create(const swg_services* services, void** made, swg_reason* reason) {
  game* self = allocate_game(services);
  if (self == NULL) return swg_fail(reason, "no memory");
  specimen_reset(&self->world);
  self->editable.values = first_tunables;
#ifdef SPECIMEN_TRAIT_LEDGER
  fill_ledger(&self->accounts, 0);
#endif
  if (services->resource_create(services->host, RESOURCE_ID, 2 * sizeof resource_recipe, &resource_recipe,
                                sizeof resource_recipe, &self->resource) != SWG_OK) {
    return swg_fail(reason, "no resource");
  }
  return finish_staging(self, "create", made, reason);
}

static swg_status restore(const swg_services* services, const swg_reader* reader, void** made, swg_reason* reason) {
  game* self = allocate_game(services);
  if (self == NULL) return swg_fail(reason, "no memory");
  uint64_t resource_id = 0;
  if (read_world(reader, &self->world, &self->editable.values, &resource_id) != SWG_OK)
    return swg_fail(reason, "unreadable state");
  if (restore_ledger(reader, &self->accounts) != SWG_OK) return swg_fail(reason, "unreadable ledger");
  if (services->resource_acquire(services->host, resource_id, &self->resource) != SWG_OK) {
    return swg_fail(reason, "no resource");
  }
  return finish_staging(self, "restore", made, reason);
}

static swg_status answer(const char* fault, swg_reason* reason) {
  return specimen_is(fault, "error") ? swg_fail(reason, "planted error") : SWG_OK;
}

/* The resource's second word counts frames, which shows whether it was kept or made again. */
static swg_status frame(void* state, const swg_frame* time, swg_reason* reason) {
  game* self = state;
  const swg_services* services = self->services;
  const char* fault = specimen_begin_frame(&self->world);
  if (answer(fault, reason) != SWG_OK) return SWG_FAILED;
  if (self->quiesced) specimen_breach(self->world.instance, "rollback-exact", "a frame ran with no resume");
  if (time->number != self->world.frame + 1) {
    specimen_breach(self->world.instance, "state-carried", "the host's frame number is not the game's");
  }
  misbehave_in_frame(self, fault);
#ifdef SPECIMEN_TRAIT_LEDGER
  const char* wrong = wrong_in_ledger(&self->accounts, self->world.frame);
  if (wrong != NULL) specimen_breach(self->world.instance, "state-carried", wrong);
  fill_ledger(&self->accounts, time->number);
#endif

  swg_handle job;
  if (services->job_start(services->host, on_job, self, &job) == SWG_OK) services->job_wait(services->host, job);
  uint64_t words[2] = {0, 0};
  services->resource_read(services->host, self->resource, 0, words, sizeof words);
  services->resource_write(services->host, self->resource, sizeof words[0], &time->number, sizeof time->number);
  char holdings[300];
  const int size =
      snprintf(holdings, sizeof holdings, "handle=%u.%u.%" PRIu64 " recipe=%" PRIu64 " written=%" PRIu64 " callbacks=1",
               self->resource.play, self->resource.instance, self->resource.serial, words[0], words[1]);
  play_live(&self->editable, services->host, self->world.instance, holdings + size, sizeof holdings - (size_t)size);
  specimen_run_frame(&self->world, holdings);
  return SWG_OK;
}

static swg_status save(void* state, const swg_writer* writer, swg_reason* reason) {
  const game* self = state;
  const char* fault = specimen_reach("checkpoint");
  if (self->jobs_running > 0) specimen_breach(self->world.instance, "state-carried", "it was saved while a job ran");
  write_world(writer, &self->world, &self->editable.values, RESOURCE_ID, extras_for(&self->world, fault));
#ifdef SPECIMEN_TRAIT_LEDGER
  writer->write_value(writer->self, &self->accounts);
#endif
  if (specimen_commits(fault, "duplicate-id")) write_actor(writer, &self->world, 0);
  return answer(fault, reason);
}

static swg_status destroy(void* state, swg_reason* reason) {
  game* self = state;
  const swg_services* services = self->services;
  specimen_detach(&self->world);
  const char* fault = specimen_reach("destroy");
  misbehave_in_destroy(self, fault);
  if (!specimen_commits(fault, "leak-callback")) services->callback_unregister(services->host, self->callback);
  if (!specimen_commits(fault, "leak-handle")) services->resource_release(services->host, self->resource);
  services->release(services->host, self);
  return answer(fault, reason);
}

static swg_status validate(void* state, swg_reason* reason) {
  return misbehave_in_staging(state, specimen_reach("validate")) ? swg_fail(reason, "planted error") : SWG_OK;
}

static swg_status quiesce(void* state, swg_reason* reason) {
  if (answer(specimen_reach("quiesce"), reason) != SWG_OK) return SWG_FAILED;
  ((game*)state)->quiesced = 1;
  return SWG_OK;
}

static void resume(void* state) { ((game*)state)->quiesced = 0; }

SWG_EXPORT swg_status ENTRY(swg_module* table, swg_reason* reason) {
  swg_module own = {TABLE_SIZE, &schema,  create,  restore, frame,        save,
                    destroy,    validate, quiesce, resume,  &ledger_shape};
#ifdef SPECIMEN_TRAIT_NULL_CALLBACK
  own.save = NULL;
#endif
  return answer(specimen_reach("entry"), reason) != SWG_OK ? SWG_FAILED : swg_fill(table, &own);
}
