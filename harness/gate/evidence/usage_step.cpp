#include "gate/evidence/usage_step.hpp"

namespace swapgate::harness {
namespace {

std::size_t growth(std::size_t before, std::size_t after) { return std::max(before, after) - before; }

// Each attempt that lies alone between two settled looks at one host, with what the host gained over it.
std::vector<UsageStep> steps_in(const Play& play) {
  std::vector<UsageStep> steps;
  const Sampled* before = nullptr;
  Position looked_at = 0;
  for (const auto& [position, sample] : play.all<Sampled>()) {
    if (sample.moment != Sampled::Moment::settled || sample.host_usage.threads == 0) continue;
    std::vector<const Request*> attempts;
    for (const auto& request : play.all<Requested>({.begin = looked_at, .end = position})) {
      if (request.what.generation != 0) attempts.push_back(&play.request(request.what.tag));
    }
    if (before != nullptr && before->host == sample.host && attempts.size() == 1) {
      const Usage& earlier = before->host_usage;
      steps.push_back({.attempt = attempts.front(),
                       .threads = growth(earlier.threads, sample.host_usage.threads),
                       .descriptors = growth(total_of(earlier.descriptors), total_of(sample.host_usage.descriptors))});
    }
    before = &sample;
    looked_at = position;
  }
  return steps;
}

bool is_ordinary(const Scenario& scenario, const Request& attempt) {
  const GenerationPlan& plan = scenario.generation(attempt.generation);
  return attempt.succeeded() && attempt.verb == Verb::reload && plan.traits.empty() && !plan.fault &&
         plan.schema == scenario.generation(1).schema;
}

bool is_repeat_of(const UsageStep& first, const Request& later) {
  const Request& attempt = *first.attempt;
  if (later.ending != attempt.ending || later.verb != attempt.verb) return false;
  return first.is_ordinary || (later.generation == attempt.generation && later.is_cut_short == attempt.is_cut_short);
}

}  // namespace

std::optional<UsageStep> first_usage_step(const Scenario& scenario, const Play& play) {
  std::optional<UsageStep> first;
  for (const UsageStep& step : steps_in(play)) {
    const bool grew = step.threads + step.descriptors > 0;
    if (first && is_repeat_of(*first, *step.attempt)) {
      first->was_repeated = true;
      first->grew_again |= grew;
    }
    if (first || !grew) continue;
    first = step;
    first->is_ordinary = is_ordinary(scenario, *step.attempt);
  }
  return first;
}

}  // namespace swapgate::harness
