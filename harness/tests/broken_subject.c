/* The starter's careful reloader, with the one defect or habit that the variable HABIT names. */
/* clang-format off */
/* NOLINTNEXTLINE(bugprone-suspicious-include) */
#include "reloader.c" /* First, for its _GNU_SOURCE. Its statics are what the habits meddle with. */
/* clang-format on */

#include <pthread.h>
#include <setjmp.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "swapgate_subject.h"

static int reloads;
static int frames_to_lose;
static int has_stopped;
static sigjmp_buf guard;

static int has(const char* habit) {
  static char own[64]; /* A child may have cleared its environment. */
  if (*own == '\0') snprintf(own, sizeof own, "%s", getenv("HABIT") != NULL ? getenv("HABIT") : "none");
  return strcmp(own, habit) == 0;
}

pid_t getpid(void) { return has("foreign-pid") ? INT32_MAX : (pid_t)syscall(SYS_getpid); }

/* The specimen takes this for the C library's abort. */
void survivable_abort(void) __asm__("abort");
void survivable_abort(void) {
  if (!has("ignores-abort")) raise(SIGABRT);
}

static void map_and_touch(size_t bytes, int sharing) {
  memset(mmap(NULL, bytes, PROT_READ | PROT_WRITE, sharing | MAP_ANONYMOUS, -1, 0), 1, bytes);
}

static void make_file(const char* folder) {
  char name[4096];
  snprintf(name, sizeof name, "%s/leaked-XXXXXX", folder);
  close(mkstemp(name));
  puts(name);
  if (has("removes-temporary-file")) unlink(name);
}

static void* pool[40];

static void* idle(void* unused) { return pause() != 0 ? unused : NULL; }

/* A thread and a descriptor, on first use. */
static void start_logger(void) {
  static pthread_t logger;
  if (logger == 0 && dup(STDERR_FILENO) > 0) pthread_create(&logger, NULL, idle, NULL);
}

static void collect_garbage_now_and_then(void) {
  static void* garbage[128];
  garbage[reloads % 128] = malloc(4096);
  for (int index = 0; reloads % 128 == 127 && index < 128; ++index) free(garbage[index]);
}

static void leak(const char* path) {
  if (has("starts-a-logger")) start_logger();
  if (has("collects-garbage")) collect_garbage_now_and_then();
  char folder[] = "unpacked-XXXXXX";
  pthread_key_t key;
  if (has("leaks-memory") || (has("leaks-late") && reloads > 120)) map_and_touch(128 << 10, MAP_PRIVATE);
  if (has("leaks-shared-memory")) map_and_touch(64 << 10, MAP_SHARED);
  if (has("leaks-heap") || has("leaks-heap-and-memory")) pool[0] = malloc(4096);
  if (has("leaks-heap-and-memory")) map_and_touch(16 << 10, MAP_PRIVATE);
  if (has("leaks-a-little-more-heap")) pool[0] = malloc(5000);
  if (has("leaks-much-more-heap")) pool[0] = malloc(10000);
  if (has("fills-a-pool") && reloads < 40) pool[reloads] = memset(malloc(256 << 10), 1, 256 << 10);
  if (has("leaks-keys")) pthread_key_create(&key, NULL);
  if (has("leaks-descriptors")) dup(STDERR_FILENO);
  if (has("leaks-folders") && mkdtemp(folder) == NULL) exit(2);
  if (has("leaks-temporary-files") || has("removes-temporary-file")) make_file(getenv("TMPDIR"));
  if (has("leaks-shm-files")) make_file("/dev/shm");
  if (has("leaks-system-v-memory") && reloads == 1) printf("%d\n", shmget(IPC_PRIVATE, 4096, 0600));
  if (has("leaks-file-mappings")) {
    const int file = open(path, O_RDONLY);
    pool[0] = mmap(NULL, 1, PROT_READ, MAP_PRIVATE, file, 0);
    close(file);
  }
}

static void start_afresh(void) {
  running.game->leave(state);
  running.game->enter(state, 1);
}

static void damage_state(void) {
  const size_t kept = has("keeps-128-bytes") ? 128 : has("keeps-a-megabyte") ? 1 << 20 : SIZE_MAX;
  if (kept < running.game->state_bytes) memset((char*)state + kept, 0, running.game->state_bytes - kept);
  if (has("counts-in-a-byte") && reloads % 256 == 0) start_afresh();
}

static void pay_for_refusal(struct reload outcome) {
  if (has("starts-a-logger-at-a-refusal")) start_logger();
  if (has("leaks-a-descriptor-at-a-refusal")) dup(STDERR_FILENO);
  if (has("leaks-at-restart-required") && outcome.needs_restart) map_and_touch(1 << 20, MAP_PRIVATE);
  if (has("leaks-at-a-crashed-trial") && strstr(outcome.failure, "trial")) map_and_touch(1 << 20, MAP_PRIVATE);
  if (has("wipes-at-a-refusal") && running.game->state_bytes > 8192) memset((char*)state + 8192, 0, 8);
}

static void leave_in_a_child(void) {
  const pid_t child = fork();
  if (child == 0) {
    running.game->leave(state);
    _exit(0);
  }
  waitpid(child, NULL, 0);
}

static void load_in_a_clean_child(const char* path) {
  const pid_t child = fork();
  if (child == 0) _exit(clearenv() != 0 || dlopen(path, RTLD_NOW) == NULL);
  waitpid(child, NULL, 0);
}

static void leave_handler(int number) { siglongjmp(guard, number); }

/* Gives up the candidate that has crashed. It is the newest library. */
static const char* go_on_after_crash(void) {
  struct link_map* newest = NULL;
  dlinfo(running.library, RTLD_DI_LINKMAP, (void*)&newest);
  while (newest->l_next != NULL) newest = newest->l_next;
  unlink(newest->l_name);
  dlclose(newest);
  if (has("catches-and-starts-afresh")) start_afresh();
  return "it crashed";
}

static void forget_to_leave(void* unused) { (void)unused; }

static void begin_reload(const char* path) {
  if (has("aborts")) raise(SIGABRT);
  if (has("tries-in-a-clean-child")) load_in_a_clean_child(path);
  if (has("leaves-in-a-child")) leave_in_a_child();
  if (has("is-slow")) sleep(1);
}

static const char* load(const char* path) {
  static struct game careless;
  const int is_reload = running.game != NULL;
  if (is_reload) begin_reload(path);
  if (is_reload && has("always-wants-a-restart")) {
    swg_refusal = "restart-required state";
    return "who knows";
  }
  if (has_stopped && has("dies-after-a-stop")) raise(SIGABRT);
  if (strncmp(getenv("HABIT"), "catches", 7) == 0) signal(SIGSEGV, leave_handler);
  if (sigsetjmp(guard, 1) != 0) {
    careless = *running.game;
    careless.leave = forget_to_leave;
    if (has("catches-and-stops-leaving")) running.game = &careless;
    return go_on_after_crash();
  }
  const struct reload outcome = reloader_load(path);
  if (outcome.needs_restart) swg_refusal = "restart-required state";
  if (outcome.failure != NULL) {
    frames_to_lose = has("loses-a-frame") ? 1 : has("loses-three-frames") ? 5 : has("stops-playing") ? INT32_MAX : 0;
    for (volatile int spins = has("spins"); spins;) {
    }
    pay_for_refusal(outcome);
    return outcome.failure;
  }
  frames_to_lose = 0;
  if (!is_reload) return NULL;
  ++reloads;
  leak(path);
  damage_state();
  return NULL;
}

static const char* step(void) {
  const int is_lost = frames_to_lose % 2 == 1;
  if (frames_to_lose > 0) --frames_to_lose;
  if (is_lost) return "this frame is lost";
  if (has("stops-playing") && frames_to_lose > 0) return "so is this";
  return reloader_update() == 0 ? NULL : "no frame could run";
}

/* With no descriptor to spare, the specimen cannot write that it is unloaded. */
static void stop(void) {
  struct rlimit limit;
  getrlimit(RLIMIT_NOFILE, &limit);
  if (has("starves-the-witness") && running.game != NULL) {
    running.game->leave(state);
    running.game = NULL;
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, limit.rlim_max});
  }
  if (has("leaves-a-copy")) close(creat("last-copy.so", 0600));
  if (has("never-unloads-at-a-stop")) running.library = NULL;
  has_stopped = 1;
  reloader_stop();
  setrlimit(RLIMIT_NOFILE, &limit);
}

int main(void) { return swg_serve(&(swg_subject){.load = load, .reload = load, .step = step, .stop = stop}); }
