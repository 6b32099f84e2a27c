#pragma once

#include <optional>

#include "subjects/subject.hpp"

namespace swapgate::harness {

struct Artifact;

// The subject, or a debugger on its behalf, holds a file that a build must write.
struct OutputLocked : std::exception {
  explicit OutputLocked(Path locked) : file(std::move(locked)) {}

  Path file;
};

// Writes a module's files as a build would. This one is for Linux, where nothing is ever locked.
class OutputWriter {
 public:
  OutputWriter() = default;
  OutputWriter(const OutputWriter&) = delete;
  OutputWriter& operator=(const OutputWriter&) = delete;
  virtual ~OutputWriter() = default;

  // Where the symbols of this module go.
  [[nodiscard]] virtual Path symbols_of(const Path& module) const;
  // The module's bytes as a linker would write them to that place.
  [[nodiscard]] virtual std::string bytes_at(const Path& module, const Artifact& artifact) const;
  // The path as the subject spells it.
  [[nodiscard]] virtual std::string spell(const Path& file) const { return file; }
  // These two may throw OutputLocked.
  virtual void write(const Path& file, std::string_view bytes, Delivery way, std::optional<std::int64_t> modified_ns);
  virtual void remove(const Path& file) { fs::remove(file); }

  // The rest serves only scenarios for Windows.

  // Makes it read-only, until it is written again.
  virtual void protect(const Path&) {}
  // Keeps it open as a linker does, for itself alone.
  virtual void hold(const Path&) {}
  // Opens the symbols of a loaded module as a debugger does. Returns whether it has found them.
  virtual bool hold_symbols_of(const Path&) { return false; }
  virtual void let_go() {}
};

}  // namespace swapgate::harness
