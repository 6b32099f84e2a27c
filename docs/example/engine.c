/* An engine that reloads its game in the usual way, with the usual bugs. It knows nothing of Swapgate.
 * Usage: engine [LIBRARY [FRAMES]] */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>

static void* library;
static long (*game_frame)(long score);

static void reload(const char* path) {
  if (library != NULL) dlclose(library);
  game_frame = NULL;
  library = dlopen(path, RTLD_NOW);
  if (library != NULL) *(void**)&game_frame = dlsym(library, "game_frame");
  if (game_frame == NULL) fprintf(stderr, "engine: %s\n", dlerror());
}

int main(int count, char** arguments) {
  const char* path = count > 1 ? arguments[1] : "./libgame.so";
  const long frames = count > 2 ? strtol(arguments[2], NULL, 10) : 0;
  time_t loaded = 0;
  long score = 0;
  for (long frame = 0; frames == 0 || frame < frames; ++frame) {
    struct stat file;
    if (stat(path, &file) == 0 && file.st_mtime != loaded) {
      loaded = file.st_mtime;
      reload(path);
    }
    if (game_frame != NULL) score = game_frame(score);
    if (frame % 100 == 99) printf("score %ld\n", score);
    nanosleep(&(struct timespec){.tv_nsec = 4000000}, NULL);
  }
  return 0;
}
