// Between the messages of a supervisor and the calls of a reloader.
#pragma once

#include "reloader/control.hpp"
#include "reloader/reloader.hpp"

namespace swapgate::control {

// A stop has no answer, so `done` is then not called.
void obey(Reloader& reloader, const Message& request, Reloader::Done done);
// Of a start, a recovery, a rehearsal or a swap.
ModuleFile file_in(const Message& request);

Message answer_to(std::uint64_t ticket, const Outcome& outcome);
Message message_of(const Notice& notice);

}  // namespace swapgate::control
