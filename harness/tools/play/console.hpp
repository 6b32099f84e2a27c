#pragma once

#include <functional>
#include <span>

#include "swapgate/editor.hpp"

namespace swapgate::harness {

// Turns lines into an editor's requests, and its events into lines.
class Console {
 public:
  using Words = std::vector<std::string>;

  explicit Console(Editor& editor) : editor_(editor) {}

  void obey(const std::string& line);
  void show(const Event& event);
  // For the word that follows these.
  [[nodiscard]] Words completions(const Words& before) const;

  [[nodiscard]] bool is_busy() const { return !open_.empty(); }
  [[nodiscard]] bool has_quit() const { return has_quit_; }
  // Whether any command was refused.
  [[nodiscard]] bool has_failed() const { return has_failed_; }

 private:
  struct Command {
    std::string_view name;
    std::string_view arguments;
    std::size_t least = 0;  // How many arguments it takes.
    std::size_t most = 0;
    std::string_view about;
    void (*run)(Console&, const Words&);
  };
  static std::span<const Command> commands();

  // Without `then`, the answer is shown only if it is a refusal.
  void await(Ticket ticket, std::function<void()> then = nullptr);
  void await_reload(Ticket ticket);
  void conclude(const Result<>& result, std::string_view success);
  void refuse(const std::string& cause);
  void set(const Words& words);
  void list(const Words& names);
  void open(const Words& words);
  void quit(const Words& words);
  void show_status() const;
  static void show_help();

  Editor& editor_;
  std::map<Ticket, std::function<void(const Outcome&)>> open_;
  bool has_quit_ = false;
  bool has_failed_ = false;
};

}  // namespace swapgate::harness
