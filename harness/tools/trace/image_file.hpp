// A file that a traced process has mapped, as it was then.
#pragma once

#include <set>

#include "debug_info/debug_info.hpp"
#include "tools/inspect/library_file.hpp"

namespace swapgate::harness {

// Reads the facts and the debug info of one file when they are first needed.
class ImageFile {
 public:
  // `shown` is its path for people, and `source` where it can be read. With no source, only the path is known.
  ImageFile(Path shown, Path source);
  // A copy outlasts a rebuild. It is made in a new folder, which goes with it. Throws if it cannot be made.
  static std::shared_ptr<const ImageFile> copy_of(const Path& shown, const Path& source, const Path& folder);
  ImageFile(const ImageFile&) = delete;
  ImageFile& operator=(const ImageFile&) = delete;
  ~ImageFile();

  [[nodiscard]] const Path& path() const { return shown_; }
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const Path& readable() const { return readable_; }
  [[nodiscard]] bool is_of_the_system() const { return is_of_the_system_; }
  // Null if it is no whole ELF file.
  [[nodiscard]] const LibraryFile* library() const;
  // Only of one that has a library.
  [[nodiscard]] const DebugInfo& debug() const;
  // Null if no variable with a name has that offset in the file's thread-local block.
  [[nodiscard]] const DefinedSymbol* thread_variable_at(std::uint64_t offset) const;
  // Without those that a compiler adds to every library.
  [[nodiscard]] const std::set<std::string_view>& own_functions() const;

  mutable std::optional<bool> exports_a_runtime_slot;  // For runtime_slots.cpp to remember.

 private:
  Path shown_;
  std::string name_;
  Path readable_;
  bool is_of_the_system_;
  Path own_folder_;
  mutable std::optional<std::unique_ptr<LibraryFile>> library_;
  mutable std::optional<DebugInfo> debug_;
  mutable std::optional<std::set<std::string_view>> own_functions_;
};

// One load of a file.
struct Mapped {
  std::shared_ptr<const ImageFile> file;
  std::uint64_t bias = 0;
  os::AddressRange range;
  std::string label;  // "game.so (generation 2)"

  // Null if there is no file, or it cannot be read.
  [[nodiscard]] const ImageFacts* facts() const;
  [[nodiscard]] std::string file_name() const { return file ? file->name() : ""; }
};

// An address, which keeps its meaning after the process or the image has gone.
struct Spot {
  Mapped image;  // With no file if it is in none.
  std::uint64_t address = 0;

  // Null if it has no name.
  [[nodiscard]] const DefinedSymbol* defined_symbol() const;
  // "tick", or "table+0x10"; empty if it has no name.
  [[nodiscard]] std::string symbol() const;
  // With no offset and no generation, so that a baseline outlasts a rebuild.
  [[nodiscard]] std::string name() const;
  // The user's own line, where there is one among the inlined calls.
  [[nodiscard]] reports::SourceLine source() const;
  // "tick at game.cpp:3 in game.so (generation 2)". A string literal is shown by its text.
  [[nodiscard]] std::string describe() const;
  // The C library, the loader, a sanitizer or an agent.
  [[nodiscard]] bool is_in_runtime() const;
  [[nodiscard]] bool is_in_loader() const { return image.file_name().starts_with("ld-linux"); }
  // Neither in a runtime, nor in a file of the system, nor in a standard library's template.
  [[nodiscard]] bool is_users() const;
};

using Stack = std::vector<Spot>;
// Numbered lines, without the loader's and the agent's frames. Of a run of frames in standard headers it has the first.
std::string describe(const Stack& stack);
reports::SourceLine own_line_in(const Stack& stack);
// The innermost frame in the range, or null.
const Spot* frame_in(const Stack& stack, os::AddressRange range);

}  // namespace swapgate::harness
