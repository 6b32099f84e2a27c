#pragma once

#include <chrono>
#include <string>
#include <vector>

namespace swapgate::harness {

// How the user has described an unmodified engine. An empty text is an option that was not given.
struct EngineOptions {
  std::string module;
  std::string next;
  std::string reload_signal;
  std::string reload_input;
  std::string reload_command;
  std::string exercise_input;
  std::string exercise_command;
  std::string reload_timeout;
  std::vector<std::string> command;

  [[nodiscard]] bool is_given() const { return !module.empty(); }
  // Whether the engine is told where the module is, so that the user's own file need not be touched.
  [[nodiscard]] bool has_private_path() const;
  [[nodiscard]] bool has_trigger() const;
  [[nodiscard]] bool has_exercise() const;
  // These two are 0 if not given, and throw if they cannot be read.
  [[nodiscard]] int signal_number() const;
  [[nodiscard]] std::chrono::milliseconds timeout() const;
  // As they are typed, for a replay.
  [[nodiscard]] std::vector<std::string> arguments() const;
};

// One of those texts, and its option.
struct EngineOption {
  const char* name;
  const char* kind;
  std::string EngineOptions::* value;
  const char* about;
};

const std::vector<EngineOption>& engine_option_rows();

}  // namespace swapgate::harness
