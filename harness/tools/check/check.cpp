#include "tools/check/check.hpp"

#include "system/text.hpp"
#include "targets/linux/processes.hpp"
#include "tools/check/parts.hpp"
#include "tools/check/rules.hpp"
#include "tools/game/subject_game.hpp"

namespace swapgate::harness {
namespace {

// False if that part could not be played to its end.
bool attempt(Review& review, const std::string& part, const std::string& rule, const std::function<void()>& play) {
  try {
    play();
    return true;
  } catch (const GameFailed& failure) {
    review.error(part + "/failure", {.rule = rule, .message = failure.what(), .source = source_in(failure.what())});
  } catch (const NotDeterministic& difference) {
    review.unchecked(part,
                     concat("the module is not deterministic: runs without a reload differ ", difference.what(),
                            "; keep clocks, addresses and unseeded random numbers out of the state and the calls"));
  }
  return false;
}

std::optional<Reference> check_plain_and_swapped(const GameStarter& start, const Inspected& module,
                                                 std::uint64_t frames, Review& review) {
  std::optional<Reference> reference;
  if (!attempt(review, "play", "plays", [&] { reference.emplace(start, frames); })) return std::nullopt;
  review.checked({"plays"});
  if (reference->count_fields() == 0 && reference->count_calls() == 0) {
    review.unchecked("transparency", "the module shows no state and makes no call, so there is nothing to compare");
    return std::nullopt;
  }
  attempt(review, "transparency", "transparent", [&] { check_transparency(*reference, module, review); });
  return reference;
}

void check_with_subject(const CheckRequest& request, const Inspected& module, Review& review) {
  const Subject subject = find_subject(Installation::of_this_program(), request.subject);
  prepare(subject);
  const Artifact artifact{std::string(module.file.bytes())};
  check_plain_and_swapped([&] { return std::make_unique<SubjectGame>(subject, artifact, "dump"); }, module,
                          request.frames, review);
}

// The stock host takes any SDK, so it cannot tell that the two modules are for different ones.
std::string sdk_change(const ImageFacts& old, const ImageFacts& module) {
  if (!old.identity || !module.identity) return "";
  const auto sdk_of = [](const swg_identity& each) {
    return concat("'", each.sdk_id, "' with layout ", each.sdk_layout);
  };
  if (sdk_of(*old.identity) == sdk_of(*module.identity)) return "";
  return concat("a restart is required: the SDK has changed from ", sdk_of(*old.identity), " to ",
                sdk_of(*module.identity));
}

void warn_of_unseen_services(const SupervisorOptions& options, const Path& module, std::uint64_t frames,
                             Review& review) {
  HostedGame game(options, module);
  game.step(frames);
  const std::vector<std::string> ids = game.journal(Reason::unnoted_extension);
  for (const std::string& id : std::set(ids.begin(), ids.end())) {
    review.warn("service/" + id, {.rule = "transparent",
                                  .message = concat("calls to the service ", id, " are not compared"),
                                  .name = id,
                                  .cure = "call swapgate::note_call in its functions, and set Extension::notes_calls"});
  }
}

void check_with_host(const CheckRequest& request, const Inspected& module, Review& review) {
  const LibraryFile old(request.old_module);
  const Path path = module.file.path();
  if (!module.file.facts().identity) {
    return review.unchecked("play",
                            "the module has no SWG_IDENTITY, so it is not for the host core; give --subject with your "
                            "own reloader, or use `swapgate inspect`");
  }
  const TemporaryFolder folder;
  SupervisorOptions options{.host = request.host, .store = folder.path() / "store", .start_paused = true};
  if (request.host.empty()) options.host = Installation::of_this_program().programs / "swapgate-stock-host";
  options.host_environment = {"SWAPGATE_HEADLESS=1"};
  options.hang_deadline = std::chrono::seconds(20);
  options.settings = {
      .checkpoint_interval_frames = 0, .drain_deadline_ms = 10'000, .resident_image_cap = 64, .keeps_journal = 1};

  const auto reference = check_plain_and_swapped([&] { return std::make_unique<HostedGame>(options, path); }, module,
                                                 request.frames, review);
  if (review.has_result("play/failure")) {
    if (request.host.empty())
      review.note("play/host",
                  {.rule = "plays",
                   .message = "that was on the stock host; a module that needs its engine's services needs --host"});
    return;
  }
  if (reference) {
    attempt(review, "rollback", "rolls-back", [&] {
      warn_of_unseen_services(options, path, request.frames, review);
      check_rollback(*reference, options, path, review);
    });
  }
  if (const std::string change = old.flaw() == nullptr ? sdk_change(old.facts(), module.file.facts()) : "";
      !change.empty()) {
    review.error("upgrade/restart", {.rule = "upgrades", .message = change});
  } else if (old.bytes() != module.file.bytes()) {
    attempt(review, "upgrade", "upgrades", [&] { check_upgrade(options, old.path(), path, request.frames, review); });
  }
  attempt(review, "cleanup", "leak", [&] { check_cleanup(options, module, request.frames, review); });
}

}  // namespace

Review check(CheckRequest request) {
  if (request.new_module.empty()) request.new_module = request.old_module;
  own_descendants();
  Review review(request.new_module, check_rules());
  const LibraryFile file(request.new_module);
  if (const Obstacle* flaw = file.flaw()) {
    review.error("play/failure", {.rule = "plays", .message = flaw->cause, .cure = flaw->cure});
    return review;
  }
  const DebugInfo debug(file.path());
  if (request.subject.empty()) {
    check_with_host(request, {file, debug}, review);
  } else {
    check_with_subject(request, {file, debug}, review);
  }
  return review;
}

}  // namespace swapgate::harness
