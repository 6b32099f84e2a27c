// A Windows editor's script reloader. It runs MSBuild in the background, saves the exported fields, destroys the
// instances, frees the DLL, copies DLL and PDB to numbered names, loads, restores the fields, and deletes old copies.
#include <string>
#include <utility>

#include "../versioned-copy/saved_fields.hpp"
#include "swapgate_subject.h"

namespace {

struct Editor {
  HMODULE library = nullptr;
  const script_api* api = nullptr;
  void* scripts = nullptr;
  SavedFields saved;
  int version = 0;
  HANDLE build = nullptr;  // A thread that waits for MSBuild.
  std::string error;
} editor;

const char* fail(std::string error) { return (editor.error = std::move(error)).c_str(); }

const char* fail_with_last_error(const char* what) {
  const DWORD code = ::GetLastError();
  return fail(what + (" failed with error " + std::to_string(code)));
}

std::wstring copy_name(int version, const wchar_t* extension) {
  wchar_t folder[MAX_PATH];
  ::GetCurrentDirectoryW(MAX_PATH, folder);
  return folder + (L"\\scripts_" + std::to_wstring(version) + extension);
}

// One that is still locked is tried again the next time.
void delete_copies_before(int version) {
  WIN32_FIND_DATAW found;
  HANDLE search = ::FindFirstFileW(L"scripts_*", &found);
  if (search == INVALID_HANDLE_VALUE) return;
  do {
    if (::_wtoi(::wcschr(found.cFileName, L'_') + 1) < version) ::DeleteFileW(found.cFileName);
  } while (::FindNextFileW(search, &found) != FALSE);
  ::FindClose(search);
}

void unload(bool was_started) {
  if (editor.scripts != nullptr) editor.api->destroy(std::exchange(editor.scripts, nullptr), was_started ? 1 : 0);
  if (editor.library != nullptr) ::FreeLibrary(std::exchange(editor.library, nullptr));
}

const char* load_copy(const std::wstring& built) {
  const std::wstring copy = copy_name(++editor.version, L".dll");
  if (::CopyFileW(built.c_str(), copy.c_str(), FALSE) == FALSE) return fail_with_last_error("CopyFile");
  const std::wstring symbols = built.substr(0, built.rfind(L'.')) + L".pdb";
  ::CopyFileW(symbols.c_str(), copy_name(editor.version, L".pdb").c_str(), FALSE);  // If there are any.
  editor.library = ::LoadLibraryW(copy.c_str());
  if (editor.library == nullptr) return fail_with_last_error("LoadLibrary");
  editor.api = reinterpret_cast<const script_api*>(::GetProcAddress(editor.library, "SCRIPT_API"));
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
  const char* failure = load_copy(swg_wide(path).text);
  if (failure != nullptr) unload(false);
  delete_copies_before(editor.version);
  return failure;
}

const char* step() {
  if (editor.scripts == nullptr) return "no scripts are loaded";
  return editor.api->update(editor.scripts) == 0 ? nullptr : "a script failed";
}

// MSBuild is a Linux program here, so a process group stands for a job object. The project is the editor's argument.
DWORD WINAPI run_msbuild(void*) {
  return static_cast<DWORD>(swg_run_on_linux(R"(
    export DOTNET_CLI_TELEMETRY_OPTOUT=1 DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1 DOTNET_NOLOGO=1 DOTNET_EnableDiagnostics=0
    export DOTNET_CLI_HOME="$PWD/build-tree"
    project=$(tr '\0' '\n' </proc/$PPID/cmdline | grep '\.proj$')
    exec setsid sh -c 'echo $$ >build-tree/group; exec dotnet msbuild -nologo -nodeReuse:false "$0"' "$project" \
      >build-tree/log 2>&1)"));
}

const char* start_build() {
  ::CreateDirectoryW(L"build-tree", nullptr);
  ::DeleteFileW(L"build-tree\\group");
  editor.build = ::CreateThread(nullptr, 0, run_msbuild, nullptr, 0, nullptr);
  return editor.build != nullptr ? nullptr : fail_with_last_error("CreateThread");
}

std::string build_log() {
  std::string log(8192, '\0');
  FILE* file = std::fopen("build-tree\\log", "rb");
  if (file == nullptr) return "";
  log.resize(std::fread(log.data(), 1, log.size(), file));
  std::fclose(file);
  return log;
}

// A failed build keeps the old code.
const char* poll_build() {
  if (::WaitForSingleObject(editor.build, 0) == WAIT_TIMEOUT) return SWG_PENDING;
  DWORD status = 1;
  ::GetExitCodeThread(editor.build, &status);
  ::CloseHandle(std::exchange(editor.build, nullptr));
  return status == 0 ? reload("build-tree\\output\\specimen.dll") : fail("the build failed\n" + build_log());
}

void end_build() {
  do {
    swg_run_on_linux("kill -TERM -$(cat build-tree/group)");
  } while (::WaitForSingleObject(editor.build, 100) == WAIT_TIMEOUT);
  ::CloseHandle(std::exchange(editor.build, nullptr));
}

void stop() {
  if (editor.build != nullptr) end_build();
  unload(true);
  editor.saved.clear();
  delete_copies_before(editor.version + 1);
}

}  // namespace

int main() {
  swg_subject subject{reload, reload, step, stop};
  if (swg_run_on_linux("command -v dotnet >/dev/null") == 0) {
    subject.start_build = start_build;
    subject.poll_build = poll_build;
  }
  return swg_serve(&subject);
}
