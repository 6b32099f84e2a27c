// A recorded session is a text file:
//
//   swapgate-session 1
//   frame NUMBER        What follows was asked in that frame; 0 is the start. It ends all from that frame on that
//                       stands before it, as after a restart or a recovery.
//   reply HEX NAME      HEX is "-" for no bytes.
#pragma once

#include <map>

#include "support/os/file.hpp"

namespace swapgate {

// Each names a file to a host.
inline constexpr const char* record_variable = "SWAPGATE_RECORD";
inline constexpr const char* replay_variable = "SWAPGATE_REPLAY";

// What a file holds.
struct Recording {
  struct Reply {
    std::uint64_t frame = 0;
    std::string bytes;
  };

  std::uint64_t frames = 0;
  std::map<std::string, std::vector<Reply>, std::less<>> replies;  // By name, in the order in which they were given.

  [[nodiscard]] std::size_t count_replies(std::uint64_t last_frame) const;
};

Result<Recording> read_recording(const os::Path& file);
// Makes an empty one, but over no file of another kind. Returns what a host needs in its environment to fill it.
Result<std::string> begin_recording(const os::Path& file);

std::string frame_line(std::uint64_t frame);
// The name as a file has it.
std::string recorded_name(std::string_view name);
std::string reply_line(std::string_view name, std::string_view bytes);

}  // namespace swapgate
