// A file that a traced process has mapped, as it was then.
#pragma once

#include "debug_info/debug_info.hpp"
#include "tools/inspect/library_file.hpp"

namespace swapgate::harness {

// Reads the facts and the debug info of one file when they are first needed.
class ImageFile {
 public:
  enum class Keeping : std::uint8_t { in_place, as_copy };

  // `shown` is its path for people, and `source` where it can be read now. A copy outlasts a rebuild.
  ImageFile(Path shown, const Path& source, Keeping keeping);

  [[nodiscard]] const Path& path() const { return shown_; }
  [[nodiscard]] const Path& readable() const { return readable_; }
  // Null if it is no whole ELF file.
  [[nodiscard]] const LibraryFile* library() const;
  [[nodiscard]] const DebugInfo& debug() const;

 private:
  Path shown_;
  std::optional<TemporaryFolder> folder_;
  Path readable_;
  mutable std::optional<std::unique_ptr<LibraryFile>> library_;
  mutable std::optional<DebugInfo> debug_;
};

bool is_system_library(const Path& path);

// One load of a file.
struct Mapped {
  std::shared_ptr<const ImageFile> file;
  std::uint64_t bias = 0;
  os::AddressRange range;
  std::string label;  // "game.so (generation 2)"
};

// An address, which keeps its meaning after the process or the image has gone.
struct Spot {
  Mapped image;  // With no file if it is in none.
  std::uint64_t address = 0;

  // "tick", or "table+0x10"; empty if it has no name.
  [[nodiscard]] std::string symbol() const;
  // The user's own line, where there is one among the inlined calls.
  [[nodiscard]] reports::SourceLine source() const;
  // "tick at game.cpp:3 in game.so (generation 2)"
  [[nodiscard]] std::string describe() const;
  [[nodiscard]] bool is_in_runtime() const;
};

using Stack = std::vector<Spot>;
// Numbered lines, from the first frame that is not the loader's or the agent's.
std::string describe(const Stack& stack);
reports::SourceLine own_line_in(const Stack& stack);

}  // namespace swapgate::harness
