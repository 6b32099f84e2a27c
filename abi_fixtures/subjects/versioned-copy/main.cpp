// An editor's script reloader. It builds in the background, saves exported fields, destroys the instances, unloads,
// copies library and symbols to numbered files, loads, restores the fields, and deletes old copies.
#include <dlfcn.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <csignal>
#include <filesystem>
#include <fstream>
#include <string>
#include <utility>

#include "saved_fields.hpp"
#include "swapgate_subject.h"

namespace {

namespace fs = std::filesystem;

struct Editor {
  void* library = nullptr;
  const script_api* api = nullptr;
  void* scripts = nullptr;
  SavedFields saved;
  int version = 0;
  pid_t build = 0;
  std::string error;
} editor;

const char* fail(std::string error) { return (editor.error = std::move(error)).c_str(); }

void unload(bool was_started) {
  if (editor.scripts != nullptr) editor.api->destroy(std::exchange(editor.scripts, nullptr), was_started ? 1 : 0);
  if (editor.library != nullptr) ::dlclose(std::exchange(editor.library, nullptr));
}

const char* load_copy(const fs::path& built) {
  const fs::path folder = fs::absolute("copies") / std::to_string(++editor.version);
  std::error_code error;
  fs::create_directories(folder, error);
  if (!fs::copy_file(built, folder / "scripts.so", error)) return fail(error.message());
  fs::copy_file(built.parent_path() / "module.debug", folder / "module.debug", error);  // If there are any.
  editor.library = ::dlopen((folder / "scripts.so").c_str(), RTLD_NOW);
  if (editor.library == nullptr) return fail(::dlerror());
  editor.api = static_cast<const script_api*>(::dlsym(editor.library, "SCRIPT_API"));
  if (editor.api == nullptr) return "the library has no SCRIPT_API";
  editor.scripts = editor.api->create();
  if (editor.scripts == nullptr) return "the scripts could not be created";
  restore_fields(*editor.api, editor.scripts, editor.saved);
  return editor.api->start(editor.scripts) == 0 ? nullptr : "the scripts did not start";
}

// After a failure the scripts are off until the next reload, and their fields stay saved.
const char* reload(const char* path) {
  if (editor.scripts != nullptr) {
    if (editor.api->before_save(editor.scripts) != 0) return "the scripts could not be saved";
    editor.saved = save_fields(*editor.api, editor.scripts);
  }
  unload(true);
  const char* failure = load_copy(path);
  if (failure != nullptr) unload(false);
  fs::remove_all(fs::path("copies") / std::to_string(editor.version - 1));
  return failure;
}

const char* step() {
  if (editor.scripts == nullptr) return "no scripts are loaded";
  return editor.api->update(editor.scripts) == 0 ? nullptr : "a script failed";
}

const char* start_build() {
  std::string script =
      "(cmake -S project --preset specimen && cmake --build build-tree --target specimen) >build.log 2>&1";
  std::string shell = "sh";
  std::string flag = "-c";
  char* const arguments[] = {shell.data(), flag.data(), script.data(), nullptr};
  posix_spawnattr_t attributes;
  ::posix_spawnattr_init(&attributes);
  ::posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  const int error = ::posix_spawnp(&editor.build, "sh", nullptr, &attributes, arguments, environ);
  ::posix_spawnattr_destroy(&attributes);
  return error == 0 ? nullptr : "the build could not be started";
}

// A failed build keeps the old code.
const char* poll_build() {
  int status = 0;
  if (::waitpid(editor.build, &status, WNOHANG) == 0) return SWG_PENDING;
  editor.build = 0;
  std::string log;
  std::getline(std::ifstream("build.log"), log, '\0');
  return status == 0 ? reload("build-tree/output/libspecimen.so") : fail("the build failed\n" + log);
}

void stop() {
  if (editor.build != 0) {
    ::kill(-editor.build, SIGTERM);
    editor.build = 0;
    while (::wait(nullptr) > 0) {
    }
  }
  unload(true);
  editor.saved.clear();
  fs::remove_all("copies");
  fs::remove("build.log");
}

}  // namespace

int main() {
  ::prctl(PR_SET_CHILD_SUBREAPER, 1);  // So that it can wait for all of a build.
  const swg_subject subject{reload, reload, step, stop, nullptr, start_build, poll_build};
  return swg_serve(&subject);
}
