// Live editing: each answer, each frame's properties and image, and the project's files, against the model.
#include <utility>

#include "oracle/checker.hpp"
#include "oracle/model.hpp"
#include "oracle/tuning_model.hpp"

namespace swapgate::harness {
namespace {

std::string text_of(const Pairs& values) {
  std::string text;
  for (const auto& [name, value] : values) text += concat(text.empty() ? "" : " ", name, "=", value);
  return text.empty() ? "nothing" : text;
}

class Authoring {
 public:
  explicit Authoring(Verdicts& verdicts) : verdicts_(verdicts) {}

  void on(const Requested& request) {
    open_[request.tag] = request;
    if (request.verb == Verb::read) model_.note_read();
    if (request.generation != 0 && (request.verb == Verb::restart || !has_game_)) starting_ = request.tag;
  }

  void on(const Noticed& notice) {
    if (notice.topic == "halted") is_halted_ = was_rewound_ = true;
  }

  void on(const Acted& act) {
    if (act.deed == Acted::Deed::killed_host) was_rewound_ = true;
    if (act.deed == Acted::Deed::tampered) model_.tamper();
    if (act.deed == Acted::Deed::killed_subject) lost_track_ = true;
  }

  void on(const Witnessed& seen) {
    if (const auto firing = Firing::in(seen)) {
      has_had_fault_ = true;
      was_rewound_ |= firing->ends_play();
    }
    if (seen.event == "frame" && !lost_track_) check_frame(seen, FrameDetails(seen.details));
    for (const auto& [tag, request] : open_) {
      if (seen.event == "loaded" && is_switch(request))
        verdicts_.violated(Rule::project_isolated, "opening a project loaded a module");
      if (seen.event == "build-start" && request.verb == Verb::touch) {
        verdicts_.violated(Rule::watch_settles, "a build started though no source was saved");
      }
    }
  }

  void on(const Answered& answer) {
    const auto closed = open_.extract(answer.tag);
    if (closed.empty() || lost_track_) return;
    const Requested& request = closed.mapped();
    if (is_switch(request)) return conclude_switch(request, answer);
    if (request.generation != 0) return conclude_attempt(request, answer);
    switch (request.verb) {
      case Verb::stop: return end_play();
      case Verb::tune:
      case Verb::undo:
      case Verb::redo: return conclude_edit(request, answer);
      case Verb::apply: return expect(Rule::draft_kept, "apply", model_.apply(), answer);
      case Verb::save: return expect(Rule::draft_kept, "save", model_.save(), answer);
      case Verb::revert: return model_.revert(), expect(Rule::draft_kept, "revert", true, answer);
      case Verb::paint:
        if (answer.verdict != "host-failed")
          expect(Rule::asset_swap, "a replacement", !request.argument.empty(), answer);
        [[fallthrough]];
      case Verb::touch:
        if (!request.argument.empty()) image_ = request.argument;
        if (request.verb == Verb::touch) verdicts_.checked(Rule::watch_settles);
        break;
      default: break;
    }
  }

  void on(const Surveyed& survey) {
    if (lost_track_) return;
    for (const auto& [file, values] : survey.documents) {
      verdicts_.require(Rule::draft_kept, parse_pairs(values) == model_.files[file], "{} holds {}, expected {}", file,
                        text_of(parse_pairs(values)), text_of(model_.files[file]));
    }
    if (!survey.is_image_intact) verdicts_.violated(Rule::asset_swap, "the image's source file was changed");
    if (std::exchange(has_just_switched_, false)) {
      verdicts_.require(Rule::project_isolated, survey.children == 0, "{} processes of the last project are left",
                        survey.children);
    }
  }

 private:
  static bool is_switch(const Requested& request) {
    return request.verb == Verb::switch_project || (request.verb == Verb::stop && !request.argument.empty());
  }

  void expect(Rule rule, std::string_view what, bool succeeds, const Answered& answer) {
    lost_track_ |= !verdicts_.require(rule, answer.ok() == succeeds, "{} was answered {} {}, expected {}", what,
                                      answer.verdict, answer.cause, succeeds ? "ok" : "a refusal");
  }

  void end_play() {
    has_game_ = is_halted_ = false;
    model_.end_play();
  }

  void start_play() {
    model_.start_play();
    starting_ = 0;
    at_stake_ = Rule::draft_kept;
  }

  void conclude_attempt(const Requested& request, const Answered& answer) {
    if (request.argument == "watched") {
      verdicts_.require(Rule::watch_settles,
                        !contains(answer.cause, "nothing was built") && answer.verdict != "superseded",
                        "a saved source was never built: {}", answer.cause);
    }
    if (answer.ok() && answer.tag == starting_) start_play();
    if (answer.ok()) has_game_ = true;
    if (answer.ok()) is_halted_ = false;
  }

  void conclude_edit(const Requested& request, const Answered& answer) {
    const bool needs_game = request.verb == Verb::tune || model_.next_step_needs_game(request.verb == Verb::undo);
    const std::string what = concat(form_of(request.verb).name, " ", request.argument);
    if (needs_game && (!has_game_ || is_halted_)) return expect(Rule::edit_atomic, what, false, answer);
    if (needs_game && !answer.ok() && answer.step != "edit" && has_had_fault_) return;  // The host never saw it.
    if (needs_game && was_rewound_) {
      lost_track_ = true;  // No frame has shown what it began from.
    } else if (request.verb != Verb::tune) {
      expect(needs_game ? Rule::edit_atomic : Rule::draft_kept, what,
             request.verb == Verb::undo ? model_.undo() : model_.redo(), answer);
    } else {
      const auto objection = has_shown_edit_ ? std::nullopt : model_.objection_to(values_of(request));
      if (!std::exchange(has_shown_edit_, false)) model_.edit(values_of(request));
      expect(Rule::edit_atomic, what, !objection, answer);
      verdicts_.require(Rule::edit_atomic, answer.ok() || contains(answer.cause, objection.value_or("")),
                        "the refusal of a stale edit lacks the present value {}: {}", objection.value_or(""),
                        answer.cause);
    }
  }

  void conclude_switch(const Requested& request, const Answered& answer) {
    std::string_view way = request.argument;
    const std::string_view kind = take_word(way);
    const bool opens = (kind == "same" || kind == "other") &&
                       (model_.is_saved() || way == "discarding" || (way == "saving" && model_.save()));
    expect(Rule::project_isolated, concat("opening the project '", kind, "'"), opens, answer);
    if (!opens) return;
    end_play();
    model_.open(kind == "same" ? "tuning.toml" : "other-tuning.toml");
    has_just_switched_ = true;
  }

  static Pairs values_of(const Requested& request) { return parse_pairs(replace_all(request.argument, ",", " ")); }

  // While playing, a frame may show an edit or a new play before its answer comes.
  void catch_up(const Witnessed& seen, const FrameDetails& frame, const Pairs& values) {
    if (open_.contains(starting_) && seen.process != process_ && frame.frame_before == 0 && !was_rewound_) start_play();
    if (std::exchange(was_rewound_, false) && seen.process != process_) model_.adopt(values);
    if (seen.process != process_ && at_stake_ != Rule::draft_kept) model_.adopt(values);  // Other rules judge why.
    for (const auto& [tag, request] : open_) {
      if (request.verb == Verb::tune && values != model_.game && !has_shown_edit_)
        has_shown_edit_ = model_.edit(values_of(request));
      if (!request.argument.empty() && request.argument == frame.holdings.at("image")) image_ = request.argument;
    }
  }

  void check_frame(const Witnessed& seen, const FrameDetails& frame) {
    if (!frame.holdings.contains("image")) return;
    Pairs values;
    for (const auto& [name, value] : TuningModel::defaults())
      values[name] = frame.holdings.contains(name) ? frame.holdings.at(name) : "";
    catch_up(seen, frame, values);
    process_ = seen.process;
    lost_track_ = !verdicts_.require(std::exchange(at_stake_, Rule::edit_atomic), values == model_.game,
                                     "frame {} had {}, expected {}", frame.frame_before + 1, text_of(values),
                                     text_of(model_.game));
    verdicts_.require(Rule::asset_swap, frame.holdings.at("image") == image_, "frame {} had the image {}, expected {}",
                      frame.frame_before + 1, frame.holdings.at("image"), image_);
    model_.note_frame();
  }

  Verdicts& verdicts_;
  TuningModel model_;
  std::map<std::uint64_t, Requested> open_;
  std::uint64_t starting_ = 0;  // The request that would start a new play.
  int process_ = 0;
  std::string image_ = "none";
  Rule at_stake_ = Rule::edit_atomic;
  bool has_game_ = false;
  bool is_halted_ = false;
  bool was_rewound_ = false;  // Perhaps, by a recovery, to values that only the next frame shows.
  bool has_had_fault_ = false;
  bool has_shown_edit_ = false;
  bool has_just_switched_ = false;
  bool lost_track_ = false;
};

}  // namespace

void check_authoring(const Evidence& evidence, std::size_t play, Verdicts& verdicts) {
  if (evidence.scenario.needed_features().contains("authoring")) verdicts.walk(evidence, play, Authoring(verdicts));
}

}  // namespace swapgate::harness
