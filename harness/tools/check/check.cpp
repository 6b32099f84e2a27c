#include "tools/check/check.hpp"

#include <cmath>

#include "reloader/session_file.hpp"
#include "system/text.hpp"
#include "system/tool_error.hpp"
#include "targets/linux/processes.hpp"
#include "tools/check/parts.hpp"
#include "tools/check/rules.hpp"
#include "tools/game/direct_game.hpp"
#include "tools/game/subject_game.hpp"
#include "tools/game/supervised_game.hpp"

namespace swapgate::harness {
namespace {

// False if that part could not be played to its end.
bool attempt(Review& review, const std::string& part, const std::string& rule, const std::function<void()>& play) {
  try {
    play();
    return true;
  } catch (const GameFailed& failure) {
    throw_if_interrupted();
    review.error(part + "/failure", {.rule = rule, .message = failure.what(), .source = source_in(failure.what())});
  } catch (const NotDeterministic& difference) {
    review.unchecked(part,
                     concat("the module is not deterministic: runs without a reload differ ", difference.what(),
                            "; keep clocks, addresses and unseeded random numbers out of the state and the calls, or "
                            "record them in a session"));
  }
  return false;
}

std::optional<Reference> check_plain_and_swapped(const GameStarter& start, const GameStarter& start_in_full,
                                                 const Playing& playing, const Inspected& module, Review& review) {
  std::optional<Reference> reference;
  if (!attempt(review, "play", "plays", [&] { reference.emplace(start, playing); })) return std::nullopt;
  review.checked({"plays"});
  attempt(review, "transparency", "transparent",
          [&] { check_transparency(*reference, start_in_full, module, review); });
  return reference;
}

void check_with_subject(const CheckRequest& request, const Playing& playing, const Inspected& module, Review& review) {
  const Artifact old{read_bytes(request.old_module)};
  const Artifact artifact{std::string(module.file.bytes())};
  const Subject subject = find_linux_subject(Installation::of_this_program(), request.subject);
  prepare(subject);
  const GameStarter start = [&] { return std::make_unique<SubjectGame>(subject, artifact, "dump"); };
  check_plain_and_swapped(start, start, playing, module, review);
  if (old.bytes != artifact.bytes && !review.has_result("play/failure"))
    attempt(review, "upgrade", "upgrades", [&] { check_upgrade_under(subject, playing, old, artifact, review); });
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

void warn_of_unseen_services(const HostedGame& game, Review& review) {
  const std::vector<std::string> ids = game.journal(Reason::unnoted_extension);
  for (const std::string& id : std::set(ids.begin(), ids.end())) {
    review.warn("service/" + id, {.rule = "transparent",
                                  .message = concat("calls to the service ", id, " are not compared"),
                                  .name = id,
                                  .cure = "call swapgate::note_call in its functions, and set Extension::notes_calls"});
  }
}

// A session that does not reach the game must not pass for one that does.
void judge_replay(const DirectGame& game, const Recording& session, std::uint64_t frames, Review& review) {
  const std::uint64_t recorded = session.count_replies(frames);
  const std::uint64_t replayed = game.page().replies_replayed;
  const std::uint64_t lacking = game.page().replies_lacking;
  if (replayed == 0) {
    return review.unchecked("session",
                            concat("the game took none of the session's ", recorded,
                                   " replies; the host's services must pass theirs through swapgate::recorded"));
  }
  const std::string message = concat("the game took ", replayed, " of the session's ", recorded, " replies");
  if (replayed == recorded && (lacking == 0 || frames > session.frames))
    return review.note("session/replies", {.rule = "plays", .message = message});
  review.warn("session/replies",
              {.rule = "plays",
               .message = concat(message, " and asked for ", lacking, " others, so it plays otherwise than it did"),
               .cure = "record the session again"});
}

SupervisorOptions host_options_for(const CheckRequest& request, const Path& folder) {
  SupervisorOptions options{.host = request.host, .store = folder / "store", .start_paused = true};
  if (request.host.empty()) options.host = Installation::of_this_program().programs / "swapgate-stock-host";
  options.host = fs::absolute(options.host);
  options.host_environment = {"SWAPGATE_HEADLESS=1"};
  if (!request.session.empty())
    options.host_environment.push_back(concat(replay_variable, "=", fs::absolute(request.session).native()));
  options.hang_deadline = std::chrono::seconds(20);
  options.settings = {
      .checkpoint_interval_frames = 0, .drain_deadline_ms = 10'000, .resident_image_cap = 64, .keeps_journal = 1};
  return options;
}

void check_with_host(const CheckRequest& request, const std::optional<Recording>& session, const Playing& playing,
                     const Inspected& module, Review& review) {
  const LibraryFile old(request.old_module);
  const Path path = module.file.path();
  if (!module.file.facts().identity) {
    return review.unchecked(
        "play",
        "the module has no SWG_IDENTITY, so it is not for the host core; to check it in your own "
        "engine, give --module FILE -- ENGINE, or --subject with an adapter; `swapgate inspect` needs neither");
  }
  const TemporaryFolder folder;
  const SupervisorOptions options = host_options_for(request, folder.path());
  ModuleCopies copies(options, path);
  const GameStarter start = [&] { return std::make_unique<DirectGame>(copies); };
  const GameStarter start_in_full = [&] { return std::make_unique<SupervisedGame>(options, path); };
  const auto play_once = [&](std::size_t) {
    start_in_full();  // Only this rehearses the start.
    DirectGame game(copies);
    for (std::uint64_t frame = 0; frame < playing.frames; ++frame) {
      game.step(1);
      game.take_calls();
      playing.workers.note_frames(1);
    }
    warn_of_unseen_services(game, review);
    if (session) judge_replay(game, *session, playing.frames, review);
  };
  const bool plays = attempt(review, "play", "plays", [&] { playing.workers.play("a first run", 1, play_once); });
  const auto reference = plays ? check_plain_and_swapped(start, start_in_full, playing, module, review) : std::nullopt;
  if (review.has_result("play/failure")) {
    if (request.host.empty())
      review.note("play/host",
                  {.rule = "plays",
                   .message = "that was on the stock host; a module that needs its engine's services needs --host"});
    return;
  }
  if (reference) attempt(review, "rollback", "rolls-back", [&] { check_rollback(*reference, options, path, review); });
  if (const std::string change = old.flaw() == nullptr ? sdk_change(old.facts(), module.file.facts()) : "";
      !change.empty()) {
    review.error("upgrade/restart", {.rule = "upgrades", .message = change});
  } else if (old.bytes() != module.file.bytes()) {
    attempt(review, "upgrade", "upgrades", [&] { check_upgrade(playing, options, old.path(), path, review); });
  }
  attempt(review, "cleanup", "leak", [&] { check_cleanup(playing, options, module, review); });
}

double tolerance_in(const std::string& text) {
  if (text.empty()) return 0;
  double limit = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), limit);
  if (error != std::errc() || end != text.data() + text.size() || std::isnan(limit) || limit < 0 || limit >= 1)
    throw ToolError("--tolerance is a number from 0 to below 1, such as 1e-5, not {}", quote(text));
  return limit;
}

std::uint64_t frames_to_play(const CheckRequest& request, const std::optional<Recording>& session) {
  if (request.frames != 0) return request.frames;
  if (!session) return 120;
  if (session->frames < 2 || session->frames > check_frames_limit) {
    throw ToolError("{} has {} frames, and a check plays from 2 to {}; give --frames", request.session, session->frames,
                    check_frames_limit);
  }
  return session->frames;
}

}  // namespace

// A frame reads "#0 function at file:line (image)".
reports::SourceLine source_in(std::string_view report) {
  for (const std::string& frame : split(report, "\n")) {
    const std::size_t at = frame.find(" at ");
    const std::size_t image = frame.rfind(" (/");
    const std::size_t colon = frame.rfind(':', image);
    if (!frame.starts_with("  #") || at == std::string::npos || colon < at || !contains(frame, "/store/")) continue;
    const std::string file = frame.substr(at + 4, colon - at - 4);
    const auto line = parse_number<std::uint64_t>(frame.substr(colon + 1, image - colon - 1));
    if (line && !is_runtime_source(file)) return source_line_at(file, *line);
  }
  return {};
}

Review check(CheckRequest request) {
  if (request.new_module.empty()) request.new_module = request.old_module;
  if (!request.session.empty() && !request.subject.empty())
    throw ToolError("--session needs the host core; under --subject, the adapter gives the game its input");
  const Tolerance tolerance(tolerance_in(request.tolerance));
  std::optional<Recording> session;
  if (!request.session.empty()) session = must(read_recording(request.session));
  own_descendants();
  Workers workers(request.jobs);
  const Playing playing{.frames = frames_to_play(request, session),
                        .tolerance = tolerance,
                        .ignores_line = make_line_filter(request.ignored_lines),
                        .workers = workers};
  Review review(request.new_module, check_rules());
  const LibraryFile file(request.new_module);
  if (const Obstacle* flaw = file.flaw()) {
    review.error("play/failure", {.rule = "plays", .message = flaw->cause, .cure = flaw->cure});
    return review;
  }
  const DebugInfo debug(file.path());
  try {
    if (request.subject.empty()) {
      check_with_host(request, session, playing, {file, debug}, review);
    } else {
      check_with_subject(request, playing, {file, debug}, review);
    }
  } catch (const Interrupted& interrupt) {
    review.unchecked("the-rest", interrupt.what());
  }
  return review;
}

}  // namespace swapgate::harness
