// The one-process reloader as a subject: an engine whose loop obeys the line protocol. It sees only reloader.h.
#pragma once

#include <array>
#include <map>
#include <string>
#include <string_view>

#include "swapgate/reloader.h"
#include "swapgate_subject.h"

namespace one_process {

// A service with no staging rule, as the host core's specimen host has.
struct Siren {
  void (*sound)(void* host);
};

inline constexpr Siren siren{[](void*) { puts("siren"); }};
inline constexpr swg_table siren_table{.id = "specimen.siren", .functions = &siren, .size = sizeof siren};

inline uint32_t setting(const char* name) {
  const char* value = getenv(name);
  return value != nullptr ? static_cast<uint32_t>(strtoul(value, nullptr, 10)) : 0;
}

// The folder `project` must exist, since it is watched. The harness fills it only before a build.
inline swapgate::ReloadedGame open_game(const char* library, const char* const* build) {
  const std::array<const char*, 2> sources{"project", nullptr};
  return swapgate::ReloadedGame({.library = library,
                                 .sdk_id = "specimen",
                                 .sdk_layout = sizeof(Siren),
                                 .build = build,
                                 .watch = sources.data(),
                                 .tables = &siren_table,
                                 .table_count = 1,
                                 .work_folder = "build-tree",
                                 .is_quiet = true,
                                 .only_on_request = true,
                                 .checkpoint_interval_frames = setting("SWAPGATE_CHECKPOINT_INTERVAL_FRAMES"),
                                 .hang_ms = setting("SWAPGATE_HANG_MS"),
                                 .build_ms = setting("SWAPGATE_BUILD_HANG_MS"),
                                 .resident_image_cap = setting("SWAPGATE_RESIDENT_IMAGE_CAP")});
}

// Each turn of its loop obeys at most one request, runs a frame if it is playing, and passes the events on.
class Engine {
 public:
  Engine(const char* library, const char* const* build) : game_(open_game(library, build)) {}

  int serve() {
    if (!game_) return 2;
    swg_notice("hello", "1 restart build cancel pause resume");
    constexpr int frame_ms = 2;
    for (std::array<char, SWG_LINE_BYTES> line{};;) {
      if (swg_has_request_within(is_playing_ || !tags_.empty() ? frame_ms : -1)) {
        if (swg_read_line(line.data()) == 0) return 0;
        char* verb = swg_split(line.data());
        const char* argument = swg_split(verb);
        obey(line.data(), verb, argument);
      }
      if (is_playing_) {
        game_.frame();
      } else {
        game_.poll();
      }
      pass_on_events();
    }
  }

 private:
  void obey(const char* tag, std::string_view verb, const char* argument) {
    if (verb == "load" || verb == "reload" || verb == "build") {
      tags_[game_.reload(verb == "build" ? nullptr : argument)] = tag;
    } else if (verb == "restart") {
      tags_[game_.restart(argument)] = tag;
    } else if (verb == "stop") {
      tags_[game_.stop()] = tag;
    } else if (verb == "step") {
      step(tag, strtol(argument, nullptr, 10));
    } else if (verb == "cancel") {
      game_.cancel_build();
      swg_say(tag, "ok", "");
    } else {
      is_playing_ = verb == "resume";
      swg_say(tag, "ok", "");
    }
  }

  void step(const char* tag, long frames) {
    swg_status status = SWG_OK;
    for (; frames > 0 && status == SWG_OK; --frames) status = game_.frame();
    pass_on_events();
    swg_answer(tag, "frame", status == SWG_OK ? nullptr : "nothing is running");
  }

  void pass_on_events() {
    for (swg_event event; game_.next_event(event);) {
      const std::string name = event.name;
      if (event.kind == SWG_EVENT_NOTICE) {
        swg_notice((*event.detail != '\0' ? name + "/" + event.detail : name).c_str(), event.text);
      } else if (event.kind == SWG_EVENT_HALTED) {
        swg_notice("halted", event.text);
      } else if (event.kind != SWG_EVENT_BUILDING) {
        swg_say(tags_.extract(event.request).mapped().c_str(), (name + " " + event.detail).c_str(), event.text);
      }
    }
  }

  swapgate::ReloadedGame game_;
  std::map<uint64_t, std::string> tags_;  // Of the open requests.
  bool is_playing_ = false;
};

}  // namespace one_process
