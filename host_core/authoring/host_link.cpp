#include "host_link.hpp"

#include "support/os/process.hpp"

namespace swapgate {

void HostLink::request(const std::function<Ticket(Supervisor&)>& send, Done done) {
  if (!done) done = [](const Outcome&) {};
  if (!supervisor_) {
    auto made = Supervisor::create(options_);
    if (!made) return done(refusal(Step::verify, made.error()));
    supervisor_.emplace(std::move(*made));
  }
  callbacks_[send(*supervisor_)] = std::move(done);
}

void HostLink::ask(std::string_view extension, const std::string& text, Done done) {
  if (has_host())
    return request([&](Supervisor& supervisor) { return supervisor.ask(extension, text); }, std::move(done));
  if (done) done(refusal(Step::frame, Failure::nothing_running, "nothing is running"));
}

void HostLink::wait(std::chrono::milliseconds timeout, const std::vector<Waitable>& also,
                    const std::function<void(Event)>& on_event) {
  if (!supervisor_) {
    os::WaitSet waits;
    for (const Waitable waitable : also) waits.add(static_cast<os::Handle>(waitable));
    waits.wait(timeout);
    return;
  }
  for (Event& event : supervisor_->wait(timeout, also)) {
    if (const auto* answer = std::get_if<Answer>(&event)) {
      callbacks_.extract(answer->ticket).mapped()(answer->outcome);
    } else {
      on_event(std::move(event));
    }
  }
}

}  // namespace swapgate
