/* A reloader that polls its file's time, loads a numbered copy, and copies the plugin's statics across. After a crash
 * it jumps out of the signal handler and goes back to the previous copy. It never says whether a reload worked. */
#include <dlfcn.h>
#include <limits.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/sendfile.h>
#include <sys/stat.h>

#include "plugin.h"
#include "swapgate_subject.h"

static char watched[PATH_MAX];
static time_t seen_time;
static int newest, current, previous; /* Numbers of copies; 0 is none. */
static void* library;
static const struct plugin* plugin;
static char saved[1 << 16]; /* The statics at the last reload. */
static size_t saved_size;
static sigjmp_buf guard;
static volatile sig_atomic_t is_guarded;

static void on_crash(int number) {
  if (is_guarded) siglongjmp(guard, 1);
  signal(number, SIG_DFL);
  raise(number);
}

/* Whether the work neither failed nor crashed. */
static int guarded(int (*work)(void)) {
  if (sigsetjmp(guard, 1) != 0) return is_guarded = 0;
  is_guarded = 1;
  const int succeeded = work();
  is_guarded = 0;
  return succeeded;
}

static const char* copy_name(int number) {
  static char name[32];
  snprintf(name, sizeof name, "./plugin%d.so", number);
  return name;
}

static int close_library(void) {
  void* closing = library;
  library = NULL;
  plugin = NULL;
  return closing == NULL || dlclose(closing) == 0;
}

static int open_current(void) {
  library = dlopen(copy_name(current), RTLD_NOW);
  plugin = library != NULL ? dlsym(library, "PLUGIN") : NULL;
  if (plugin == NULL || plugin->statics_size > sizeof saved) return 0;
  memcpy(plugin->statics, saved, saved_size < plugin->statics_size ? saved_size : plugin->statics_size);
  return plugin->operate(PLUGIN_LOAD) == 0;
}

static int save_and_unload(void) {
  if (plugin == NULL) return 1;
  memcpy(saved, plugin->statics, saved_size = plugin->statics_size);
  return plugin->operate(PLUGIN_UNLOAD) == 0;
}

static void roll_back(void) {
  do {
    guarded(close_library);
    unlink(copy_name(current));
    current = previous;
    previous = 0;
  } while (current != 0 && !guarded(open_current));
  if (current == 0) swg_notice("halted", "no copy is left");
}

static void reload_if_changed(void) {
  struct stat file;
  if (stat(watched, &file) != 0 || file.st_mtime == seen_time) return;
  seen_time = file.st_mtime;
  const int from = open(watched, O_RDONLY);
  const int to = creat(copy_name(++newest), 0666);
  const int copied = sendfile(to, from, NULL, INT_MAX) == file.st_size;
  close(from);
  close(to);
  guarded(save_and_unload);
  guarded(close_library);
  unlink(copy_name(previous));
  previous = current;
  current = newest;
  if (!copied || !guarded(open_current)) roll_back();
}

static const char* load(const char* path) {
  snprintf(watched, sizeof watched, "%s", path);
  reload_if_changed();
  return SWG_UNTOLD;
}

static int run_frame(void) { return plugin->operate(PLUGIN_STEP) == 0; }

static const char* step(void) {
  reload_if_changed();
  if (plugin == NULL) return "no plugin is loaded";
  if (!guarded(run_frame)) roll_back();
  return NULL;
}

static void stop(void) {
  guarded(save_and_unload);
  guarded(close_library);
  unlink(copy_name(current));
  unlink(copy_name(previous));
  current = previous = 0;
  saved_size = 0;
  seen_time = 0;
}

int main(void) {
  const int crashes[] = {SIGSEGV, SIGBUS, SIGILL, SIGABRT};
  for (size_t index = 0; index < sizeof crashes / sizeof crashes[0]; ++index) signal(crashes[index], on_crash);
  return swg_serve(&(swg_subject){.load = load, .step = step, .stop = stop});
}
