#include "reloader/requests.hpp"

#include "support/text.hpp"

namespace swapgate::control {

void obey(Reloader& reloader, const Message& request, Reloader::Done done) {
  switch (request.kind) {
    case Kind::start: return reloader.activate(file_in(request), Origin::fresh, std::move(done));
    case Kind::recover: return reloader.activate(file_in(request), Origin::recovery, std::move(done));
    case Kind::rehearse: return reloader.activate(file_in(request), Origin::rehearsal, std::move(done));
    case Kind::swap: return reloader.activate(file_in(request), Origin::swap, std::move(done));
    case Kind::checkpoint:
      if (request.step == Step::rehearse) return reloader.checkpoint_before_swap(std::move(done));
      return reloader.checkpoint(std::move(done));
    case Kind::step: return reloader.step(request.count, std::move(done));
    case Kind::pause: return reloader.set_playing(false, std::move(done));
    case Kind::resume: return reloader.set_playing(true, std::move(done));
    case Kind::ask: {
      std::string_view text = request.text;
      std::string extension(take_word(text));
      return reloader.ask(std::move(extension), std::string(text), std::move(done));
    }
    case Kind::stop: return reloader.stop();
    case Kind::done:
    case Kind::notice:
    case Kind::failing: return;  // These go the other way.
  }
}

ModuleFile file_in(const Message& request) {
  return {.path = os::path_of(request.text),
          .generation = request.generation,
          .may_start_threads = request.may_start_threads,
          .may_create_thread_keys = request.may_create_thread_keys,
          .last_step = request.step,
          .will_play = request.kind != Kind::rehearse};
}

Message answer_to(std::uint64_t ticket, const Outcome& outcome) {
  return {
      .ticket = ticket, .verdict = outcome.verdict, .step = outcome.step, .code = outcome.code, .text = outcome.cause};
}

Message message_of(const Notice& notice) {
  return {.kind = Kind::notice,
          .generation = notice.generation,
          .topic = notice.topic,
          .reason = notice.reason,
          .text = notice.text};
}

}  // namespace swapgate::control
