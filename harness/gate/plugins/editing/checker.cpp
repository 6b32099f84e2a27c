// Live editing: each answer, each frame's properties and image, and the project's files, against the model.
#include <utility>

#include "gate/oracle/checkers.hpp"
#include "gate/plugins/editing/editing.hpp"
#include "gate/plugins/editing/tuning_model.hpp"

namespace swapgate::harness {
namespace {

std::string listed(const Pairs& values) { return values.empty() ? "nothing" : to_text(values); }

std::optional<EditingVerb> verb_of(const Requested& request) { return editing_verb_named(request.plugin_verb); }

// Keeps the model of an editor in step with a play.
class EditingCheck {
 public:
  EditingCheck(const Play& play, Findings& findings) : play_(play), findings_(findings) {}

  [[nodiscard]] bool has_lost_track() const { return lost_track_; }

  void on(const Requested& request, Position position) {
    if (verb_of(request) == EditingVerb::read) model_.note_read();
    if (request.generation != 0 && (request.verb == Verb::restart || !play_.before(position).has_game))
      starting_ = request.tag;
  }

  void on(const Noticed& notice, Position) { was_rewound_ |= notice.topic == NoticeTopic::halted; }

  void on(const Acted& act, Position) {
    if (act.deed == Acted::Deed::killed_host) was_rewound_ = true;
    if (act.deed == Acted::Deed::tampered) model_.tamper();
    if (act.deed == Acted::Deed::killed_subject) lost_track_ = true;
  }

  void on(const Witnessed& seen, Position position) {
    position_ = position;
    if (const auto* fault = seen.as<event::Fault>()) was_rewound_ |= fault->ends_play();
    if (const auto* frame = seen.as<event::Frame>()) check_frame(seen, *frame);
    for (const Request* request : play_.open_at(position)) {
      if (seen.is<event::Loaded>() && verb_of(*request) == EditingVerb::switch_project)
        findings_.add(here(Rule::project_isolated), "opening a project loaded a module");
      if (seen.is<event::BuildStarted>() && verb_of(*request) == EditingVerb::touch)
        findings_.add(here(Rule::watch_settles), "a build started though no source was saved");
    }
  }

  void on_end(const Request& request) {
    position_ = request.closed;
    if (request.is_attempt()) return conclude_attempt(request);
    if (request.verb == Verb::stop) model_.end_play();
    const auto verb = verb_of(request);
    if (!verb) return;
    switch (*verb) {
      case EditingVerb::switch_project: return conclude_switch(request);
      case EditingVerb::tune:
      case EditingVerb::undo:
      case EditingVerb::redo: return conclude_edit(request);
      case EditingVerb::apply: return expect(Rule::draft_kept, "apply", model_.apply(), request);
      case EditingVerb::save: return expect(Rule::draft_kept, "save", model_.save(), request);
      case EditingVerb::revert: model_.revert(); return expect(Rule::draft_kept, "revert", true, request);
      case EditingVerb::paint:
        if (!request.was_answered(Reply::host_failed))
          expect(Rule::asset_swap, "a replacement", !request.argument.empty(), request);
        [[fallthrough]];
      case EditingVerb::touch:
        if (!request.argument.empty()) image_ = request.argument;
        if (verb_of(request) == EditingVerb::touch) findings_.checked(Rule::watch_settles);
        break;
      case EditingVerb::tamper:
      case EditingVerb::read:
      case EditingVerb::watch: break;
    }
  }

  void on(const PluginRecord& record, Position position) {
    if (const auto* survey = std::any_cast<Survey>(&record.content)) check_files(*survey, position);
  }

 private:
  void check_files(const Survey& survey, Position position) {
    position_ = position;
    for (const auto& [file, values] : survey.documents) {
      findings_.require(values == model_.files[file], here(Rule::draft_kept), "{} holds {}, expected {}", file,
                        listed(values), listed(model_.files[file]));
    }
    if (!survey.is_image_intact) findings_.add(here(Rule::asset_swap), "the image's source file was changed");
    if (std::exchange(has_just_switched_, false)) {
      findings_.require(survey.children == 0, here(Rule::project_isolated), "{} processes of the last project are left",
                        survey.children);
    }
  }

  [[nodiscard]] Violation here(Rule rule) const {
    return {rule, rule == Rule::watch_settles ? Cause::watcher_wrong : Cause::editing_wrong, position_};
  }

  void expect(Rule rule, std::string_view what, bool succeeds, const Request& request) {
    lost_track_ |= !findings_.require(request.succeeded() == succeeds, here(rule), "{} was answered {}, expected {}",
                                      what, request.outcome(), succeeds ? "ok" : "a refusal");
  }

  void start_play() {
    model_.start_play();
    starting_ = 0;
    at_stake_ = Rule::draft_kept;
  }

  void conclude_attempt(const Request& attempt) {
    if (attempt.is_watched && attempt.answer) {
      const bool was_built = attempt.answer->step != nothing_built_step && !attempt.was_answered(Reply::superseded);
      findings_.require(was_built, here(Rule::watch_settles), "a saved source was never built: {}",
                        attempt.answer->cause);
    }
    if (attempt.succeeded() && attempt.tag == starting_) start_play();
  }

  void conclude_edit(const Request& request) {
    const Answered& answer = request.answer.value();
    const bool needs_game =
        verb_of(request) == EditingVerb::tune || model_.next_step_needs_game(verb_of(request) == EditingVerb::undo);
    const std::string what = concat(request.name(), " ", request.argument);
    if (needs_game && !play_.before(position_).can_run_frames()) return expect(Rule::edit_atomic, what, false, request);
    const bool missed_the_host =
        request.failed() && answer.step != "edit" && !play_.events<event::Fault>({.end = position_}).empty();
    if (needs_game && missed_the_host) return;
    if (needs_game && was_rewound_) {
      lost_track_ = true;  // No frame has shown what it began from.
    } else if (verb_of(request) != EditingVerb::tune) {
      expect(needs_game ? Rule::edit_atomic : Rule::draft_kept, what,
             verb_of(request) == EditingVerb::undo ? model_.undo() : model_.redo(), request);
    } else {
      const auto objection = has_shown_edit_ ? std::nullopt : model_.objection_to(values_of(request));
      if (!std::exchange(has_shown_edit_, false)) model_.edit(values_of(request));
      expect(Rule::edit_atomic, what, !objection, request);
      findings_.require(request.succeeded() || contains(answer.cause, objection.value_or("")), here(Rule::edit_atomic),
                        "the refusal of a stale edit lacks the present value {}: {}", objection.value_or(""),
                        answer.cause);
    }
  }

  void conclude_switch(const Request& request) {
    std::string_view way = request.argument;
    const std::string_view kind = take_word(way);
    const bool opens = (kind == "same" || kind == "other") &&
                       (model_.is_saved() || way == "discarding" || (way == "saving" && model_.save()));
    expect(Rule::project_isolated, concat("opening the project '", kind, "'"), opens, request);
    if (!opens) return;
    model_.end_play();
    model_.open(kind == "same" ? "tuning.toml" : "other-tuning.toml");
    has_just_switched_ = true;
  }

  static Pairs values_of(const Requested& request) { return parse_pairs(replace_all(request.argument, ",", " ")); }

  // While playing, a frame may show an edit or a new play before its answer comes.
  void catch_up(const Witnessed& seen, const event::Frame& frame, const Pairs& values) {
    const bool is_new_host = seen.process != play_.before(position_).host;
    const bool is_starting = starting_ != 0 && play_.request(starting_).closed > position_;
    if (is_starting && is_new_host && frame.frames_before == 0 && !was_rewound_) start_play();
    if (std::exchange(was_rewound_, false) && is_new_host) model_.adopt(values);
    if (is_new_host && at_stake_ != Rule::draft_kept) model_.adopt(values);  // Other rules judge why.
    for (const Request* request : play_.open_at(position_)) {
      if (verb_of(*request) == EditingVerb::tune && values != model_.game && !has_shown_edit_)
        has_shown_edit_ = model_.edit(values_of(*request));
      if (!request->argument.empty() && request->argument == frame.properties.at("image")) image_ = request->argument;
    }
  }

  void check_frame(const Witnessed& seen, const event::Frame& frame) {
    if (!frame.properties.contains("image")) return;
    Pairs values;
    for (const auto& [name, value] : TuningModel::defaults())
      values[name] = frame.properties.contains(name) ? frame.properties.at(name) : "";
    catch_up(seen, frame, values);
    const std::uint64_t number = frame.frames_before + 1;
    lost_track_ = !findings_.require(values == model_.game, here(std::exchange(at_stake_, Rule::edit_atomic)),
                                     "frame {} had {}, expected {}", number, listed(values), listed(model_.game));
    const std::string& image = frame.properties.at("image");
    findings_.require(image == image_, here(Rule::asset_swap), "frame {} had the image {}, expected {}", number, image,
                      image_);
    model_.note_frame();
  }

  const Play& play_;
  Findings& findings_;
  TuningModel model_;
  Position position_ = 0;
  std::uint64_t starting_ = 0;  // The request that would start a new play.
  std::string image_ = "none";
  Rule at_stake_ = Rule::edit_atomic;
  bool was_rewound_ = false;  // Perhaps, by a recovery, to values that only the next frame shows.
  bool has_shown_edit_ = false;
  bool has_just_switched_ = false;
  bool lost_track_ = false;
};

}  // namespace

void check_editing(const Evidence&, const Play& play, Findings& findings) {
  EditingCheck check(play, findings);
  follow(play, check);
}

}  // namespace swapgate::harness
