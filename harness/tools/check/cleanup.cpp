// Several generations in one host: what does each leave behind, and which line made it?
#include <algorithm>
#include <array>

#include "support/attempt.hpp"
#include "system/text.hpp"
#include "targets/linux/processes.hpp"
#include "tools/check/parts.hpp"
#include "tools/game/supervised_game.hpp"
#include "tools/inspect/code_map.hpp"
#include "tools/inspect/hazards.hpp"

namespace swapgate::harness {
namespace {

constexpr int generations_played = 4;
constexpr std::uint64_t least_frames_each = 120;
// Each Rust library has its own buffers for stdin and stdout, and its author has no way to free them.
constexpr std::string_view rust_streams = "std::io::stdio::";

// The rule of `inspect` that knows the calls and the cure. Empty if there is none.
std::string_view hazard_behind(Reason reason) {
  static const std::map<Reason, std::string_view> rules{{Reason::kept_by_loader, "thread-local-destructor"},
                                                        {Reason::key_in_use, "key-destructor"},
                                                        {Reason::signal_handler, "signal-handler"},
                                                        {Reason::thread_running, "thread"}};
  return rules.contains(reason) ? rules.at(reason) : "";
}

// It goes first, so that it also watches an allocator that the user preloads.
std::vector<std::string> preloading_heap_watch() {
  std::vector<std::string> settings =
      preloading(Installation::of_this_program().programs / "libswapgate-heap-watch.so");
  std::string& list = settings.front();
  const std::size_t first = list.find('=') + 1;
  if (const std::size_t colon = list.rfind(':'); colon != std::string::npos)
    list = concat(list.substr(0, first), list.substr(colon + 1), ":", list.substr(first, colon - first));
  return settings;
}

// Reports what the generations left behind, at the lines that made it.
class LeftoverReporter {
 public:
  LeftoverReporter(const Inspected& module, Review& review) : module_(module), review_(review), code_(module) {}

  void report_unreturned(const std::vector<std::string>& leaks) {
    for (std::string_view leak : std::set(leaks.begin(), leaks.end())) {
      const Site site = site_of(take_word(leak));
      report("leak", site,
             concat("a ", leak, " that ", site.function, " got from the host is still held after destroy"),
             "give it back in destroy");
    }
  }

  void report_notice(const Notice& notice) {
    if (notice.topic == Topic::resident) {
      const auto hazard = std::ranges::find(hazards(), hazard_behind(notice.reason), &Hazard::rule);
      const bool is_known = hazard != hazards().end();
      report_at_calls("resident-image", is_known ? hazard->calls : std::vector<std::string_view>(),
                      concat("a retired image stays mapped: ", explain_residence(notice.reason)),
                      is_known ? hazard->cure : "");
    } else if (notice.reason == Reason::descriptor_open) {
      report_at_calls("leak",
                      {"open", "open64", "openat", "creat", "fopen", "fopen64", "tmpfile", "opendir", "socket", "pipe",
                       "pipe2", "dup", "eventfd", "epoll_create1", "timerfd_create", "inotify_init1", "memfd_create"},
                      notice.text, "close it in destroy");
    } else if (notice.topic == Topic::misuse) {
      report("leak", {"misuse"}, notice.text, "");
    }
  }

  // Lines of "SIZE DEPTH OFFSET... IMAGE", where DEPTH frames lie between malloc and the module.
  void report_heap(const std::string& log) {
    struct Leak {
      std::uint64_t bytes = 0;
      bool is_direct = false;
      std::set<std::string> images;
    };
    std::map<std::string_view, Site> sites;
    std::map<Site, Leak> leaks;
    const std::vector<std::string> lines = split(log, "\n");
    for (const std::string& line : lines) {
      const std::size_t image = line.find(" /");
      if (image == std::string::npos || !contains(line, "/store/")) continue;
      std::string_view stack = std::string_view(line).substr(0, image);
      const std::uint64_t bytes = parse_number<std::uint64_t>(take_word(stack)).value_or(0);
      const bool is_direct = parse_number<int>(take_word(stack)) <= 1;
      if (!sites.contains(stack)) sites[stack] = site_of(stack);
      if (sites[stack].function == rust_streams) continue;
      Leak& leak = leaks[sites[stack]];
      leak.bytes += bytes;
      leak.is_direct |= is_direct;
      leak.images.insert(line.substr(image));
    }
    for (const auto& [site, leak] : leaks) {
      if (leak.images.size() == 1 && !leak.is_direct) continue;  // Such as the buffer that the first printf makes.
      report("leak", site,
             concat("heap memory that ", site.function, " allocates is never freed: ", leak.bytes, " bytes in ",
                    leak.images.size(), " generation(s)"),
             "free it in destroy");
    }
  }

 private:
  // The innermost frame that is the user's own.
  [[nodiscard]] Site site_of(std::string_view offsets) const {
    Site site{"the module"};
    for (const std::string& word : split(offsets)) {
      const std::uint64_t offset = parse_number<std::uint64_t>(word).value_or(0);
      const DefinedSymbol* function = module_.debug.symbol_at(offset);
      const auto lines = module_.debug.lines_at(offset);
      const auto own = std::ranges::find_if_not(lines, is_runtime_source, &reports::SourceLine::file);
      if (function != nullptr) site.function = readable_name(function->name);
      if (contains(site.function, rust_streams)) return {std::string(rust_streams)};
      if (own != lines.end()) site.source = *own;
      if (own != lines.end() || (lines.empty() && !is_runtime_name(site.function))) break;
    }
    return site;
  }

  void report(const std::string& rule, const Site& site, const std::string& message, std::string_view cure) {
    if (!said_.emplace(site, message.substr(0, 24)).second) return;
    review_.error(
        "cleanup/" + site.function,
        {.rule = rule, .message = message, .name = site.function, .source = site.source, .cure = std::string(cure)});
  }

  // The host sees that something is left, and the file shows which lines can have made it.
  void report_at_calls(const std::string& rule, const std::vector<std::string_view>& calls, std::string message,
                       std::string_view cure) {
    std::vector<Site> sites;
    for (const std::string_view call : calls) std::ranges::copy(code_.own_calls_of(call), std::back_inserter(sites));
    std::set<std::string> places;
    for (const Site& site : sites)
      places.insert(site.source.file.empty() ? site.function : concat(site.source.file, ":", site.source.line));
    if (places.size() > 1) message += "; it comes from one of " + some_of(places);
    report(rule, sites.empty() ? Site{"the module"} : sites.front(), message, cure);
  }

  const Inspected& module_;
  Review& review_;
  CodeMap code_;
  std::set<std::pair<Site, std::string>> said_;
};

}  // namespace

// The generations share a long run between them.
void check_cleanup(const Playing& playing, SupervisorOptions options, const Inspected& module, Review& review) {
  const std::uint64_t share = (playing.frames + generations_played - 1) / generations_played;
  const std::uint64_t frames = std::max(share, std::min(playing.frames, least_frames_each));
  const TemporaryFolder folder;
  const Path heap_log = folder.path() / "heap";
  if (!module.file.facts().is_sanitized()) {
    std::ranges::move(preloading_heap_watch(), std::back_inserter(options.host_environment));
    options.host_environment.push_back("SWAPGATE_HEAP_LOG=" + heap_log.native());
  }
  SupervisedGame game(std::move(options), module.file.path());
  const int host = game.processes().front();
  playing.workers.play("leaks", 1, [&](std::size_t) {
    for (int generation = 1; generation <= generations_played; ++generation) {
      game.step(frames);
      game.take_calls();
      playing.workers.note_frames(frames);
      if (generation < generations_played) game.swap_for_itself();
    }
    game.stop();
  });
  review.checked({"leak", "resident-image"});
  LeftoverReporter reporter(module, review);
  reporter.report_unreturned(game.journal(Reason::not_given_back));
  for (const Notice& notice : game.notices()) reporter.report_notice(notice);
  if (std::ranges::count(game.notices(), Topic::resident, &Notice::topic) > 0) return;  // Then its statics live on.
  const auto log = os::read_file(concat(heap_log.native(), ".", host), SIZE_MAX);
  if (log) reporter.report_heap(*log);
  if (log && !log->starts_with("own new")) return;
  review.warn("cleanup/heap",
              {.rule = "leak",
               .message = log ? "leaks through new may be missed: the host's own file defines operator new"
                              : "leaks from malloc and new are not checked: the host has a sanitizer or a malloc in "
                                "its own file, or does not end through exit",
               .cure = "check a build without that too; an allocator in a shared library is watched"});
}

}  // namespace swapgate::harness
