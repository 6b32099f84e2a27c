// The result of one step of a reload.
#pragma once

#include "swapgate/outcome.hpp"

namespace swapgate {

// A value, or the outcome that says why there is none.
template <class T = void>
using Attempt = tl::expected<T, Outcome>;

template <class... Parts>
Outcome refusal(Step step, Failure code, const Parts&... cause) {
  return {.verdict = Verdict::refused, .step = step, .cause = concat(cause...), .code = code};
}

inline Outcome refusal(Step step, const Error& error) { return refusal(step, error.code, error.message); }

// The same, as a failed attempt.
template <class... Arguments>
tl::unexpected<Outcome> refuse(Step step, const Arguments&... arguments) {
  return tl::unexpected(refusal(step, arguments...));
}

template <class... Arguments>
tl::unexpected<Outcome> require_restart(Step step, const Arguments&... arguments) {
  Outcome outcome = refusal(step, arguments...);
  outcome.verdict = Verdict::restart_required;
  return tl::unexpected(std::move(outcome));
}

inline Outcome cancellation(Step step, std::string cause) {
  return {.verdict = Verdict::cancelled, .step = step, .cause = std::move(cause), .code = Failure::called_off};
}

inline Outcome end_of_dry_run(Step step) { return refusal(step, Failure::dry_run_ended, "the dry run ends here"); }

// What keeps an image mapped, in words. Empty for any other reason.
std::string_view explain_residence(Reason reason);

}  // namespace swapgate
