// Makes generations out of the user's own library. Nothing is compiled.
#pragma once

#include <optional>
#include <set>

#include "subjects/engine/options.hpp"
#include "system/files.hpp"

namespace swapgate::harness {

// What makes one generation's file distinct: a sign, a mark of the engine's run, and a serial number.
using GenerationStamp = std::uint64_t;

// One that no other run has. The next ones count up from it.
GenerationStamp first_stamp_of_a_run();
bool are_of_one_run(GenerationStamp one, GenerationStamp other);
// 0 unless the bytes are the start of a generation.
GenerationStamp stamp_in(std::string_view bytes);

// How a generation differs from the library, in the words of a scenario. An empty text means that it does not.
struct Alteration {
  bool is_next_build = false;
  std::string trait;
  std::string fault;
  std::string place;  // Of the fault: "constructor", or "entry" for the engine's first call.

  // Whether there is a way to make this of a binary, if it has room.
  [[nodiscard]] bool is_known() const;
  static std::vector<Alteration> all_known();
};

// The user's library, and the second build if there is one.
class UserLibrary {
 public:
  // `readable` is where the module is now. Throws if a file is no library that can be watched.
  UserLibrary(const EngineOptions& options, const Path& readable);

  // Nothing, if this library gives no room for that.
  [[nodiscard]] std::optional<std::string> generation(GenerationStamp stamp, const Alteration& alteration) const;
  [[nodiscard]] bool has_next_build() const { return !next_.empty(); }
  [[nodiscard]] const std::string& bytes() const { return bytes_; }
  // The folders that it finds other libraries in by its own place, which a private path would lose.
  [[nodiscard]] const std::string& neighbours() const { return neighbours_; }
  // An address at which the engine has been seen to enter the first build.
  void note_entry(std::uint64_t address) { entries_.insert(address); }

 private:
  std::string bytes_;
  std::string next_;
  std::string neighbours_;
  std::set<std::uint64_t> entries_;
};

}  // namespace swapgate::harness
