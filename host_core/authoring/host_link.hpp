#pragma once

#include <map>

#include <functional>

#include "support/attempt.hpp"
#include "support/os/file.hpp"
#include "swapgate/supervisor.hpp"

namespace swapgate {

using Done = std::function<void(const Outcome&)>;

// A supervisor whose answers go to callbacks. It is made at the first request, so that opening a project touches
// nothing.
class HostLink {
 public:
  explicit HostLink(SupervisorOptions options) : options_(std::move(options)) {}

  void request(const std::function<Ticket(Supervisor&)>& send, Done done = nullptr);
  void ask(std::string_view extension, const std::string& text, Done done = nullptr);
  // Calls the callbacks that are due, and passes on the other events, all in their order.
  void wait(std::chrono::milliseconds timeout, const std::vector<Waitable>& also,
            const std::function<void(Event)>& on_event);

  [[nodiscard]] Supervisor* supervisor() { return supervisor_ ? &*supervisor_ : nullptr; }
  [[nodiscard]] bool has_host() const { return supervisor_ && supervisor_->host_process(); }
  [[nodiscard]] bool is_waiting() const { return !callbacks_.empty(); }

 private:
  SupervisorOptions options_;
  std::optional<Supervisor> supervisor_;
  std::map<Ticket, Done> callbacks_;
};

}  // namespace swapgate
