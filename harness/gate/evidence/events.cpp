#include "gate/evidence/events.hpp"

#include <array>

namespace swapgate::harness {
namespace {

using Parsed = std::optional<WitnessEvent>;

template <class Number>
bool take_number(std::string_view& text, Number& number) {
  const auto parsed = parse_number<Number>(take_word(text));
  number = parsed.value_or(0);
  return parsed.has_value();
}

template <class Row>
const Row* find_row(std::span<const Row> rows, std::string_view name) {
  const auto row = std::ranges::find(rows, name, &Row::name);
  return row != rows.end() ? &*row : nullptr;
}

template <class Kind>
Parsed parse_bare(std::string_view) {
  return Kind{};
}

template <class Kind>
Parsed parse_text(std::string_view details) {
  return Kind{std::string(details)};
}

Parsed parse_load(std::string_view details) {
  event::Loaded load;
  if (!take_number(details, load.base) || !take_number(details, load.inode)) return std::nullopt;
  load.path = details;
  return load;
}

Parsed parse_fault(std::string_view details) {
  const FaultKind* kind = find_row(fault_kinds(), take_word(details));
  const Place* place = find_row(places(), details);
  if (kind == nullptr || place == nullptr) return std::nullopt;
  return event::Fault{.kind = kind, .place = place};
}

Parsed parse_breach(std::string_view details) {
  const RuleText* rule = find_row(rule_texts(), take_word(details));
  if (rule == nullptr) return std::nullopt;
  return event::Breach{.rule = rule_named(rule->name), .what = std::string(details)};
}

// Removes the key.
std::optional<std::uint64_t> take_value(Pairs& pairs, const std::string& key) {
  const auto number = number_in(pairs, key);
  pairs.erase(key);
  return number;
}

// The details read "HOLDINGS|BEFORE|AFTER".
Parsed parse_frame(std::string_view details) {
  Pairs holdings = parse_pairs(take_word(details, '|'));
  event::Frame frame;
  frame.before = parse_pairs(take_word(details, '|'));
  frame.after = parse_pairs(details);
  const auto number = number_in(frame.before, "frame");
  const auto heap = take_value(holdings, "heap");
  const auto keys = take_value(holdings, "keys");
  if (!number || !heap || !keys || !frame.after.contains("frame")) return std::nullopt;
  frame.frames_before = *number;
  frame.heap_bytes = *heap;
  frame.thread_keys = *keys;
  frame.handles = take_value(holdings, "handles");
  frame.callbacks = take_value(holdings, "callbacks").value_or(0);
  if (const auto address = take_value(holdings, "kept")) {
    frame.pointer = {.address = *address,
                     .reaches = static_cast<int>(take_value(holdings, "kept_reaches").value_or(0))};
  }
  if (const auto handle = holdings.extract("handle"); !handle.empty()) {
    frame.resource = {.handle = handle.mapped(),
                      .recipe = take_value(holdings, "recipe").value_or(0),
                      .written = take_value(holdings, "written").value_or(0)};
  }
  frame.properties = std::move(holdings);
  return frame;
}

struct EventForm {
  std::string_view name;
  Parsed (*parse)(std::string_view details);
  bool (*matches)(const WitnessEvent& event);
};

template <class Kind>
constexpr EventForm event_form(std::string_view name, Parsed (*parse)(std::string_view) = parse_bare<Kind>) {
  return {.name = name, .parse = parse, .matches = [](const WitnessEvent& each) {
            return std::holds_alternative<Kind>(each);
          }};
}

constexpr std::array event_forms{
    event_form<event::Loaded>("loaded", parse_load),
    event_form<event::Unloaded>("unloaded"),
    event_form<event::Created>("created"),
    event_form<event::Destroyed>("destroyed"),
    event_form<event::Frame>("frame", parse_frame),
    event_form<event::Fault>("fault", parse_fault),
    event_form<event::FaultMissed>("fault-missed"),
    event_form<event::StdioStuck>("stdio-stuck"),
    event_form<event::Overlaid>("overlaid"),
    event_form<event::Overwritten>("overwritten", parse_text<event::Overwritten>),
    event_form<event::Held>("gate", parse_text<event::Held>),
    event_form<event::Breach>("breach", parse_breach),
    event_form<event::Anchored>("anchored", parse_text<event::Anchored>),
    event_form<event::Callback>("callback"),
    event_form<event::JobStarted>("job"),
    event_form<event::JobEnded>("job-end"),
    event_form<event::AwaitsDebugger>("debug-me"),
    event_form<event::BuildStarted>("build-start"),
    event_form<event::BuildOverlapped>("build-overlap"),
    event_form<event::BuildHung>("build-hang"),
    event_form<event::BuildEnded>("build-end"),
    event_form<event::Attempted>("attempted"),
    event_form<event::Opened>("opened"),
    event_form<event::ReachedUnloaded>("reached-unloaded", parse_text<event::ReachedUnloaded>),
};
static_assert(event_forms.size() == std::variant_size_v<WitnessEvent>);

}  // namespace

Result<WitnessLine> parse_witness_line(std::string_view line) {
  std::string_view rest = line;
  WitnessLine parsed;
  Witnessed& seen = parsed.seen;
  const bool has_origin = take_number(rest, parsed.play) && take_number(rest, seen.process) &&
                          take_number(rest, seen.thread) && take_number(rest, seen.generation) &&
                          take_number(rest, seen.image) && take_number(rest, seen.instance);
  const EventForm* form = has_origin ? find_row<EventForm>(event_forms, take_word(rest)) : nullptr;
  Parsed event = form != nullptr ? form->parse(rest) : std::nullopt;
  if (!event) return fail("the specimen witnessed an event that is unknown or incomplete: ", line.substr(0, 200));
  seen.event = std::move(*event);
  return parsed;
}

std::string_view name_of(const WitnessEvent& event) {
  return std::ranges::find_if(event_forms, [&](const EventForm& form) { return form.matches(event); })->name;
}

std::string details_of(const WitnessEvent& event) {
  if (const auto* frame = std::get_if<event::Frame>(&event); frame != nullptr && !frame->after.empty()) {
    return fmt::format("heap={} keys={} {}|{}|{}", frame->heap_bytes, frame->thread_keys, to_text(frame->properties),
                       to_text(frame->before), to_text(frame->after));
  }
  if (const auto* load = std::get_if<event::Loaded>(&event)) return fmt::format("{:#x} {}", load->base, load->path);
  if (const auto* fault = std::get_if<event::Fault>(&event))
    return concat(fault->kind->name, " at ", fault->place->name);
  if (const auto* breach = std::get_if<event::Breach>(&event)) return breach->what;
  if (const auto* overwritten = std::get_if<event::Overwritten>(&event)) return overwritten->what;
  if (const auto* gate = std::get_if<event::Held>(&event)) return gate->name;
  if (const auto* anchor = std::get_if<event::Anchored>(&event)) return anchor->by;
  if (const auto* reached = std::get_if<event::ReachedUnloaded>(&event)) return reached->place;
  return "";
}

}  // namespace swapgate::harness
