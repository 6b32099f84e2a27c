// An engine for the cases to drive, in the current folder.
#pragma once

#define WIN32_LEAN_AND_MEAN
#include <windows.h>

#include <cstdio>
#include <filesystem>
#include <fstream>
#include <optional>
#include <source_location>
#include <string>

#include "swapgate/reloader.h"

namespace cases {

namespace fs = std::filesystem;

inline void expect(bool holds, const std::string& seen = {},
                   std::source_location at = std::source_location::current()) {
  if (holds) return;
  std::fprintf(stderr, "%s:%u: not as expected: %s\n", at.file_name(), at.line(), seen.c_str());
  ::TerminateProcess(::GetCurrentProcess(), 1);
}

// They must come in that order.
inline void expect_words(const std::string& text, std::initializer_list<std::string_view> parts,
                         std::source_location at = std::source_location::current()) {
  std::size_t next = 0;
  for (const std::string_view part : parts) expect((next = text.find(part, next)) != std::string::npos, text, at);
}

inline std::string utf8(const fs::path& path) { return reinterpret_cast<const char*>(path.u8string().c_str()); }

inline fs::path own_program() {
  std::wstring path(4096, L'\0');
  path.resize(::GetModuleFileNameW(nullptr, path.data(), static_cast<DWORD>(path.size())));
  return path;
}

inline std::string read(const fs::path& path) {
  std::ifstream file(path, std::ios::binary);
  std::string bytes(file ? fs::file_size(path) : 0, '\0');
  file.read(bytes.data(), static_cast<std::streamsize>(bytes.size()));
  return bytes;
}

inline void write(const fs::path& path, const std::string& bytes, std::ios::openmode mode = std::ios::trunc) {
  fs::create_directories(fs::absolute(path).parent_path());
  expect(static_cast<bool>(std::ofstream(path, std::ios::binary | mode) << bytes << std::flush), utf8(path));
}

// Of what was built with this program, such as "clang/first.dll".
inline fs::path built(const fs::path& name) { return own_program().parent_path() / name; }

// Nobody else can open it until the process ends, or it is closed. Null if somebody has it open.
inline HANDLE hold(const fs::path& path) {
  HANDLE file = ::CreateFileW(path.c_str(), GENERIC_READ, 0, nullptr, OPEN_EXISTING, 0, nullptr);
  return file != INVALID_HANDLE_VALUE ? file : nullptr;
}

class Engine {
 public:
  using Score = std::pair<int, int>;

  void open() {
    swg_reason reason{};
    const bool is_open = static_cast<bool>(game.emplace(options, &reason));
    expect(is_open, reason.text);
  }

  // Runs no frame. It returns such as "swapped" or "refused at rehearse: ...".
  std::string await(std::uint64_t request) {
    for (swg_event event;; ::Sleep(1)) {
      game->poll();
      if (!game->next_event(event) || event.kind == SWG_EVENT_BUILDING) continue;
      if (event.kind == SWG_EVENT_NOTICE || event.kind == SWG_EVENT_HALTED) {
        heard += std::string(event.detail) + ": " + event.text + "\n";
      } else if (event.request == request) {
        if (event.kind == SWG_EVENT_FAILED) return std::string(event.name) + " at " + event.detail + ": " + event.text;
        return event.kind == SWG_EVENT_STARTED ? "started" : event.kind == SWG_EVENT_SWAPPED ? "swapped" : "stopped";
      }
    }
  }

  std::string reload(const fs::path& library) { return await(game->reload(utf8(library).c_str())); }

  std::string reload_unruly(const std::string& misdeed) {
    write("misdeed", misdeed);
    return reload(built("clang/unruly.dll"));
  }

  Score play(int frames) {
    for (; frames > 0; --frames) expect(game->frame() == SWG_OK);
    return newest_;
  }

  void start(const fs::path& library) {
    open();
    expect_words(reload(library), {"started"});
    play(3);
  }

  swg_table table{.id = "scoreboard",
                  .functions = &functions_,
                  .size = sizeof functions_,
                  .has_staging_rule = true,
                  .context = this};
  swg_reloader_options options{.library = "out/game.dll",
                               .sdk_id = "tests",
                               .tables = &table,
                               .table_count = 1,
                               .work_folder = "work",
                               .is_quiet = true,
                               .only_on_request = true};
  std::string heard;
  const void* caller = nullptr;  // In the module that has last posted a score.
  std::optional<swapgate::ReloadedGame> game;

 private:
  static void post(void* host, int score, int health) {
    auto* engine = static_cast<Engine*>(swg_context_of(host, "scoreboard"));
    if (engine == nullptr) write("calls without a context", "x", std::ios::app);
    if (!swg_is_live(host)) return;
    engine->newest_ = {score, health};
    engine->caller = __builtin_return_address(0);
  }

  decltype(&post) functions_ = post;  // On the stack, where no rehearsal could find it.
  Score newest_;
};

}  // namespace cases
