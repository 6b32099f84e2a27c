// A module of any ABI, under a subject that can dump its state.
#pragma once

#include <functional>

#include "subjects/adapter.hpp"
#include "subjects/delivery.hpp"
#include "tools/game/game.hpp"

namespace swapgate::harness {

class SubjectGame : public Game {
 public:
  // It is a tool error if the subject lacks the optional verb that the caller needs.
  SubjectGame(const Subject& subject, const Artifact& module, const std::string& needed_verb = "");
  ~SubjectGame() override;

  void step(std::uint64_t frames) override { ask("step", std::to_string(frames)); }
  void swap_for_itself() override { time_swap(nullptr); }
  // Returns the microseconds for which the subject could run no frame: none, if it can do something meanwhile.
  double time_swap(const std::function<void()>& meanwhile);
  [[nodiscard]] bool has_swapped() override;
  [[nodiscard]] std::string dump() override;
  [[nodiscard]] Fields fields_in(const std::string& dump) const override;
  [[nodiscard]] std::vector<int> processes() const override;

 private:
  void ask(std::string_view verb, const std::string& argument);
  std::uint64_t send(std::string_view verb, const std::string& argument);
  void await(std::string_view verb, std::uint64_t tag);
  void wait_until(const std::function<bool()>& is_over);

  const Subject& subject_;
  const Artifact& module_;
  TemporaryFolder folder_;
  Deliverer deliverer_;
  Adapter adapter_;
  std::uint64_t last_tag_ = 0;
  std::map<std::uint64_t, Answered> answers_;  // Until they are awaited.
  std::set<std::string> images_before_swap_;
};

}  // namespace swapgate::harness
