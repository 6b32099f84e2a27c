// The helper is a supervisor whose live host is its own parent, the engine. It is a copy of the engine's process, and
// so are the rehearsals that it starts: they have the engine's code, and never reach `main`.
#pragma once

#include "reloader/control.hpp"
#include "runtime/blackboard.hpp"
#include "swapgate/identity.h"

namespace swapgate::one_process {

// All that it knows of the engine.
struct HelperOptions {
  os::Path work_folder;
  os::Path library;
  std::vector<std::string> build_command;
  std::vector<os::Path> sources;
  std::chrono::milliseconds build_deadline = BuildOptions().deadline;
  // It binds no live frame, and the next save waits for a rehearsal that hangs.
  std::chrono::milliseconds hang_deadline = std::chrono::seconds(10);
  // Only a new process frees resident images, which costs more here than under a supervisor.
  PlaySettings settings{.resident_image_cap = 256};
  std::string rehearsal_brief;
  swg_identity identity{};
  bool only_on_request = false;
  bool resumes = false;

  void pack_with(auto& packer) {
    packer(work_folder, library, build_command, sources, build_deadline, hang_deadline, settings, rehearsal_brief,
           identity, only_on_request, resumes);
  }
  [[nodiscard]] BuildOptions build() const;
  [[nodiscard]] SupervisorOptions supervisor() const;
};

// Besides a host's control channel, the two share one for the engine's orders. An order is a message of the kind `ask`,
// whose text is a verb and perhaps a path.
namespace verbs {
inline constexpr std::string_view begin = "begin";  // The engine has reached its loop.
inline constexpr std::string_view reload = "reload";
inline constexpr std::string_view restart = "restart";
inline constexpr std::string_view stop = "stop";
inline constexpr std::string_view cancel = "cancel";
inline constexpr std::string_view quit = "quit";
}  // namespace verbs

// The helper answers there with notices, and with `done` messages whose count is a swg_event_kind. The first says
// whether it could start. One with this count has a piece of a long text, which goes on in the next.
inline constexpr std::uint64_t piece_of_text = 0;

// Its whole life. The brief is its options, packed. It takes the channel for orders, the control channel and the
// blackboard's parts as passed handles.
int run_helper(std::string_view brief);

}  // namespace swapgate::one_process
