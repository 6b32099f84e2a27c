// What the rest of this folder tells the recorder of crashes.
#pragma once

#include "win32.hpp"

namespace swapgate::os {

// Starts a thread that reads the id of another from the pipe, records where that one is, and ends the process.
void serve_abort_requests(NativeHandle pipe);

// The loader swallows a crash in DllMain, and so in a static constructor or destructor. While one of these lives, a
// process that records crashes ends with such a crash on this thread.
class InsideLoader {
 public:
  InsideLoader() noexcept;
  InsideLoader(const InsideLoader&) = delete;
  InsideLoader& operator=(const InsideLoader&) = delete;
  ~InsideLoader();

  // The loader swallows a C++ exception too, but nothing tells whether that will be caught before. So these two say
  // what became of it: a load has failed, or this library is about to be unloaded.
  static void note_failed_load() noexcept;
  void watch_detach(HMODULE library) noexcept;

 private:
  HMODULE watched_ = nullptr;
};

}  // namespace swapgate::os
