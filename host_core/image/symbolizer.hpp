// Names the addresses of a process that is gone.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "support/os/file.hpp"

namespace swapgate {

// Turns an address into a function and a line, from the files that the process had mapped.
class Symbolizer {
 public:
  // `maps` is as a CrashRecord has it.
  static Symbolizer from_maps(std::string maps);
  // One library, loaded at `base`. It is only for the harness, and so for Linux.
  static Symbolizer from_image(const os::Path& file, std::uint64_t base);

  // "function at file:line (image)", with whatever of that is known.
  [[nodiscard]] std::string describe(std::uint64_t address) const;
  [[nodiscard]] bool covers(std::uint64_t address) const;

 private:
  struct Session;

  Symbolizer();

  std::shared_ptr<Session> session_;
};

// The name as it is, if it is not a mangled one.
std::string demangle(const std::string& name);

}  // namespace swapgate
