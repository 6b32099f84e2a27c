#pragma once

#include <functional>
#include <set>

#include "subjects/protocol.hpp"
#include "support/os/process.hpp"
#include "system/line_buffer.hpp"

namespace swapgate::harness {

// A subject's running adapter, and the harness's end of its protocol. Every command talks to one through this.
class Adapter {
 public:
  // What a wait does besides listening.
  struct Waiting {
    std::function<bool()> is_over;                     // Takes in what has happened, also from `receive`.
    std::function<void()> look_for_hang;               // Called a few times a second. It throws if there is one.
    std::function<void(os::WaitSet&)> watch_the_rest;  // Optional.
  };

  // Throws if it cannot be started.
  explicit Adapter(os::Command command) : Adapter(std::move(command), open_channel()) {}

  // One that has died shows as that a moment later, so this cannot fail.
  void send(std::uint64_t tag, std::string_view verb, const std::string& argument);
  // Its new lines. Throws if one breaks the protocol.
  std::vector<SubjectLine> receive();
  // Ends the protocol, which asks it to exit.
  void hang_up() { channel_ = {}; }
  // Returns how it ended, if that came before the wait was over.
  std::optional<os::Exit> wait(const Waiting& waiting);
  void watch_in(os::WaitSet& waits) const;

  [[nodiscard]] int process_id() const { return process_.id(); }
  std::optional<os::Exit> poll_exit() { return process_.poll(); }
  // The optional verbs of its hello. None until it has said that.
  [[nodiscard]] const std::optional<std::set<std::string>>& verbs() const { return verbs_; }
  [[nodiscard]] bool offers(const std::string& verb) const { return verbs_ && verbs_->contains(verb); }

 private:
  static os::Ends open_channel();
  Adapter(os::Command command, os::Ends channel);
  void note_hello(const Noticed& hello);

  os::Child process_;
  os::OwnedHandle channel_;
  LineBuffer lines_;
  std::optional<std::set<std::string>> verbs_;
};

}  // namespace swapgate::harness
