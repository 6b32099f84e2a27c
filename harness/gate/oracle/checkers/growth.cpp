// no-residue over many reloads: a leak goes on growing to the end, where a pool or a cache levels off.
#include <array>
#include <cmath>
#include <functional>

#include "gate/oracle/checkers.hpp"
#include "gate/oracle/inventory.hpp"

namespace swapgate::harness {
namespace {

// One settled moment.
struct Point {
  Position position;
  const Sampled& sample;
  const event::Frame& frame;
};

// Something that may grow.
struct Quantity {
  std::string_view name;
  Cause cause;
  std::uint64_t allowed_per_reload = 0;
  std::uint64_t allowed_at_least = 0;  // Between two windows, since allocators grow in steps.
  std::uint64_t bytes_in_unit = 0;     // For a measure of memory.
  bool is_blurred_by_sanitizers = false;
  bool is_sampled_loosely = false;  // An engine may be in the middle of a reload, and have one more for that.
  std::function<std::uint64_t(const Point&)> amount;  // Or else the total of the inventory.
  std::function<const Inventory&(const Point&)> inventory;
};

// The narrower measure of memory comes first, since its leak also shows in the wider one.
void add_memory(std::vector<Quantity>& all, Cause of_mappings, std::uint64_t kib_per_reload, std::uint64_t least_kib) {
  constexpr std::array usages{&Sampled::host_usage, &Sampled::subject_usage};
  for (const auto usage : usages) {
    all.push_back({.name = "mappings",
                   .cause = of_mappings,
                   .is_blurred_by_sanitizers = true,
                   .inventory = [usage](const Point& at) -> const Inventory& { return (at.sample.*usage).mappings; }});
  }
  const auto add_size = [&](std::string_view name, Cause cause, auto kib) {
    for (const auto usage : usages) {
      all.push_back({.name = name,
                     .cause = cause,
                     .allowed_per_reload = kib_per_reload,
                     .allowed_at_least = least_kib,
                     .bytes_in_unit = 1024,
                     .is_blurred_by_sanitizers = true,
                     .amount = [usage, kib](const Point& at) { return at.sample.*usage.*kib; }});
    }
  };
  add_size("KiB of memory", Cause::memory_leak, &Usage::resident_kib);
  add_size("KiB of mapped memory", of_mappings, &Usage::mapped_kib);
}

// A whole game is never at rest, so all that it holds is judged by its slope. Images that stay explain their memory.
std::vector<Quantity> quantities_of_an_engine(const Evidence& evidence, const Play& play) {
  std::vector<Quantity> all{
      {.name = "copies of the module",
       .cause = Cause::files_left,
       .inventory = [](const Point& at) -> const Inventory& { return at.sample.files.value(); }},
      {.name = "processes",
       .cause = Cause::processes_left,
       .inventory = [](const Point& at) -> const Inventory& { return at.sample.processes; }},
  };
  for (const auto usage : {&Sampled::host_usage, &Sampled::subject_usage}) {
    all.push_back({.name = "threads", .cause = Cause::threads_leak, .amount = [usage](const Point& at) {
                     return (at.sample.*usage).threads;
                   }});
    all.push_back(
        {.name = "descriptors",
         .cause = Cause::descriptors_leak,
         .inventory = [usage](const Point& at) -> const Inventory& { return (at.sample.*usage).descriptors; }});
  }
  for (Quantity& count : all) count.is_sampled_loosely = true;
  if (!evidence.is_traced && !do_images_pile_up(play)) add_memory(all, Cause::memory_leak, 8, 256);
  return all;
}

std::vector<Quantity> quantities(const Evidence& evidence, const Play& play) {
  if (!evidence.has_specimen()) return quantities_of_an_engine(evidence, play);
  std::vector<Quantity> all{
      {.name = "files and folders",
       .cause = Cause::files_left,
       .inventory = [](const Point& at) -> const Inventory& { return at.sample.files.value(); }},
      {.name = "thread keys",
       .cause = Cause::threads_leak,
       .amount = [](const Point& at) { return at.frame.thread_keys; }},
  };
  // A patcher keeps every image, and so its file, mappings and memory, until the stop.
  if (evidence.subject.design == Design::patcher) return {all.back()};
  if (evidence.is_traced) return all;  // The monitor keeps the range of each image that was unloaded.
  all.push_back({.name = "bytes of heap",
                 .cause = Cause::memory_leak,
                 .allowed_per_reload = 1024,
                 .allowed_at_least = 16384,
                 .bytes_in_unit = 1,
                 .amount = [](const Point& at) { return at.frame.heap_bytes; }});
  // Each image that stays has its mappings, so those are no second cause.
  add_memory(all, do_images_pile_up(play) ? Cause::image_stays : Cause::memory_leak, 3, 160);
  return all;
}

// Those of the host that played last.
std::vector<Point> settled_points(const Play& play) {
  std::vector<Point> points;
  for (const auto& [position, sample] : play.all<Sampled>()) {
    if (sample.moment != Sampled::Moment::settled || sample.host_usage.threads == 0 || !sample.files ||
        !play.before(position).last_frame)
      continue;
    if (!points.empty() && points.back().sample.host != sample.host) points.clear();
    points.push_back({position, sample, play.frame_at(*play.before(position).last_frame).event});
  }
  return points;
}

// The later half is cut into three windows. The lowest value in each ignores what is freed in bursts.
// Returns the growth with each reload if it is a leak that goes beyond the `explained` one, or else 0.
std::uint64_t check_slope(const Quantity& quantity, std::uint64_t explained, std::span<const Point> points,
                          std::span<const Point> idle, Findings& findings) {
  const std::size_t window = points.size() / 6;
  const std::span<const Point> half = points.last(3 * window);
  const auto amount_at = [&](const Point& point) -> std::uint64_t {
    return quantity.amount ? quantity.amount(point) : total_of(quantity.inventory(point));
  };
  const auto lowest_in = [&](std::size_t index) {
    return std::ranges::min(half.subspan(index * window, window) | std::views::transform(amount_at));
  };
  const std::uint64_t allowed = std::max(quantity.allowed_per_reload * window, quantity.allowed_at_least);
  if (lowest_in(1) <= lowest_in(0) + allowed || lowest_in(2) <= lowest_in(1) + allowed) return 0;
  if (lowest_in(2) - lowest_in(0) <= 2 * (allowed + (explained * window))) return 0;
  // What has been freed in a burst is being collected, unless it climbs past all that came before.
  const auto falls = [&](const Point& one, const Point& next) { return amount_at(next) + allowed < amount_at(one); };
  const auto earlier = points.first(points.size() - half.size()) | std::views::transform(amount_at);
  if (std::ranges::adjacent_find(half, falls) != half.end() && lowest_in(2) <= std::ranges::max(earlier)) return 0;

  // It has grown about as much in as long a time with no reload.
  if (idle.size() == 2 && amount_at(idle.back()) >= amount_at(idle.front()) + ((lowest_in(2) - lowest_in(0) + 1) / 2))
    return 0;

  const double per_reload = static_cast<double>(lowest_in(2) - lowest_in(0)) / static_cast<double>(2 * window);
  const std::string names =
      quantity.inventory ? ": " + name_some(gained(quantity.inventory(half.front()), quantity.inventory(half.back())))
                         : "";
  // The rate of memory varies a little between runs, so a baseline gets it with room to spare.
  const auto rate = static_cast<std::uint64_t>(quantity.is_sampled_loosely ? std::max(std::round(per_reload), 1.0)
                                                                           : std::ceil(per_reload));
  findings.add({.rule = Rule::no_residue,
                .cause = quantity.cause,
                .position = half.back().position,
                .symptom = {.name = quantity.name},
                .amount = rate,
                .tolerance = quantity.allowed_per_reload > 0 ? rate : 0},
               "{} grow by {:.4g} with each of {} reloads{}", quantity.name, per_reload, points.size() - 1, names);
  return rate;
}

// Other programs write to /tmp and /dev/shm too, but not in step with nearly every reload.
void check_shared_folders(const Play& play, std::span<const Point> points, Findings& findings) {
  constexpr std::size_t fewest_reloads = 50;
  for (const auto& [position, stop] : play.all<Sampled>()) {
    if (stop.moment != Sampled::Moment::stopped || points.size() < fewest_reloads) continue;
    Inventory left;
    std::size_t littering_reloads = 0;
    for (const Point& point : points) {
      const std::size_t before = left.size();
      for (const std::string& file : point.sample.shared_files) {
        if (stop.shared_files.contains(file)) left[file] = 1;
      }
      if (left.size() > before) ++littering_reloads;
    }
    if (littering_reloads * 10 < points.size() * 9) continue;
    findings.add({Rule::no_residue, Cause::files_left, position, {.name = "in shared folders"}},
                 "each reload leaves a file that outlasts the stop: {}", name_some(left));
  }
}

}  // namespace

void check_growth(const Evidence& evidence, const Play& play, Findings& findings) {
  const std::vector<Point> points = settled_points(play);
  if (points.size() < 18) return;
  findings.checked(Rule::no_residue);
  std::vector<Point> idle;
  for (const auto& [position, sample] : play.all<Sampled>()) {
    if (sample.moment == Sampled::Moment::idle) idle.push_back({position, sample, points.back().frame});
  }
  // One leak is one finding. A wider measure grows in steps, so it would show a small leak only in some runs, and a
  // baseline that knows the leak would block those.
  std::uint64_t bytes_reported = 0;
  for (const Quantity& quantity : quantities(evidence, play)) {
    if (quantity.is_blurred_by_sanitizers && evidence.is_sanitized) continue;
    const std::uint64_t unit = quantity.bytes_in_unit;
    const std::uint64_t rate = check_slope(quantity, unit > 0 ? bytes_reported / unit : 0, points, idle, findings);
    bytes_reported = std::max(bytes_reported, rate * unit);
  }
  if (!evidence.is_traced) check_shared_folders(play, points, findings);  // The monitor keeps its copies there.
}

}  // namespace swapgate::harness
