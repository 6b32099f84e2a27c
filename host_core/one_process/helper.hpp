// The helper is a supervisor whose live host is its own parent, the engine. It is a copy of the engine's process from
// the moment of the open, and so are the rehearsals that it forks: they have the engine's tables, and never reach
// `main`.
#pragma once

#include "reloader/control.hpp"
#include "runtime/blackboard.hpp"
#include "swapgate/host.hpp"
#include "swapgate/identity.h"

namespace swapgate::one_process {

struct HelperOptions {
  SupervisorOptions supervisor;  // It has a build, if only one with no command.
  HostOptions rehearsal;
  swg_identity identity{};
  bool only_on_request = false;
  bool resumes = false;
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

// Its whole life. It takes the channel for orders, the control channel and the blackboard's parts as passed handles.
int run_helper(const HelperOptions& options);

}  // namespace swapgate::one_process
