#pragma once

#include <map>

#include "results/causes.hpp"

namespace swapgate::harness {

// For the causes whose usual cure speaks of what only Linux has.
inline std::map<Cause, std::string_view> windows_cures() {
  using enum Cause;
  return {
      {old_code_runs,
       "LoadLibrary returns a DLL that is still loaded under that path. Load each build under a new name, and call "
       "GetProcAddress again."},
      {change_missed, "Compare the file's content, or the GUID by which it names its PDB."},
      {partial_file,
       "Copy the file to a private name, check that the copy reaches the end of its last section and of its symbol "
       "table, and load the copy."},
      {unfit_library, "Check the file's machine, type, exports and ABI version before LoadLibrary runs its DllMain."},
      {crash_untried,
       "Load, start, stop and free each candidate in a child process first, and refuse it if that dies."},
      {crash_in_loader,
       "Load and free each candidate in a child process first. The loader swallows a crash in DllMain, and leaves the "
       "DLL's work half done."},
      {unloaded_in_use,
       "Have the module join its threads, free its FLS indices and remove its exception handlers first; or keep the "
       "DLL loaded and give a `resident` notice."},
      {reload_fails, "Read the subject's log in the failure's folder; the defect is in the reloader or its adapter."},
      {hang_untried, "Try each candidate in a child process with a deadline, and refuse it if the time runs out."},
      {build_hangs, "Give the build a deadline, and end all its processes when that has passed, as a job object does."},
      {image_stays,
       "Free each retired DLL. If GetModuleHandle still finds it, as when it is pinned, give a `resident` notice."},
      {files_left,
       "Delete each copy of DLL and PDB once the DLL is freed, the last one too. Clear its read-only attribute first."},
      {descriptors_leak, "Close each handle that a reload opens, also when it fails."},
      {threads_leak, "Wait for each thread and free each TLS or FLS index that a reload makes, also when it fails."},
      {memory_leak, "Free what a reload allocates or maps, also when it fails."},
      {processes_left, "Put each child into a job object that kills on close, and end the build at a stop."},
      {module_leak,
       "Compare threads and handles before a DLL is loaded and after it is freed, and give a `leak` notice."},
  };
}

}  // namespace swapgate::harness
