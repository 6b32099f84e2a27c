#include <cmath>

#include "json_text.hpp"
#include "swapgate/reports/latency.hpp"

namespace swapgate::reports {
namespace {

using SortedJson = nlohmann::json;
constexpr int history_format = 1;

double rounded(double value) { return std::round(value * 1000) / 1000; }

SortedJson shallow(std::string_view text) {
  return SortedJson::parse(text, [](int depth, SortedJson::parse_event_t, SortedJson&) {
    if (depth > 8) throw std::runtime_error("it is nested too deeply");
    return true;
  });
}

SortedJson machine_data(const std::vector<const LatencyRun*>& runs) {
  SortedJson data{{"runs", SortedJson::array()},
                  {"rows", SortedJson::object()},
                  {"units", SortedJson::object()},
                  {"regressions", SortedJson::array()}};
  std::vector<const LatencyRun*> earlier;
  for (const LatencyRun* run : runs) {
    const std::size_t index = earlier.size();
    data["runs"].push_back({run->commit, run->time});
    for (const auto& [name, measure] : run->rows) {
      data["rows"][name][index] = measure.value;
      data["units"][name] = measure.unit;
    }
    for (const RatioChange& change : compare_ratios(earlier, run->rows)) {
      if (change.is_regression())
        data["regressions"].push_back({index, change.name, rounded(change.now / change.usual)});
    }
    earlier.push_back(run);
  }
  return data;
}

}  // namespace

std::string to_bench_json(const Measurements& rows) {
  auto json = nlohmann::ordered_json::array();
  for (const auto& [name, measure] : rows)
    json.push_back({{"name", name}, {"unit", measure.unit}, {"value", rounded(measure.value)}});
  return json_text(json, 1) + "\n";
}

Measurements from_bench_json(std::string_view text) {
  Measurements rows;
  for (const SortedJson& row : shallow(text).get<SortedJson::array_t>())
    rows[row.at("name")] = {row.at("unit"), row.at("value")};
  if (rows.empty()) throw std::runtime_error("it has no row");
  return rows;
}

// Bencher's built-in measure, latency, is in nanoseconds.
std::string to_bencher_json(const Measurements& rows) {
  SortedJson json = SortedJson::object();
  for (const auto& [name, measure] : rows) {
    const bool is_time = measure.unit == "us";
    json[name][is_time ? "latency" : measure.unit]["value"] = rounded(is_time ? measure.value * 1000 : measure.value);
  }
  return json_text(json, 1) + "\n";
}

std::string to_history_line(const LatencyRun& run) {
  SortedJson rows = SortedJson::object();
  for (const auto& [name, measure] : run.rows) rows[name] = {measure.value, measure.unit};
  return json_text<SortedJson>({{"format", history_format},
                                {"commit", run.commit},
                                {"machine", run.machine},
                                {"time", run.time},
                                {"rows", rows}}) +
         "\n";
}

LatencyRun from_history_line(std::string_view line) {
  const SortedJson json = shallow(line);
  if (json.at("format") != history_format) throw std::runtime_error("its format needs a newer Swapgate");
  LatencyRun run{json.at("commit"), json.at("machine"), json.at("time"), {}};
  for (const auto& [name, row] : json.at("rows").items()) run.rows[name] = {row.at(1), row.at(0)};
  return run;
}

std::string to_dashboard_data(const std::vector<LatencyRun>& history) {
  std::map<std::string, std::vector<const LatencyRun*>> by_machine;
  for (const LatencyRun& run : history) by_machine[run.machine].push_back(&run);
  SortedJson data = SortedJson::object();
  for (const auto& [machine, runs] : by_machine) data[machine] = machine_data(runs);
  return json_text(data);
}

std::string to_trace_events(const std::vector<TimelineSpan>& spans) {
  SortedJson events = SortedJson::array();
  std::map<std::string, std::size_t> tracks;
  for (const TimelineSpan& span : spans) {
    const auto [track, is_new] = tracks.emplace(span.track, tracks.size() + 1);
    if (is_new)
      events.push_back(
          {{"ph", "M"}, {"name", "thread_name"}, {"pid", 1}, {"tid", track->second}, {"args", {{"name", span.track}}}});
    events.push_back({{"ph", "X"},
                      {"name", span.name},
                      {"pid", 1},
                      {"tid", track->second},
                      {"ts", span.begin_us},
                      {"dur", span.length_us}});
  }
  return json_text({{"otherData", {{"tool", "swapgate"}}}, {"traceEvents", events}}, 1) + "\n";
}

}  // namespace swapgate::reports
