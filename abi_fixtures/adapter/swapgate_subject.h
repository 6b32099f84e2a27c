/* Swapgate's subject protocol as a few callbacks, for C and C++. Fill in a swg_subject and return swg_serve's result
 * from main. The protocol has a descriptor of its own, so the engine may print what it likes. */
#ifndef SWAPGATE_SUBJECT_H
#define SWAPGATE_SUBJECT_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SWG_CHANNEL = 3, SWG_LINE_BYTES = 16384 };

#ifdef _WIN32
#include "swapgate_wine.h"
#else
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

/* Each of these four returns whether it worked. */
static inline int swg_open_channel(void) { return fcntl(SWG_CHANNEL, F_SETFD, FD_CLOEXEC) == 0; }

static inline int swg_send(const char* bytes, size_t size) {
  for (size_t sent = 0; sent < size;) {
    const ssize_t count = write(SWG_CHANNEL, bytes + sent, size - sent);
    if (count < 0 && errno != EINTR) return 0;
    if (count > 0) sent += (size_t)count;
  }
  return 1;
}

static inline int swg_has_request_within(int milliseconds) {
  struct pollfd channel = {SWG_CHANNEL, POLLIN, 0};
  return poll(&channel, 1, milliseconds) > 0;
}

static inline int swg_receive(char* byte) {
  for (;;) {
    const ssize_t count = read(SWG_CHANNEL, byte, 1);
    if (count >= 0 || errno != EINTR) return count == 1;
  }
}
#endif

/* A callback that returns text gives NULL for success, or why it refused. These two are the exceptions. */
static const char SWG_UNTOLD[] = "untold";   /* The loader does not say; Swapgate will see by the next frames. */
static const char SWG_PENDING[] = "pending"; /* From poll_build: not finished. */

typedef struct swg_subject {
  const char* (*load)(const char* path);
  const char* (*reload)(const char* path); /* NULL for a loader that watches its file. */
  const char* (*step)(void);               /* One frame. */
  void (*stop)(void);                      /* Ends any build, destroys the instance, unloads. */

  /* The rest is optional. */
  const char* (*restart)(const char* path);
  /* Starts to build ./project. Once that is over, poll_build reloads the result. */
  const char* (*start_build)(void);
  const char* (*poll_build)(void);
  /* For `swapgate check`: writes the state, a line "NAME VALUE" for each field. */
  void (*dump)(FILE* file);
} swg_subject;

/* Makes the next refusal name this verdict and step, such as "restart-required migrate", not "refused" and the verb. */
static const char* swg_refusal = NULL;

static inline void swg_say(const char* start, const char* words, const char* text) {
  char line[SWG_LINE_BYTES];
  size_t size = (size_t)snprintf(line, 512, "%.64s %.400s ", start, words);
  for (; *text != '\0' && size + 3 < sizeof line; ++text) {
    if (*text == '\n' || *text == '\\') line[size++] = '\\';
    line[size++] = *text == '\n' ? 'n' : *text;
  }
  line[size++] = '\n';
  if (!swg_send(line, size)) exit(2);
}

/* Such as swg_notice("resident", path). */
static inline void swg_notice(const char* topic, const char* text) { swg_say("*", topic, text); }

static inline void swg_answer(const char* tag, const char* verb, const char* failure) {
  char refusal[80];
  fflush(stdout); /* `swapgate check` compares what was printed up to here. */
  snprintf(refusal, sizeof refusal, "refused %.64s", verb);
  if (failure == NULL || failure == SWG_UNTOLD) {
    swg_say(tag, failure == NULL ? "ok" : "done", "");
  } else {
    swg_say(tag, swg_refusal != NULL ? swg_refusal : refusal, failure);
  }
  swg_refusal = NULL;
}

/* 0 at the end of the stream. A byte at a time, so that poll can tell whether a request waits. */
static inline int swg_read_line(char* line) {
  for (size_t size = 0; size < SWG_LINE_BYTES && swg_receive(line + size); ++size) {
    if (line[size] == '\n') return line[size] = '\0', 1;
  }
  return 0;
}

/* Ends the first word, and returns the rest. */
static inline char* swg_split(char* text) {
  text += strcspn(text, " ");
  if (*text != '\0') *text++ = '\0';
  return text;
}

static inline const char* swg_obey(const swg_subject* subject, const char* verb, const char* argument) {
  if (strcmp(verb, "stop") == 0) return subject->stop(), (const char*)NULL;
  if (strcmp(verb, "dump") == 0) {
    FILE* file = fopen(argument, "w");
    if (file != NULL) subject->dump(file);
    return file != NULL && fclose(file) == 0 ? NULL : "the dump could not be written";
  }
  if (strcmp(verb, "step") == 0) {
    const char* failure = NULL;
    for (long left = strtol(argument, NULL, 10); left > 0 && failure == NULL; --left) failure = subject->step();
    return failure;
  }
  const char* (*open_module)(const char*) = strcmp(verb, "load") == 0 ? subject->load : subject->reload;
  if (strcmp(verb, "restart") == 0) open_module = subject->restart;
  if (open_module != NULL) return open_module(argument);
  fprintf(stderr, "this adapter has no %s callback; does its subject file lack 'watches = true'?\n", verb);
  swg_say("the", "adapter", "has no callback for that verb");
  exit(2);
}

static inline void swg_greet(const swg_subject* subject) {
  char words[32];
  snprintf(words, sizeof words, "1%s%s%s", subject->restart ? " restart" : "", subject->start_build ? " build" : "",
           subject->dump ? " dump" : "");
  swg_notice("hello", words);
}

static inline int swg_serve(const swg_subject* subject) {
  if (!swg_open_channel()) return fputs("only swapgate can start this program\n", stderr), 2;
  char line[SWG_LINE_BYTES];
  char build_tag[32] = "";
  swg_greet(subject);
  for (;;) {
    if (*build_tag != '\0' && !swg_has_request_within(10)) {
      const char* failure = subject->poll_build();
      if (failure != SWG_PENDING) swg_answer(build_tag, "build", failure), *build_tag = '\0';
      continue;
    }
    if (!swg_read_line(line)) return 0;
    char* verb = swg_split(line);
    const char* argument = swg_split(verb);
    if (strcmp(verb, "stop") == 0 && *build_tag != '\0')
      swg_say(build_tag, "cancelled build", "stopped"), *build_tag = '\0';
    if (strcmp(verb, "build") != 0) {
      swg_answer(line, verb, swg_obey(subject, verb, argument));
    } else if (*build_tag != '\0') {
      swg_say(line, "busy build", "a build is under way");
    } else {
      const char* failure = subject->start_build();
      if (failure != NULL) swg_answer(line, verb, failure);
      if (failure == NULL) snprintf(build_tag, sizeof build_tag, "%.31s", line);
    }
  }
}

#endif
