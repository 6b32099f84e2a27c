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
  void swap_for_itself() override { reload(module_); }
  // Returns the microseconds for which the subject could run no frame: none, if it can do something meanwhile.
  double time_swap(const std::function<void()>& meanwhile);
  [[nodiscard]] bool has_swapped() override;
  // A subject that watches its file is only given the file.
  void reload(const Artifact& module);
  std::string_view dump() override;
  [[nodiscard]] std::uint64_t digest_of_dump(std::string_view dump) const override;
  [[nodiscard]] std::optional<Difference> compare_dumps(std::string_view expected, std::string_view actual,
                                                        const Tolerance& tolerance) const override;
  std::vector<std::string> take_output() override;
  [[nodiscard]] std::vector<int> processes() const override;

 private:
  using Images = std::map<std::string, std::int64_t>;  // With the time of the file, or 0.

  Path deliver(const Artifact& module);
  [[nodiscard]] Images mapped_images() const;
  void ask(std::string_view verb, const std::string& argument);
  std::uint64_t send(std::string_view verb, const std::string& argument);
  void await(std::string_view verb, std::uint64_t tag);
  void wait_until(const std::function<bool()>& is_over);

  const Subject& subject_;
  const Artifact& module_;
  GameOutput output_;
  Deliverer deliverer_;
  Adapter adapter_;
  std::uint64_t last_tag_ = 0;
  std::map<std::uint64_t, Answered> answers_;  // Until they are awaited.
  Images images_before_swap_;
  Path delivered_;
  std::string dump_;
  std::optional<bool> flushes_;  // Known from its first output.
};

}  // namespace swapgate::harness
