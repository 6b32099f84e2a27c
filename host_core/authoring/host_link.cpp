#include "host_link.hpp"

#include "swapgate/os/process.hpp"

namespace swapgate {

void HostLink::request(const std::function<Ticket(Supervisor&)>& send, Done done) {
  if (!done) done = [](const Outcome&) {};
  if (!supervisor_) {
    auto made = Supervisor::create(options_);
    if (!made) return done({Verdict::refused, Step::verify, made.error().message});
    supervisor_.emplace(std::move(*made));
  }
  callbacks_[send(*supervisor_)] = std::move(done);
}

void HostLink::ask(std::string_view extension, const std::string& text, Done done) {
  if (has_host())
    return request([&](Supervisor& supervisor) { return supervisor.ask(extension, text); }, std::move(done));
  if (done) done({Verdict::refused, Step::frame, "nothing is running"});
}

void HostLink::wait(std::chrono::milliseconds timeout, const std::vector<int>& also,
                    const std::function<void(Event)>& on_event) {
  if (!supervisor_) os::wait_readable(also, timeout);
  for (Event& event : supervisor_ ? supervisor_->wait(timeout, also) : std::vector<Event>()) {
    if (const auto* answer = std::get_if<Answer>(&event)) {
      callbacks_.extract(answer->ticket).mapped()(answer->outcome);
    } else {
      on_event(std::move(event));
    }
  }
}

}  // namespace swapgate
