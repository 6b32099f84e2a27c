#include <cmath>

#include "json_text.hpp"
#include "swapgate/reports/regression.hpp"

namespace swapgate::reports {
namespace {

constexpr int history_format = 1;

double rounded(double value) { return std::round(value * 1000) / 1000; }

Json shallow(std::string_view text) {
  return Json::parse(text, [](int depth, Json::parse_event_t, Json&) {
    if (depth > 8) throw std::runtime_error("it is nested too deeply");
    return true;
  });
}

// A regression is [first run, last run, case, its change in the first]. It lasts until the case passes again.
class MachineData {
 public:
  void add(const LatencyRun& run) {
    const std::size_t index = data_["runs"].size();
    data_["runs"].push_back({run.commit, run.time});
    for (const auto& [name, measure] : run.rows) {
      columns_[name][index] = rounded(measure.value);
      data_["units"][name] = measure.unit;
    }
    for (const LatencyChange& change : recent_.compare(run.rows)) {
      data_["judged"][change.name][index] = {rounded(change.change()), rounded(change.fails_above)};
      follow_regression(change, index);
    }
    recent_.add(run.rows);
  }

  Json take() {
    for (auto& [name, column] : columns_) data_["rows"][name] = std::move(column);
    return std::move(data_);
  }

 private:
  void follow_regression(const LatencyChange& change, std::size_t index) {
    if (change.judgement() == Judgement::pass) open_regressions_.erase(change.name);
    if (change.judgement() != Judgement::regression) return;
    Json& regressions = data_["regressions"];
    const auto [open, is_new] = open_regressions_.emplace(change.name, regressions.size());
    if (is_new) regressions.push_back({index, index, change.name, rounded(change.change())});
    regressions[open->second][1] = index;
  }

  Json data_{{"runs", Json::array()},
             {"rows", Json::object()},
             {"units", Json::object()},
             {"judged", Json::object()},
             {"regressions", Json::array()}};
  std::map<std::string, Json> columns_;  // The page lists them in this order.
  RecentRuns recent_;
  std::map<std::string, std::size_t> open_regressions_;
};

}  // namespace

std::string to_bench_json(const Measurements& rows) {
  auto json = Json::array();
  for (const auto& [name, measure] : rows)
    json.push_back({{"name", name}, {"unit", measure.unit}, {"value", rounded(measure.value)}});
  return json_text(json, 1) + "\n";
}

Measurements from_bench_json(std::string_view text) {
  Measurements rows;
  for (const Json& row : shallow(text).get<Json::array_t>()) rows[row.at("name")] = {row.at("unit"), row.at("value")};
  if (rows.empty()) throw std::runtime_error("it has no row");
  return rows;
}

// Bencher's built-in measure, latency, is in nanoseconds.
std::string to_bencher_json(const Measurements& rows) {
  Json json = Json::object();
  for (const auto& [name, measure] : rows) {
    const bool is_time = measure.unit == "us";
    json[name][is_time ? "latency" : measure.unit]["value"] = rounded(is_time ? measure.value * 1000 : measure.value);
  }
  return json_text(json, 1) + "\n";
}

std::string to_history_line(const LatencyRun& run) {
  Json rows = Json::object();
  for (const auto& [name, measure] : run.rows) rows[name] = {measure.value, measure.unit};
  // A torn line is known by its first key.
  return json_text({{"commit", run.commit},
                    {"format", history_format},
                    {"machine", run.machine},
                    {"rows", rows},
                    {"time", run.time}}) +
         "\n";
}

LatencyRun from_history_line(std::string_view line) {
  const Json json = shallow(line);
  if (json.at("format") != history_format) throw std::runtime_error("its format needs a newer Swapgate");
  LatencyRun run{json.at("commit"), json.at("machine"), json.at("time"), {}};
  for (const auto& [name, row] : json.at("rows").items()) run.rows[name] = {row.at(1), row.at(0)};
  return run;
}

bool is_torn_history_line(std::string_view line) {
  // A file system may fill the rest with zeros.
  line = line.substr(0, line.find_last_not_of(std::string_view("\r\0", 2)) + 1);
  constexpr std::string_view start = R"({"commit":")";
  if (line.size() <= start.size()) return start.starts_with(line);
  try {
    shallow(line);
    return false;
  } catch (const Json::parse_error& error) {
    return line.starts_with(start) && error.byte > line.size();
  }
}

std::string to_dashboard_data(const std::vector<LatencyRun>& history) {
  std::map<std::string, MachineData> machines;
  for (const LatencyRun& run : history) machines[run.machine].add(run);
  Json data{{"newest", history.back().machine}};
  for (auto& [name, machine] : machines) data["machines"][name] = machine.take();
  return json_text(data);
}

std::string to_trace_events(const std::vector<TimelineSpan>& spans) {
  Json events = Json::array();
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
