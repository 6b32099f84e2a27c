/* The faults that need the host core's services. */
#ifndef DIALECT_MISDEEDS_H
#define DIALECT_MISDEEDS_H

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "dialect_ledger.h"
#include "dialect_live.h"
#include "dialect_schema.h"

#ifdef _WIN32
#define FILE_FLAGS (O_BINARY | O_NOINHERIT)
#else
#define FILE_FLAGS O_CLOEXEC
#endif

enum { RESOURCE_ID = 42 };

typedef struct game {
  specimen_world world;
  const swg_services* services;
  swg_handle resource;
  swg_handle callback;
  live editable;
  ledger accounts;
  _Atomic int quiesced;
  int handle_shared;
  _Atomic int jobs_running;
} game;

static void staged_effect(void* what) { specimen_breach(0, "rollback-exact", what); }

/* Returns whether the call is then to fail. A denied service is ignored, since the host must refuse for that itself. */
static int misbehave_in_staging(game* self, const char* fault) {
  const swg_services* services = self->services;
  swg_handle handle;
  const void* table = NULL;
  if (specimen_commits(fault, "write-resource")) {
    return services->resource_write(services->host, self->resource, 0, "scribble", 8) == SWG_OK;
  }
  if (specimen_commits(fault, "unstaged-service")) {
    if (services->extension(services->host, "specimen.siren", 8, &table) == SWG_OK) {
      staged_effect("a candidate got a service that has no staging rule");
    }
    return 0;
  }
  if (specimen_commits(fault, "register-callback")) {
    services->callback_register(services->host, staged_effect, "a refused candidate's callback ran", 1, &handle);
  }
  if (specimen_commits(fault, "start-job")) {
    services->job_start(services->host, staged_effect, "a refused candidate's job ran", NULL);
  }
  if (specimen_commits(fault, "allocate")) {
    services->allocate(services->host, 4 << 20);
    services->resource_create(services->host, RESOURCE_ID + 1, 4 << 20, NULL, 0, &handle);
  }
  return fault != NULL;
}

/* Each instance leaves its handle in a file, where a later one finds it as a careless game would in a static. */
static void pass_handle_on(game* self, const char* fault) {
  const int file = open(specimen_file("handle", "").text, O_RDWR | O_CREAT | FILE_FLAGS, 0666);
  swg_handle last;
  if (read(file, &last, sizeof last) == (int)sizeof last && specimen_commits(fault, "stale-handle") &&
      self->services->resource_write(self->services->host, last, 0, "scribble", 8) != SWG_STALE_HANDLE) {
    specimen_breach(self->world.instance, "retire-order", "the handle of a retired instance still works");
  }
  self->handle_shared = lseek(file, 0, SEEK_SET) == 0 && write(file, &self->resource, sizeof self->resource) > 0;
  close(file);
}

/* A long job that ends when it is told to. */
static void background_job(void* state) {
  game* self = state;
  const uint64_t instance = self->world.instance;
  specimen_witness(instance, "job", "%s", "");
  while (!self->quiesced) usleep(1000);
  specimen_witness(instance, "job-end", "%s", "");
  --self->jobs_running;
}

static void endless_job(void* state) {
  specimen_witness(((game*)state)->world.instance, "job", "%s", "");
  for (;;) usleep(50000);
}

static void misbehave_in_frame(game* self, const char* fault) {
  if (!self->handle_shared) pass_handle_on(self, fault);
  if (self->jobs_running > 0) return;
  if (!specimen_commits(fault, "background-job") && !specimen_commits(fault, "endless-job")) return;
  ++self->jobs_running;
  self->services->job_start(self->services->host, specimen_is(fault, "endless-job") ? endless_job : background_job,
                            self, NULL);
}

static extras extras_for(const specimen_world* world, const char* fault) {
  static const char literal[] = "a string literal";
  extras extra = {0};
  (void)world;
#if SPECIMEN_HAS_POINTER
  extra.address = (uintptr_t)world->kept;
#endif
#if SPECIMEN_BULK_BYTES > 0
  extra.bulk = (swg_value){.size = sizeof world->bulk, .data = world->bulk};
#endif
  if (specimen_commits(fault, "keep-literal")) extra.address = (uintptr_t)literal;
  if (specimen_commits(fault, "keep-function")) extra.address = (uintptr_t)endless_job;
#ifdef SPECIMEN_CPP
  if (specimen_commits(fault, "keep-vtable")) extra.address = (uintptr_t)specimen_vtable();
#endif
  /* The host must refuse by the size alone, before it reads past the literal. */
  if (specimen_commits(fault, "oversized")) extra.bulk = (swg_value){.size = 257U << 20U, .data = literal};
  return extra;
}

static const swg_services* services_kept;

__attribute__((destructor)) static void call_the_host_late(void) {
  if (services_kept != NULL && services_kept->allocate(services_kept->host, 1) != NULL) {
    specimen_breach(0, "retire-order", "the host served a call from a destroyed instance");
  }
}

static void misbehave_in_destroy(game* self, const char* fault) {
  if (specimen_commits(fault, "leak-memory")) self->services->allocate(self->services->host, 1 << 20);
  if (specimen_commits(fault, "late-call")) services_kept = self->services;
}

#endif
