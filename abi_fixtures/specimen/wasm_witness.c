/* The harness's files, through the module's imports. */
#include <stdio.h>
#include <string.h>

#include "platform.h"
#include "wasm_instance.h"

static void put_bytes(const char* bytes, size_t size) {
  for (size_t index = 0; index < size; ++index) swapgate_put((unsigned char)bytes[index]);
  swapgate_put(0);
}

static void put_text(const char* text) { put_bytes(text, strlen(text)); }

int specimen_os_process(void) {
  specimen_check_statics();
  return swapgate_process();
}

int specimen_os_thread(void) { return swapgate_thread(); }

/* The imports know the harness's folder, and reach no other. */
specimen_path specimen_os_setting(const char* name, const char* fallback) {
  (void)fallback;
  specimen_path value;
  value.text[0] = '\0';
  if (strcmp(name, "SWAPGATE_PLAY") == 0) snprintf(value.text, sizeof value.text, "%d", swapgate_play());
  return value;
}

void specimen_os_complain(const char* words) {
  put_text(words);
  swapgate_complain();
}

int specimen_mark(specimen_path file) {
  put_text(file.text);
  return swapgate_mark();
}

int specimen_os_unmark(specimen_path file) {
  put_text(file.text);
  return swapgate_unmark();
}

/* Only a debugger would need the file's size. */
long specimen_os_append(specimen_path file, const char* bytes, size_t size) {
  put_text(file.text);
  put_bytes(bytes, size);
  return swapgate_append() ? 0 : -1;
}

void specimen_os_store(specimen_path file, uint64_t number) {
  put_text(file.text);
  swapgate_store((int64_t)(number & INT64_MAX));
}

int specimen_os_fetch(specimen_path file, uint64_t* number) {
  put_text(file.text);
  const int64_t stored = swapgate_fetch();
  if (stored >= 0) *number = (uint64_t)stored;
  return stored >= 0;
}

void specimen_os_wait_for_lock(specimen_path file) {
  put_text(file.text);
  swapgate_wait_for_lock();
}

void specimen_os_stop_for_debugger(const char* event) { (void)event; }

uint64_t specimen_unique_id(void) { return swapgate_clock(); }
