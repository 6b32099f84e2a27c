/* One line per event, in a file that the harness owns:  play process thread generation image instance event details */
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "platform.h"

specimen_path specimen_file(const char* name, const char* suffix) {
  specimen_path path = specimen_os_setting("SWAPGATE_WITNESS", "/nonexistent");
  const size_t size = strlen(path.text);
  snprintf(path.text + size, sizeof path.text - size, "/%s%s", name, suffix);
  return path;
}

specimen_path specimen_process_file(const char* name) {
  char process[16];
  snprintf(process, sizeof process, ".%d", specimen_os_process());
  return specimen_file(name, process);
}

/* The harness looks for these words in the subject's output, and then gives no verdict. */
void specimen_give_up(void) { specimen_os_complain("swapgate: the specimen could not witness an event\n"); }

static void write_event(uint64_t instance, const char* event, const char* details) {
  char line[8192];
  const int size = snprintf(line, sizeof line, "%s %d %d %u %" PRIuPTR " %" PRIu64 " %s %s\n",
                            specimen_os_setting("SWAPGATE_PLAY", "0").text, specimen_os_process(), specimen_os_thread(),
                            specimen_generation(), (uintptr_t)specimen_image_number(), instance, event, details);
  if (size <= 0 || (size_t)size >= sizeof line ||
      specimen_os_append(specimen_file("events", ""), line, (size_t)size) < 0)
    specimen_give_up();
}

void specimen_witness(uint64_t instance, const char* event, const char* format, ...) {
  specimen_check_statics();
  char details[8192];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(details, sizeof details, format, arguments);
  va_end(arguments);
  write_event(instance, event, details);
  specimen_os_stop_for_debugger(event);
}

void specimen_breach(uint64_t instance, const char* rule, const char* what) {
  specimen_witness(instance, "breach", "%s %s", rule, what);
}

/* The harness keeps a gate's file locked until the scenario opens it. */
void specimen_wait_at(const char* gate) {
  specimen_witness(0, "gate", "%s", gate);
  specimen_os_wait_for_lock(specimen_file("gate.", gate));
}

/* The marker holds the number of the frame. */
void specimen_mark_live(uint64_t frame) { specimen_os_store(specimen_process_file("live"), frame); }

int specimen_is_live(void) {
  uint64_t frame = 0;
  return specimen_os_fetch(specimen_process_file("live"), &frame);
}

uint64_t specimen_current_frame(void) {
  uint64_t frame = 0;
  specimen_os_fetch(specimen_process_file("live"), &frame);
  return frame;
}
